# Each script compiles what it needs, so the build has no use for a Fortran compiler. Without one, they skip.
fortran_env = {
  'TENDRIL': tendril.full_path(),
  'TENDRIL_LIBRARY': libtendril.get_static_lib().full_path(),
  'TENDRIL_SANITIZE': get_option('b_sanitize'),
}
fortran_needs = [tendril, libtendril.get_static_lib()]
if has_mpi
  fortran_env += {'TENDRIL_MPI_LIBRARY': libtendril_mpi.get_static_lib().full_path()}
  fortran_needs += libtendril_mpi.get_static_lib()
endif
foreach name : ['arrays', 'boxes', 'calls', 'example', 'faces', 'header', 'names', 'ranks', 'runtime', 'views']
  test('fortran ' + name, find_program(name + '.sh'),
    env: fortran_env,
    depends: fortran_needs,
    suite: 'scripts',
    timeout: 120,
  )
endforeach
