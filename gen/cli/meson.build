generator_sources += files(
  'batch.c', 'bench/candidates.c', 'bench/report.c', 'bench/timing.c', 'bench/tuning.c', 'commands.c', 'diff.c',
  'estimate.c', 'explain.c', 'extents.c', 'facts.c', 'files/drafts.c', 'files/folder.c', 'files/npy.c', 'files/tiles.c',
  'flag_values.c', 'flags.c', 'freeze.c', 'generate.c', 'plan_change.c', 'python.c', 'python_json.c', 'run.c',
  'run_heights.c', 'run_record.c', 'run_sizes.c', 'run_slabs.c', 'verify.c', 'verify_derivatives.c',
)
if run_has_netcdf
  foreach name : ['axes', 'conventions', 'coordinates', 'counterparts', 'dataset', 'dataset_header', 'dataset_values',
    'heights', 'input', 'layout', 'order', 'output', 'places', 'units']
    generator_sources += files('files/netcdf' / name + '.c')
  endforeach
endif
