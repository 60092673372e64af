if python.found()
  build = [tendril, libtendril.get_static_lib(), get_option('b_sanitize')]
  test('manual', python, args: [files('test_manual.py'), build], suite: 'scripts', timeout: 120)
  test('manual with mistakes', python, args: [files('test_mistakes.py'), build], suite: 'scripts', timeout: 120)
  test('index of names', python, args: [files('test_names.py'), tendril], suite: 'scripts')
endif
