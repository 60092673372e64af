generator_sources += files(
  'arena.c', 'diag.c', 'files.c', 'map.c', 'text.c',
)
