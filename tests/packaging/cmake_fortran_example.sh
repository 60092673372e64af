#!/usr/bin/env bash
# The Fortran example builds against an install that has been moved, and checks its own answer.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need cmake gfortran

install_and_move
cp -r "$SOURCE_ROOT/examples/cmake-fortran" model
configure_with_cmake ninja model
cmake --build build
build/model
expect_no_work cmake --build build
