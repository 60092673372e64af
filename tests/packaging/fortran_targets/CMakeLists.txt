cmake_minimum_required(VERSION 3.20)
project(fortran_targets C Fortran)
find_package(tendril REQUIRED)

# The two modules have one name, but take arrays of different kinds.
add_executable(single host.F90)
target_compile_definitions(single PRIVATE REAL_KIND=real32)
tendril_add_kernels(single ../targets/scale.lua FORTRAN SET precision=f32)

add_library(kernels STATIC)
tendril_add_kernels(kernels ../targets/scale.lua FORTRAN SET factor=5)
add_subdirectory(app)
