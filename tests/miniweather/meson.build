if not python.found()
  subdir_done()
endif
gold = files('test_gold.py')
environment = {
  'OMP_NUM_THREADS': '1',
  # Other tests share the cores, so a rank that waits must give its own up.
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'OMPI_MCA_hwloc_base_binding_policy': 'none',
}

# The hosts that are built here have neither libnetcdf nor libpng, so they can be copied to any machine with a GPU.
no_formats = static_library('no_formats', miniweather_formats, dependencies: tendril_dep, build_by_default: false)
bare = {'objects': miniweather_main, 'build_by_default': false}

test('miniweather operators', python, args: [files('test_operators.py'), tendril], env: environment, suite: 'scripts')
test('miniweather cpu', python, args: [gold, '0,1,2,600', miniweather['cpu']], env: environment, suite: 'scripts',
  timeout: 120,
)

bare_cpu = executable('bare_cpu', link_with: [miniweather_models['cpu'], no_formats, miniweather_ranks['']], kwargs: bare)
test('miniweather host', python, args: [files('test_host.py'), miniweather['cpu'], bare_cpu], env: environment,
  suite: 'scripts',
  timeout: 120,
)

if has_cxx
  emulated = executable('emulated', 'emulated.cpp', '../../examples/miniweather/model.c',
    include_directories: '../../examples/generated',
    override_options: ['optimization=0', 'debug=false'],
    dependencies: tendril_dep,
    link_with: [no_formats, miniweather_ranks['']],
    kwargs: bare,
  )
  test('miniweather emulate', python, args: [gold, '2', emulated], env: environment, suite: 'scripts', timeout: 120)
endif

bare_gpu = {}
if has_cuda
  foreach suffix, ranks : miniweather_ranks
    bare_gpu += {
      suffix: executable('bare_gpu' + suffix, link_with: [miniweather_models['gpu'], no_formats, ranks], kwargs: bare),
    }
  endforeach
  test('miniweather cuda', python, args: [gold, '0,1,2,600', bare_gpu['']], env: environment, suite: 'gpu', timeout: 120)
endif

mpirun = find_program('mpirun', required: false)
if '_mpi' in miniweather_ranks and mpirun.found()
  launch = [mpirun.full_path(), '--allow-run-as-root', '--oversubscribe', '-np']
  test('miniweather ranks', python,
    args: [files('test_ranks.py'), miniweather['cpu'], miniweather['cpu_mpi'], launch],
    env: environment,
    suite: 'scripts',
    timeout: 300,
  )
  test('miniweather cpu on 2 ranks', python, args: [gold, '600', launch, '2', miniweather['cpu_mpi']], env: environment,
    suite: 'scripts',
    is_parallel: false,
    timeout: 300,
  )
  if has_cuda
    test('miniweather cuda on 2 ranks', python, args: [gold, '2,600', launch, '2', bare_gpu['_mpi']], env: environment,
      suite: 'gpu',
      timeout: 300,
    )
  endif
endif
