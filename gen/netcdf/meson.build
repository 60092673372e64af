generator_sources += files(
  'axes.c', 'clues.c', 'conventions.c', 'coordinates.c', 'dataset.c', 'dataset_header.c', 'dataset_values.c',
  'geometry.c', 'input.c', 'layout.c', 'library.c', 'order.c', 'output.c', 'places.c',
)
