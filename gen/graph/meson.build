generator_sources += files(
  'adjoints.c', 'bands.c', 'blame.c', 'branches.c', 'build.c', 'causes.c', 'check.c', 'cotangents.c', 'defined.c',
  'derivation.c', 'dimensions.c', 'dump.c', 'extract.c', 'folds.c', 'graph.c', 'heights.c', 'indices.c', 'levels.c',
  'masks.c', 'mirror.c', 'ops.c', 'origins.c', 'overhang.c', 'points.c', 'portable.c', 'powers.c', 'reversal.c', 'rewrite.c',
  'scans.c', 'scatter.c', 'simplify.c', 'slopes.c', 'solutions.c', 'tangents.c', 'terms.c', 'ties.c', 'undefined.c',
  'views.c', 'walls.c', 'zeros.c',
)
