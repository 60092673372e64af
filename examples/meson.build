subdir('column')

examples = ['diffusion', 'hdiff', 'implicit', 'kessler', 'nested', 'operators', 'radiation', 'shallow_water', 'tendencies',
  'tracer', 'tracers', 'vadv', 'weno']
example_scripts = files('column/column.lua')
example_code = []
foreach name : examples
  example_scripts += files(name + '.lua')
  example_code += 'generated' / name + '.cu'
endforeach
regenerate = find_program('../scripts/regenerate')
run_target('regenerate', command: [regenerate, tendril, meson.current_source_dir() / 'generated', example_scripts])

# The committed code must compile as it stands.
if has_cuda
  static_library('examples',
    example_code,
    cuda_args: cuda_args,
    include_directories: runtime_include,
  )
endif
