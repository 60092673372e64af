generator_sources += files(
  'commands.c', 'diff.c', 'explain.c', 'facts.c', 'flags.c', 'generate.c', 'npy.c', 'run.c', 'run_sizes.c', 'timing.c',
)
