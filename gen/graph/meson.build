generator_sources += files(
  'causes.c', 'graph.c', 'heights.c', 'ops.c', 'points.c', 'portable.c', 'simplify.c', 'undefined.c', 'walls.c',
)
