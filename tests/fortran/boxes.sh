#!/usr/bin/env bash
# Runs boxes.f90.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"

compile_script "$here/boxes.lua"
fortran "$here/checks.f90" "$here/boxes.f90" boxes{,_c}.o tendril.o "${libraries[@]}" -o run
./run
