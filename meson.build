project('tendril', 'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')

# No fused multiply-add on the host: the reference and the emulator must round alike on every machine.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-Wpedantic', '-Wshadow', language: 'c')

# Clang warns of each loop of a kernel that it cannot vectorise. That is worth reading, but is no fault of the source.
add_project_arguments(cc.get_supported_arguments('-Wno-error=pass-failed'), language: 'c')

libm = cc.find_library('m', required: false)

is_wheel = get_option('wheel')

# C++ serves nvcc and the tests of an install. Another project's build and a wheel need neither.
has_cxx = not meson.is_subproject() and not is_wheel and add_languages('cpp', native: false, required: false)
has_cuda = has_cxx and add_languages('cuda', native: false, required: get_option('cuda'))
cuda_args = ['-arch=' + get_option('gpu_arch'), '-std=c++17']

# Without either option, an example or a benchmark is built only when it is named.
builds_examples = get_option('examples') or get_option('tests').enabled()

subdir('packaging/mpi')
subdir('runtime')
subdir('templates')
subdir('gen')
if not meson.is_subproject()
  subdir('python/tendril')
endif
if is_wheel
  subdir_done()
endif
subdir('fortran')
subdir('packaging')
if not meson.is_subproject()
  subdir('examples')
  subdir('examples/moist')
  subdir('benchmarks')

  # Meson builds by default whatever a test needs. So the tests that need these programs go with them.
  if not builds_examples
    message('The examples and their tests are left out. -Dexamples=true or -Dtests=enabled adds them.')
    miniweather = disabler()
    miniweather_formats = disabler()
    moist_host = disabler()
  endif
  subdir('tests')
endif
