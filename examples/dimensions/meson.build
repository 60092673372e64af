# Each host, with its scripts and the sizes at which the first is verified.
hosts = {
  'longwave': [['longwave.lua', 'sky.lua'], 'g=5'],
  'transport': [['transport.lua'], 'tracer=3'],
  'remapping': [['remapping.lua'], 'tracer=2'],
  'isobaric': [['isobaric.lua'], 'level=5'],
}
foreach name, host : hosts
  on_cpu = executable(name + '_cpu', name + '.c', to_c.process(host[0]),
    c_args: ['-fno-math-errno', '-fno-trapping-math'],
    dependencies: [tendril_dep, dependency('openmp', required: false)],
    build_by_default: builds_examples,
  )
  if has_cuda
    on_gpu = executable(name + '_gpu', name + '.c', to_cuda.process(host[0]),
      cuda_args: cuda_args,
      dependencies: tendril_dep,
      build_by_default: builds_examples,
    )
  endif
  if builds_examples
    test(name + ' example on the CPU', on_cpu)
    if has_cuda
      test(name + ' example on a GPU', on_gpu, suite: 'gpu')
    endif
  endif
  test('verify ' + name, tendril,
    args: ['verify', files(host[0][0]), '--device', 'emulate', '--size', '9,2,21', '--extent', host[1]],
    suite: 'scripts',
    timeout: 120,
  )
endforeach
