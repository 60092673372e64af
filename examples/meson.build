subdir('column')

example_scripts = files(
  'column/column.lua', 'implicit.lua', 'kessler.lua', 'nested.lua', 'operators.lua', 'radiation.lua', 'tendencies.lua',
  'tracer.lua', 'tracers.lua',
)
regenerate = find_program('../scripts/regenerate')
run_target('regenerate', command: [regenerate, tendril, meson.current_source_dir() / 'generated', example_scripts])

# The committed code must compile as it stands.
if has_cuda
  static_library('examples',
    'generated/implicit.cu', 'generated/kessler.cu', 'generated/nested.cu', 'generated/operators.cu',
    'generated/radiation.cu', 'generated/tendencies.cu', 'generated/tracer.cu', 'generated/tracers.cu',
    cuda_args: cuda_args,
    include_directories: runtime_include,
  )
endif
