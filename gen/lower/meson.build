generator_sources += files(
  'branches.c', 'columns.c', 'constants.c', 'counters.c', 'descriptions.c', 'dump.c', 'footprint.c', 'functions.c',
  'holes.c', 'inlining.c', 'instances.c', 'kin.c', 'lambdas.c', 'loops.c', 'lower.c', 'naming.c', 'nest/bindings.c',
  'nest/bounds.c', 'nest/calls.c', 'nest/chunks.c', 'nest/expressions.c', 'nest/gathers.c', 'nest/items.c',
  'nest/lines.c', 'nest/notes.c', 'nest/parameters.c', 'nest/patches.c', 'nest/place_tests.c', 'nest/rows.c',
  'nest/shorten.c', 'nest/slots.c', 'nest/sweep.c', 'nest/vector_loops.c', 'nest/vectors.c', 'pair.c', 'peel.c',
  'phrasing.c', 'planes.c', 'prune.c', 'regions.c', 'repeats.c', 'resources.c', 'reuse.c', 'sequences.c',
  'signatures.c', 'statements.c', 'steps.c', 'streams.c', 'twins.c', 'unlabelled.c', 'values.c', 'walls.c',
)
