#!/usr/bin/env bash
# The example agrees with its loop nest: on the CPU, through a shared library, and with the CUDA in the emulator.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"
example=$root/examples/cmake-fortran

compile_script "$example/mixing.lua"
fortran -O2 -c "$example/model.f90"
fortran model.o mixing.o mixing_c.o tendril.o "${libraries[@]}" -o model
./model

c -fPIC -shared mixing.c -o libmixing.so
fortran model.o mixing.o tendril.o -L. -lmixing "${libraries[@]}" -o model
LD_LIBRARY_PATH=. ./model

# Both back ends have one module, and --check knows of it only under --fortran.
generate() { "$TENDRIL" gen "$example/mixing.lua" -o cuda "$@"; }
generate
[[ ! -e cuda/mixing.f90 ]] || fail "mixing.f90 was written without --fortran"
generate --check --fortran >/dev/null 2>log && fail "--check accepted a missing module"
grep -q 'mixing.f90 is missing' log
generate --fortran
cmp mixing.f90 cuda/mixing.f90
generate --check --fortran
echo '! edited' >>cuda/mixing.f90
generate --check
generate --check --fortran >log 2>&1 && fail "--check accepted a stale module"
grep -q 'mixing.f90 is stale' log

if command -v c++ >/dev/null; then
  c++ -std=c++17 -DTD_EMULATE -I"$root/runtime/include" -x c++ -c cuda/mixing.cu -o emulated.o
  fortran model.o mixing.o emulated.o tendril.o "${libraries[@]}" -lstdc++ -o model
  ./model
fi
