runtime_include = include_directories('include')

# By their folder under include/tendril. Those at the top are what hosts and generated code include.
header_folders = {
  '': ['borders.cuh', 'cpu.h', 'debug.cuh', 'device.cuh', 'info.h', 'kernel.h', 'nvtx.cuh', 'reproducible.cuh',
    'reproducible.h', 'tendril.h', 'walls.h'],
  'cpu': ['array.h', 'columns.h', 'lines.h', 'outputs.h', 'table.h', 'threads.h', 'totals.h', 'transpose.h',
    'vector_functions.h', 'vector_items.h', 'vector_totals.h', 'vectors.h', 'walk.h'],
  'emulate': ['emulate.hpp'],
  'gpu': ['array.cuh', 'collectives.cuh', 'columns.cuh', 'cuda.cuh', 'deal.cuh', 'exchange.cuh', 'field.cuh',
    'indices.cuh', 'kept.cuh', 'patch.cuh', 'point.cuh', 'sweep.cuh', 'table.cuh', 'tile.cuh', 'totals.cuh'],
  'math': ['exact.h', 'ieee.h', 'portable.h', 'portable_functions.h', 'stored.h'],
}
runtime_headers = []
foreach folder, names : header_folders
  foreach name : names
    header = files('include/tendril' / folder / name)
    runtime_headers += header
    install_headers(header, subdir: 'tendril' / folder)
  endforeach
endforeach

# Before glibc 2.34 these are libraries of their own. The generator, which links the runtime, has its timers from librt.
runtime_needs = [libm, dependency('threads')]
foreach name : ['dl', 'rt']
  runtime_needs += cc.find_library(name, required: false)
endforeach

libtendril = both_libraries('tendril',
  'core/array.c', 'core/call.c', 'core/copy.c', 'core/debug.c', 'core/field.c', 'core/graph.c', 'core/grid.c', 'core/indices.c', 'core/invoke.c',
  'core/memory.c', 'core/overlap.c', 'core/parts.c', 'core/spares.c', 'core/status.c', 'core/summary.c', 'core/tables.c', 'core/temporaries.c', 'core/timers.c',
  'device/capture.c', 'device/device.c', 'device/driver.c', 'device/pool.c',
  'fortran/calls.c', 'fortran/views.c',
  'ranks/agree.c', 'ranks/box.c', 'ranks/exchange.c', 'ranks/gather.c', 'ranks/partition.c', 'ranks/reduce.c', 'ranks/windows.c',
  c_args: '-DTENDRIL_VERSION="@0@"'.format(meson.project_version()),
  include_directories: runtime_include,
  dependencies: runtime_needs,
  version: meson.project_version(),
  install: true,
)

tendril_dep = declare_dependency(
  link_with: libtendril.get_static_lib(),
  include_directories: runtime_include,
  dependencies: runtime_needs,
)
meson.override_dependency('tendril', tendril_dep)

has_mpi = mpi.found()
if has_mpi
  libtendril_mpi = both_libraries('tendril-mpi', 'ranks/mpi.c',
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
