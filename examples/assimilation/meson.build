assimilation_script = files('assimilation.lua')
assimilation_host = files('assimilate.c', 'chart.c', 'minimise.c')
on_cpu = executable('assimilate_cpu', assimilation_host, to_c.process(assimilation_script),
  c_args: ['-fno-math-errno', '-fno-trapping-math'],
  dependencies: [tendril_dep, dependency('openmp', required: false)],
  build_by_default: builds_examples,
)
if has_cuda
  on_gpu = executable('assimilate_gpu', assimilation_host, to_cuda.process(assimilation_script),
    cuda_args: cuda_args,
    dependencies: tendril_dep,
    build_by_default: builds_examples,
  )
endif
if builds_examples
  test('assimilation example on the CPU', on_cpu,
    args: meson.current_build_dir() / 'convergence.svg',
    env: {'OMP_NUM_THREADS': '1'},
  )
  if has_cuda
    test('assimilation example on a GPU', on_gpu, suite: 'gpu')
  endif
endif
