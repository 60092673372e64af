generator_sources += files(
  'bands.c', 'branches.c', 'build.c', 'causes.c', 'check.c', 'dimensions.c', 'dump.c', 'extract.c', 'folds.c', 'graph.c', 'heights.c', 'indices.c',
  'levels.c', 'masks.c', 'mirror.c', 'ops.c', 'points.c',
  'portable.c', 'powers.c', 'rewrite.c', 'scans.c', 'simplify.c', 'terms.c', 'undefined.c', 'views.c', 'walls.c',
  'adjoints.c', 'cotangents.c', 'defined.c', 'derivation.c', 'reversal.c', 'scatter.c', 'slopes.c', 'solutions.c', 'tangents.c', 'zeros.c',
)
