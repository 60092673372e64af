generator_sources += files(
  'c_names.c', 'distribution.c', 'formats.c', 'halos.c', 'identifiers.c', 'interface.c', 'options.c', 'pin.c', 'target.c',
)
