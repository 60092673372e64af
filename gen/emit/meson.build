generator_sources += files(
  'dot.c', 'fortran.c', 'fortran_layout.c', 'fortran_names.c', 'functions.c', 'header.c', 'info.c', 'launcher.c', 'layout.c',
  'lines.c', 'preamble.c', 'printer.c', 'source.c',
)
