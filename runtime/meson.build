runtime_include = include_directories('include')
runtime_headers = files(
  'include/tendril/array.cuh',
  'include/tendril/box.cuh',
  'include/tendril/climb.cuh',
  'include/tendril/collectives.cuh',
  'include/tendril/columns.cuh',
  'include/tendril/cpu.h',
  'include/tendril/cpu_array.h',
  'include/tendril/cpu_columns.h',
  'include/tendril/cpu_lines.h',
  'include/tendril/cpu_totals.h',
  'include/tendril/cuda.cuh',
  'include/tendril/debug.cuh',
  'include/tendril/device.cuh',
  'include/tendril/emulate.hpp',
  'include/tendril/exact.h',
  'include/tendril/kernel.h',
  'include/tendril/lanes.cuh',
  'include/tendril/nvtx.cuh',
  'include/tendril/portable.h',
  'include/tendril/portable_functions.h',
  'include/tendril/reproducible.cuh',
  'include/tendril/reproducible.h',
  'include/tendril/schedules.cuh',
  'include/tendril/tendril.h',
  'include/tendril/totals.cuh',
)
runtime_needs = [libm, meson.get_compiler('c').find_library('dl', required: false), dependency('threads')]

libtendril = both_libraries('tendril',
  'call.c', 'copy.c', 'debug.c', 'driver.c', 'field.c', 'fortran.c', 'grid.c', 'overlap.c', 'parts.c', 'status.c',
  include_directories: runtime_include,
  dependencies: runtime_needs,
  version: meson.project_version(),
  install: true,
)
install_headers(runtime_headers, subdir: 'tendril')

tendril_dep = declare_dependency(
  link_with: libtendril.get_static_lib(),
  include_directories: runtime_include,
  dependencies: runtime_needs,
)
meson.override_dependency('tendril', tendril_dep)
