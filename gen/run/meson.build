generator_sources += files(
  'bench.c', 'cache.c', 'call.c', 'call_fields.c', 'device.c', 'fence.c', 'process.c', 'toolchain.c', 'usage.c',
  'views.c',
)
