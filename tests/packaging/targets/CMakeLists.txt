cmake_minimum_required(VERSION 3.20)
project(targets C)
find_package(tendril REQUIRED)
set(FACTOR 5 CACHE STRING "Of the second target")

add_executable(twice host.c)
target_link_libraries(twice m) # with no keyword, as older projects have it
tendril_add_kernels(twice scale.lua)

# A library, which gets its kernels in another directory and passes them on.
add_library(kernels STATIC)
add_subdirectory(later)
add_executable(scaled host.c)
target_link_libraries(scaled PRIVATE kernels)
