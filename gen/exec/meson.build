generator_sources += files(
  'bench.c', 'call.c', 'device.c', 'problem.c', 'process.c', 'random.c', 'reference.c', 'reference_checks.c',
  'reference_columns.c', 'reference_totals.c', 'sizes.c', 'toolchain.c', 'usage.c', 'verify.c',
)
