#!/usr/bin/env bash
# Usage: cmake_fortran_targets.sh ninja|make
# Fortran targets share a script and the runtime's module. The project is in fortran_targets/.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
tool=$1
need cmake gfortran "$tool"

install_and_move
cp -r "$SOURCE_ROOT"/tests/packaging/{targets,fortran_targets} .
configure_with_cmake "$tool" fortran_targets
cmake --build build
[[ $(build/single) == 6 && $(build/app/double) == 15 ]] || fail "the targets did not get their own settings"
[[ $(find build -name tendril.f90.o | wc -l) == 1 ]] || fail "the runtime's module was not compiled just once"
expect_no_work cmake --build build
expect_generation_after targets/scale.lua cmake --build build
