cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

support = static_library('support', 'command_line.c', 'coverage.c', 'share.c', 'support.c', 'whole_npy.c',
  dependencies: [cmocka, generator_dep.partial_dependency(includes: true)],
)
test_env = {'TENDRIL_TEST_DATA': meson.current_source_dir() / 'data'}

# Compiling kernels takes most of the tests' time. So tests of what scripts mean add `quick` to their environment: clang
# at -O1 takes under half the time, and still optimises C and fuses its products. Tests of the CPU's back end do not.
quick = {'TENDRIL_COPY_MIB': '4'}
long_emulation = {}
if get_option('quick_kernels')
  quick += {'TENDRIL_CFLAGS': '-O1'}
  clang = find_program('clang', required: false)
  if clang.found() and run_command(clang, '-fopenmp', '-fsyntax-only', '-include', 'omp.h', '-x', 'c', '/dev/null',
      check: false).returncode() == 0
    quick += {'CC': 'clang', 'CXX': 'clang++', 'TENDRIL_CXXFLAGS': '-nostdlib++'}
  endif
  long_emulation = {'TENDRIL_CXXFLAGS': '-Og'}
endif
back_end_suites = ['arrays', 'calls', 'extremes', 'lines', 'random', 'random_dimensions', 'reproducible', 'run', 'steps', 'totals']
# These emulate for long enough to repay some optimisation.
long_suites = ['boxes', 'cuts', 'kessler', 'launches', 'layouts', 'random', 'reproducible', 'stencils', 'temporaries']

# Each suite, with the arguments of each of its runs. The first argument is a device.
suites = {
  'advection': ['reference', 'emulate', 'cpu', 'cuda'],
  'arrays': ['emulate', 'cpu', 'cuda'],
  'boxes': ['cpu 21 6', 'emulate 1 6', 'cuda 1 24'],
  'calls': ['emulate', 'cpu', 'cuda'],
  'cli': ['emulate'],
  'cloud': ['reference', 'emulate', 'cpu', 'cuda'],
  'convergence': ['emulate'],
  'cuts': ['emulate', 'cpu', 'cuda'],
  'debug': ['reference', 'emulate', 'cpu', 'cuda'],
  'derivative_rules': ['reference', 'emulate', 'cpu', 'cuda'],
  'diagnostics': ['reference'],
  'extremes': ['reference', 'emulate', 'cpu', 'cuda'],
  'frozen': ['reference'],
  'functions': ['emulate', 'cpu', 'cuda'],
  'fuzz': ['reference'],
  'gold': ['reference', 'emulate', 'cpu', 'cuda'],
  'graph': ['reference'],
  'heading': ['reference'],
  'heights': ['reference', 'emulate', 'cpu', 'cuda'],
  'indices': ['reference', 'emulate', 'cpu', 'cuda'],
  'kessler': ['reference', 'emulate', 'cpu', 'cuda'],
  'launches': ['emulate', 'cpu', 'cuda'],
  'layouts': ['emulate', 'cpu', 'cuda'],
  'lines': ['cpu'],
  'lowering': ['emulate', 'cuda'],
  'mutations': ['emulate'],
  'names': ['reference'],
  'npy': ['reference'],
  'plan': ['reference'],
  'portable': ['reference'],
  'power': ['reference', 'emulate', 'cpu', 'cuda'],
  'random_dimensions': ['emulate 1 16', 'cpu 17 16', 'cuda 1 32', 'reference 100 150'],
  'random': ['emulate kernels 1 48', 'cpu kernels 121 20', 'cuda kernels 1 60', 'emulate boxes 1 16', 'cpu boxes 81 16',
    'cuda boxes 1 60', 'reference kernels 1000 300', 'reference boxes 1000 150'],
  'reports': ['reference'],
  'reproducible': ['emulate', 'cpu', 'cuda'],
  'review': ['reference'],
  'run': ['reference', 'emulate', 'cpu', 'cuda'],
  'runtime': ['reference', 'cuda'],
  'scans': ['reference'],
  'stages': ['reference'],
  'steps': ['emulate', 'cpu', 'cuda'],
  'stencils': ['reference', 'emulate', 'cpu', 'cuda'],
  'stops': ['reference', 'emulate', 'cpu', 'cuda'],
  'storage': ['emulate', 'cpu', 'cuda'],
  'sweeps': ['emulate', 'cuda'],
  'temporaries': ['emulate', 'cpu', 'cuda'],
  'top_down': ['reference', 'emulate', 'cpu', 'cuda'],
  'totals': ['reference', 'emulate', 'cpu', 'cuda'],
  'transposes': ['reference', 'emulate', 'cpu 4', 'cuda'],
  'values': ['reference', 'emulate', 'cpu', 'cuda'],
  'verify': ['emulate', 'cpu'],
}
# These suites compute indices that are out of range, so their kernels for the CPU are sanitized too.
sanitizes = get_option('b_sanitize') != 'none'
gathering = ['indices', 'random_dimensions']
sanitized_cc = {'CC': ' '.join(cc.cmd_array()), 'TENDRIL_CFLAGS': '-O1 -fsanitize=address'}
# Otherwise sanitizers do not see inside a kernel, so these long runs would show them little that the others do not.
unsanitized = ['temporaries emulate', 'calls emulate', 'cloud cpu', 'cloud emulate', 'launches emulate', 'random emulate boxes 1 16',
  'reproducible cpu', 'boxes emulate 1 6']

