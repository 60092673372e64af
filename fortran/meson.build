# The modules ship as source, because a .mod file serves only the compiler that wrote it.
fortran_module = files('tendril.f90')
fortran_mpi_module = files('tendril_mpi.f90')
install_headers(fortran_module, fortran_mpi_module, subdir: 'tendril')
