#!/usr/bin/env bash
# Runs runtime.f90.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"

compile_script "$here/kernels.lua"
fortran "$here/checks.f90" "$here/runtime.f90" kernels{,_c}.o tendril.o "${libraries[@]}" -o runtime
./runtime
