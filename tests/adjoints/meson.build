# Sanitizers slow the reference down, and learn little from more graphs.
interpreted = ['reference kernels 1 170', 'reference boxes 1 100', 'reference dimensions 1 50']
if sanitizes
  interpreted = ['reference kernels 1 20', 'reference boxes 1 20', 'reference dimensions 1 10']
endif
adjoint_suites = {
  'sets': ['reference', 'emulate', 'cpu', 'cuda'],
  'random_sets': interpreted + ['emulate kernels 3 2', 'cpu boxes 2 2', 'cuda kernels 1 10', 'cuda boxes 1 10',
    'cuda dimensions 1 6'],
}
foreach name, runs : adjoint_suites
  program = executable('test_' + name, 'test_' + name + '.c',
    include_directories: '..',
    link_with: support,
    dependencies: [cmocka, generator_dep],
  )
  foreach run : runs
    test(name + ' ' + run, program,
      args: run.split(),
      env: test_env + (run.startswith('cuda') ? {} : quick),
      suite: run.startswith('cuda') ? 'gpu' : 'cmocka',
      timeout: 600,
    )
  endforeach
endforeach

# These skip unless python3 has JAX.
foreach device : python.found() ? ['reference', 'cuda'] : []
  test('derivatives beside JAX ' + device, python,
    args: [files('test_jax.py'), tendril, device],
    suite: device == 'cuda' ? 'gpu' : 'scripts',
    timeout: 600,
  )
endforeach
