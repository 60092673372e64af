# The same host, with the kernel as plain C. It has a folder of its own, because both back ends write column.h.
column_c = custom_target('column_c',
  input: column_script,
  output: ['column.c', 'column.h'],
  depfile: 'column.d',
  command: generate + ['--backend', 'cpu'],
)
column_cpu = executable('column', column_main, column_c,
  c_args: ['-fno-math-errno', '-fno-trapping-math'],
  dependencies: [tendril_dep, dependency('openmp', required: false)],
)
test('column example on the CPU', column_cpu)
