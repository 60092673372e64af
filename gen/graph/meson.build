generator_sources += files(
  'branches.c',
  'build.c', 'causes.c', 'check.c', 'dimensions.c', 'dump.c', 'extract.c', 'graph.c', 'heights.c', 'levels.c', 'ops.c', 'points.c',
  'portable.c', 'powers.c', 'rewrite.c', 'scans.c', 'simplify.c', 'undefined.c', 'walls.c',
)
