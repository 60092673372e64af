#!/usr/bin/env bash
# Runs faces.f90, which mixes views with plain arrays, and so needs Fortran 2018.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"

"$TENDRIL" gen "$here/faces.lua" -o . --backend cpu --fortran
c -c faces.c -o faces_c.o
fortran -std=f2018 faces.f90 "$here/checks.f90" "$here/faces.f90" faces_c.o tendril.o "${libraries[@]}" -o run
./run
