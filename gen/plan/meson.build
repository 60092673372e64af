generator_sources += files(
  'cost.c', 'distribution.c', 'halos.c', 'identifiers.c', 'interface.c', 'launches.c', 'links.c', 'lower.c',
  'lower_columns.c', 'lower_walls.c', 'naming.c', 'plan.c', 'resources.c', 'shape.c', 'split.c', 'steps.c',
)