foreach name, runs : suites
  program = executable('test_' + name, 'test_' + name + '.c', link_with: support, dependencies: [cmocka, generator_dep])
  foreach run : runs
    title = run == 'reference' and runs.length() == 1 ? name : name + ' ' + run
    if sanitizes and title in unsanitized
      continue
    endif
    if run.startswith('emulate')
      compiling = name in long_suites ? long_emulation : quick
    elif run.startswith('cpu') and sanitizes and name in gathering
      compiling = sanitized_cc
    else
      compiling = name in back_end_suites or run.startswith('cuda') ? {} : quick
    endif
    test(title, program,
      args: run.split(),
      env: test_env + compiling,
      suite: run.startswith('cuda') ? 'gpu' : 'cmocka',
      timeout: 600,
    )
  endforeach
endforeach

if has_cuda
  static_library('parameter_sizes', 'parameter_sizes.cu',
    cuda_args: cuda_args,
    dependencies: [tendril_dep, generator_dep.partial_dependency(includes: true)],
  )
endif

test('examples are current', find_program('examples_are_current.sh'),
  args: [tendril, meson.project_source_root(), example_scripts],
  suite: 'scripts',
)
test('output is stable', find_program('output_is_stable.sh'), args: tendril, suite: 'scripts')
test('no loop of one turn', find_program('no_single_turns.py'), args: tendril, suite: 'scripts', timeout: 120)

python = find_program('python3', required: false)

# These run on every device. They skip unless python3 has NumPy and SciPy.
scipy_suites = {
  'implicit': ['solve_bands', 'jacobian', 'implicit_step'],
  'tables': ['lookup', 'remap', 'longwave'],
}
foreach folder, names : python.found() ? scipy_suites : {}
  foreach name : names
    foreach device : ['reference', 'emulate', 'cpu', 'cuda']
      test(name + ' ' + device, python,
        args: [files(folder / 'test_' + name + '.py'), tendril, device],
        env: quick + {'OMP_NUM_THREADS': '1', 'PYTHONPATH': meson.current_source_dir() / 'tables'},
        suite: device == 'cuda' ? 'gpu' : 'scripts',
        timeout: 600,
      )
    endforeach
  endforeach
endforeach
test('verify mixtures of lookups', tendril,
  args: ['verify', files('tables/mixtures.lua'), '--device', 'emulate', '--size', '9,2,21'],
  suite: 'scripts',
  timeout: 120,
)

subdir('adjoints')
subdir('moist')
subdir('fortran')
subdir('driver')
subdir('miniweather')
subdir('netcdf')
subdir('bench')
subdir('packaging')
subdir('released')
subdir('toolchain')
subdir('ranks')
subdir('manual')
subdir('hosts')
subdir('python')
