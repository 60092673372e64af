# meson-c is a project of its own, which the tests build against an install. Here its host is built for the demo.
column_script = files('meson-c/column.lua')
generate = ['gen', '@INPUT@', '-o', '@BUILD_DIR@', '--depfile', '@DEPFILE@']
to_c = generator(tendril,
  arguments: generate + ['--backend', 'cpu'],
  output: ['@BASENAME@.c', '@BASENAME@.h'],
  depfile: '@BASENAME@.d',
)
column_cpu = executable('column_cpu', 'meson-c/main.c', to_c.process(column_script),
  c_args: ['-fno-math-errno', '-fno-trapping-math'],
  dependencies: [tendril_dep, dependency('openmp', required: false)],
  build_by_default: builds_examples,
)
if builds_examples
  test('column example on the CPU', column_cpu)
endif
if has_cuda
  to_cuda = generator(tendril, arguments: generate, output: ['@BASENAME@.cu', '@BASENAME@.h'], depfile: '@BASENAME@.d')
  column_gpu = executable('column_gpu', 'meson-c/main.c', to_cuda.process(column_script),
    cuda_args: cuda_args,
    dependencies: tendril_dep,
    build_by_default: builds_examples,
  )
  if builds_examples
    test('column example on a GPU', column_gpu, suite: 'gpu')
  endif
endif

subdir('miniweather')
subdir('dimensions')
subdir('assimilation')

foreach name : ['advection', 'continuity', 'diagnostics', 'diffusion', 'filter', 'laplacian', 'sponge', 'two_stages']
  test('verify ordinary ' + name, tendril,
    args: ['verify', files('ordinary' / name + '.lua'), '--device', 'emulate'],
    suite: 'scripts',
    timeout: 120,
  )
endforeach

# Each script's whole kernel has all of its formulas. The ocean's is too large to try at many sizes.
real = {'acoustic': ['acoustic'], 'hydro': ['hydro'], 'ocean': ['ocean_all', '--size', '35,9,8'], 'ppm': ['ppm']}
foreach name, choice : real
  foreach device : ['emulate', 'cpu']
    test('verify real @0@ @1@'.format(name, device), tendril,
      args: ['verify', files('real' / name + '.lua'), '--device', device, '--kernel', choice],
      suite: 'scripts',
      timeout: 300,
    )
  endforeach
endforeach

examples = ['diffusion', 'hdiff', 'implicit', 'kessler', 'nested', 'operators', 'radiation', 'shallow_water', 'tendencies',
  'tracer', 'tracers', 'vadv', 'weno', 'dimensions/longwave', 'dimensions/transport']
example_scripts = column_script + miniweather_script
example_code = []
foreach name : examples
  example_scripts += files(name + '.lua')
  example_code += 'generated' / name.split('/')[-1] + '.cu'
endforeach
regenerate = find_program('../scripts/regenerate')
run_target('regenerate', command: [regenerate, tendril, meson.current_source_dir() / 'generated', example_scripts])

# The committed code must compile as it stands.
if has_cuda
  static_library('examples',
    example_code,
    cuda_args: cuda_args,
    include_directories: runtime_include,
    build_by_default: builds_examples,
  )
endif
