generator_sources += files(
  'commands.c', 'conventions.c', 'dataset.c', 'dataset_header.c', 'dataset_values.c', 'diff.c', 'explain.c', 'facts.c',
  'flags.c', 'generate.c', 'netcdf_axes.c', 'netcdf_coordinates.c', 'netcdf_geometry.c', 'netcdf_input.c',
  'netcdf_layout.c', 'netcdf_library.c', 'netcdf_order.c', 'netcdf_output.c', 'npy.c', 'run.c', 'run_sizes.c',
  'timing.c',
)
