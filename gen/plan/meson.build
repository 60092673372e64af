generator_sources += files(
  'choose.c', 'cost.c', 'cuts.c', 'dump.c', 'launches.c', 'parameters.c', 'passes.c', 'patches.c', 'presets.c', 'price.c',
  'search.c', 'shape.c', 'split.c', 'storage.c', 'tally.c',
)
