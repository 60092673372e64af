generator_sources += files(
  'choose.c', 'cost.c', 'cpu.c', 'cuts.c', 'divisions.c', 'dump.c', 'indexed.c', 'launches.c', 'narrows.c', 'parameters.c', 'passes.c', 'patches.c', 'presets.c',
  'price.c', 'price_cpu.c', 'search.c', 'shape.c', 'sharing.c', 'split.c', 'storage.c', 'tally.c',
  'frozen.c', 'growth.c', 'marks.c', 'temporaries.c', 'windows.c',
)
