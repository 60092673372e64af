column_code = custom_target('column_code',
  input: 'column.lua',
  output: ['column.cu', 'column.h'],
  depfile: 'column.d',
  command: [tendril, 'gen', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

if has_cxx
  column_emulated = executable('column_emulated', 'main.c', 'emulated.cpp', column_code[1], dependencies: tendril_dep)
  test('column example on the CPU', column_emulated, timeout: 120)
endif

if has_cuda
  column = executable('column', 'main.c', column_code, cuda_args: cuda_args, dependencies: tendril_dep)
  test('column example on a GPU', column, suite: 'gpu')
endif
