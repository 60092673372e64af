project('tendril', 'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=debugoptimized', 'warning_level=2'],
)

# No fused multiply-add on the host: the reference and the emulator must round alike on every machine.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-Wpedantic', '-Wshadow', language: 'c')
libm = meson.get_compiler('c').find_library('m', required: false)

# C++ serves nvcc and the tests of an install. Another project's build needs neither.
has_cxx = not meson.is_subproject() and add_languages('cpp', native: false, required: false)
has_cuda = has_cxx and add_languages('cuda', native: false, required: get_option('cuda'))
cuda_args = ['-arch=' + get_option('gpu_arch'), '-std=c++17']

subdir('runtime')
subdir('templates')
subdir('gen')
subdir('fortran')
subdir('packaging')
if not meson.is_subproject()
  subdir('examples')
  subdir('examples/moist')
  subdir('benchmarks')
  subdir('tests')
endif
