# Scripts build these as they need them. Here they are only compiled, so that they cannot rot.
generated = include_directories('../examples/generated')
openmp = dependency('openmp', required: false)
if openmp.found()
  static_library('fused_loops', 'fused_loops.c',
    c_args: '-DREAL=double',
    dependencies: openmp,
    include_directories: [generated, runtime_include],
    build_by_default: builds_examples,
  )
endif
if has_cuda
  static_library('gpu_benchmarks', 'cloud.cu', 'fast_div.cu', 'kessler.cu', 'launches.cu', 'miniweather.cu',
    to_cuda.process('launches.lua'),
    cuda_args: cuda_args,
    include_directories: [generated, runtime_include],
    build_by_default: builds_examples,
  )
endif
