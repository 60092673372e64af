runtime_include = include_directories('include')
runtime_headers = files(
  'include/tendril/array.cuh',
  'include/tendril/borders.cuh',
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
  'agree.c', 'call.c', 'capture.c', 'copy.c', 'debug.c', 'device.c', 'driver.c', 'exchange.c', 'field.c', 'fortran.c',
  'gather.c', 'graph.c', 'grid.c', 'invoke.c', 'memory.c', 'overlap.c', 'partition.c', 'parts.c', 'pool.c', 'reduce.c',
  'status.c', 'summary.c', 'timers.c', 'windows.c',
  c_args: '-DTENDRIL_VERSION="@0@"'.format(meson.project_version()),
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

mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
has_mpi = mpi.found()
if has_mpi
  libtendril_mpi = both_libraries('tendril-mpi', 'mpi.c',
    include_directories: runtime_include,
    link_with: libtendril.get_shared_lib(),
    dependencies: mpi,
    version: meson.project_version(),
    install: true,
    install_rpath: '$ORIGIN',
  )
  install_headers('include/tendril/mpi.h', subdir: 'tendril')

  # Linking the static library above would bring the shared libtendril with it.
  tendril_mpi_dep = declare_dependency(
    link_with: static_library('tendril-mpi-objects',
      objects: libtendril_mpi.extract_all_objects(recursive: true),
      link_with: libtendril.get_static_lib(),
    ),
    dependencies: [tendril_dep, mpi],
  )
  meson.override_dependency('tendril-mpi', tendril_mpi_dep)
endif
