# It skips unless python3 has NumPy and matplotlib.
if python.found()
  test('bench', python,
    args: [files('test_bench.py'), tendril],
    depends: python_package,
    env: quick,
    suite: 'scripts',
    timeout: 300,
  )
  test('bench sections', python,
    args: [files('test_sections.py'), tendril],
    depends: libtendril.get_static_lib(),
    env: quick,
    suite: 'scripts',
    timeout: 300,
  )
  test('bench dimensions', python,
    args: [files('test_dimensions.py'), tendril],
    depends: libtendril.get_static_lib(),
    env: quick,
    suite: 'scripts',
    timeout: 300,
  )
endif
