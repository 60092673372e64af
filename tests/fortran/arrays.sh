#!/usr/bin/env bash
# Runs arrays.f90, which needs Fortran 2018. With the option, its kernels need only Fortran 2008.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"

"$TENDRIL" gen "$here/arrays.lua" -o older --fortran --set fortran=2008
fortran -fsyntax-only -Jolder older/arrays.f90

"$TENDRIL" gen "$here/arrays.lua" -o . --backend cpu --fortran
c -c arrays.c -o arrays_c.o
for level in -O0 -O2; do
  fortran -std=f2018 "$level" arrays.f90 "$here/checks.f90" "$here/arrays.f90" arrays_c.o tendril.o "${libraries[@]}" -o run
  ./run
done

# A module with nothing new takes any mix if it is asked to. Its size follows the number of arguments.
cat >many.lua <<'END'
local sum = 0
for n = 1, 200 do sum = sum + center("q" .. n) end
kernel("rank", { fortran = "2018" }) { given = sum }
END
"$TENDRIL" gen many.lua -o . --fortran
fortran -std=f2018 -fsyntax-only many.f90
(($(wc -l <many.f90) < 4 * 200)) || fail "the module has $(wc -l <many.f90) lines"
