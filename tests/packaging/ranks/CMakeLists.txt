cmake_minimum_required(VERSION 3.20)
project(ranks C)
find_package(tendril REQUIRED COMPONENTS mpi)

add_executable(host host.c)
target_link_libraries(host PRIVATE tendril::mpi)
