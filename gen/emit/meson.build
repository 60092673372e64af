generator_sources += files(
  'c_body.c', 'c_columns.c', 'cuda_body.c', 'cuda_columns.c', 'dot.c', 'formula.c', 'fortran.c', 'fortran_layout.c',
  'fortran_names.c', 'header.c', 'indices.c', 'info.c', 'inner.c', 'launcher.c', 'layout.c', 'lines.c', 'preamble.c',
  'source.c', 'statements.c',
)
