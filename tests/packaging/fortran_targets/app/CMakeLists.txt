add_executable(double ../host.F90)
target_compile_definitions(double PRIVATE REAL_KIND=real64)
target_link_libraries(double PRIVATE kernels)
