# Each script compiles what it needs, so the build has no use for a Fortran compiler. Without one, they skip.
fortran_env = {
  'TENDRIL': tendril.full_path(),
  'TENDRIL_LIBRARY': libtendril.get_static_lib().full_path(),
  'TENDRIL_SANITIZE': get_option('b_sanitize'),
}
foreach name : ['calls', 'example', 'header', 'names', 'runtime']
  test('fortran ' + name, find_program(name + '.sh'),
    env: fortran_env,
    depends: [tendril, libtendril.get_static_lib()],
    suite: 'scripts',
    timeout: 120,
  )
endforeach
