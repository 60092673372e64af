#!/usr/bin/env bash
# The CMake package refuses bad calls when the project is configured, and says why.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need cmake c++

install_and_move
mkdir -p model/other
touch model/{a.lua,other/a.lua,host.cpp}
IFS=. read -r major minor _ < <(pkg-config --modversion tendril)

# configure LANGUAGES ARGUMENTS_OF_FIND_PACKAGE ARGUMENTS_OF_ADD_KERNELS
configure() {
  cat >model/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(model $1)
find_package(tendril $2)
add_executable(host host.cpp)
tendril_add_kernels($3)
END
  configure_with_cmake ninja model
}

configure 'C CXX' "$major.$minor REQUIRED" 'host a.lua'
configure 'C CXX' '0.0...<99 REQUIRED OPTIONAL_COMPONENTS netcdf' 'host a.lua'
for version in 0.0 "$major.$((minor + 1))" "0.0...<$major.$minor"; do
  expect_error 'compatible with requested version' configure CXX "$version REQUIRED" 'host a.lua'
done
expect_error "no component 'netcdf'" configure CXX 'REQUIRED netcdf' 'host a.lua'

expect_error 'BACKEND cpu needs the language C.' configure CXX REQUIRED 'host a.lua'
while IFS='|' read -r arguments message; do
  expect_error "$message" configure 'C CXX' REQUIRED "$arguments"
done <<'END'
host a.lua BACKEND cuda|BACKEND cuda needs the language CUDA
host a.lua FORTRAN|FORTRAN needs the language Fortran
host a.lua BACKEND gpu|BACKEND cannot be 'gpu'
host a.lua SET order|SET takes key=value, but was given 'order'
host a.lua SETS order=5|SETS' is neither a .lua file nor a keyword
host b.lua|there is no script
host a.lua other/a.lua|host already has a script named a.lua
host SET order=5 a.lua|no script was given
guest a.lua|'guest' is not a target
END
