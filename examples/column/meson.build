generate = [tendril, 'gen', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@']
column_script = files('column.lua')
column_main = files('main.c')

if has_cuda
  column_code = custom_target('column_code',
    input: column_script,
    output: ['column.cu', 'column.h'],
    depfile: 'column.d',
    command: generate,
  )
  column = executable('column', column_main, column_code, cuda_args: cuda_args, dependencies: tendril_dep)
  test('column example on a GPU', column, suite: 'gpu')
endif

subdir('cpu')
