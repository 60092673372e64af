#!/usr/bin/env bash
# Awkward names give Fortran that compiles and computes the right values, or an error at the script's line.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"
long=$(printf 'n%.0s' {1..55})

# Usage: refused FILE LINE MESSAGE SCRIPT
refused() {
  printf '%s\n' "$4" >"$1"
  "$TENDRIL" gen "$1" -o refused --fortran 2>log && fail "$4 was accepted"
  if ! grep -q "^$1:$2: error: .*$3" log || ! grep -q 'fix: ' log; then fail "$4 gave: $(cat log)"; fi
  [[ ! -e refused ]] || fail "$4 left output"
  "$TENDRIL" gen "$1" -o plain 2>log || fail "$4 was refused without --fortran"
}

refused a.lua 2 "'T' and 't' would be one" $'local T = center "T"\nlocal t = scalar "t"\nkernel "k" { d = T * t }'
refused a.lua 2 "'q' and 'Q' would be one" $'local q = center "q"\nkernel "k" { Q = 2 * q }'
refused a.lua 2 "kernels 'k' and 'K'" $'kernel "k" { d = center "q" }\nkernel "K" { d = center "q" }'
refused a.lua 2 "both declare K_INFO" $'kernel "k" { d = center "q" }\nkernel "K_INFO" { d = center "q" }'
refused a.lua 1 "needs the name 'C_Double'" $'local q = center "C_Double"\nkernel "k" { d = q }'
refused a.lua 1 "needs the name 'tendril'" 'kernel "tendril" { d = center "q" }'
refused a.lua 1 "needs the name 'a_kernels'" 'kernel "a_kernels" { d = center "q" }'
refused a.lua 1 "'k_info' is the description" 'kernel "k" { k_info = center "q" }'
refused a.lua 1 "longer than the 55" "kernel '${long}n' { d = center 'q' }"
refused a.lua 1 "longer than the 63" "kernel 'k' { d = center '${long}123456789' }"
refused "${long}n.lua" 1 "name of the script is longer" 'kernel "k" { d = center "q" }'
refused a.lua 3 "256 lines" "local sum = center 'q'
for n = 1, 300 do sum = sum + scalar('$long' .. n) end
kernel 'k' { d = sum }"

cat >my-model.lua <<EOF
defaults { layout = "xyz" }
local sum = 0
for n, name in ipairs { "grid", "grid_", "stream", "status", "args", "size", "real", "int", "sum", "sum_arrays",
  "sum_in_c", "td_2m", "${long}12345678" } do sum = sum + 2^n * profile(name) end
kernel "sum" { result = sum }
kernel "Sum_Fields" { Sum_Fields = scalar "end" * profile "Sum_Fields" }
kernel "exp" { out = 3 * profile "in" }
kernel("$long", { x = "halo" }) { ${long}87654321 = x.shift(center "${long}abcdefgh", 1) }
EOF
echo 'kernel "grid" { out = 5 * profile "q" }' >2d.lua
cat >use.f90 <<EOF
program names
  use, intrinsic :: iso_c_binding, only: c_double
  use tendril
  use my_model_kernels, only: weigh => sum, Sum_Fields, triple => exp
  use kernels_2d, only: grid
  implicit none
  type(td_grid) :: g
  real(c_double) :: v(1, 13), a(1), b(1)
  integer :: n

  v(1, :) = [(3**n, n = 1, 13)]
  if (td_grid_create(g, td_grid_spec(1, 1, 1, memory=TD_HOST)) /= TD_OK) error stop 1
  if (weigh(g, grid=v(:, 1), grid_=v(:, 2), stream=v(:, 3), status=v(:, 4), args=v(:, 5), size=v(:, 6), real=v(:, 7), &
      int=v(:, 8), sum=v(:, 9), sum_arrays=v(:, 10), sum_in_c=v(:, 11), td_2m=v(:, 12), &
      ${long}12345678=v(:, 13), result=a, &
      stream_=td_stream()) /= TD_OK) error stop 2
  if (abs(a(1) - sum([(6.0_c_double**n, n = 1, 13)])) > 0) error stop 3
  a = 7
  if (Sum_Fields(g, end=2.0_c_double, Sum_Fields=a) /= TD_OK) error stop 4
  if (triple(g, in=a, out=b) /= TD_OK) error stop 5
  if (grid(g, q=b, out=a) /= TD_OK) error stop 6
  if (nint(a(1)) /= 7 * 2 * 3 * 5) error stop 7
  call td_grid_destroy(g)
end program names
EOF
compile_script my-model.lua 2>log || fail "$(cat log)"
compile_script 2d.lua
fortran use.f90 my-model{,_c}.o 2d{,_c}.o tendril.o "${libraries[@]}" -o use
./use

# A script's name stays inside its comment, even under the preprocessor.
odd=$'é\nstop & \\\n#error ??'
cp 2d.lua "$odd.lua"
"$TENDRIL" gen "$odd.lua" -o odd --fortran
mv odd/*.f90 odd.f90
fortran -cpp -fsyntax-only odd.f90

cat >many.lua <<'EOF'
local sum = center "q"
for n = 1, 998 do sum = sum + scalar("a_coefficient_" .. n) end
kernel "many" { d = sum }
EOF
"$TENDRIL" gen many.lua -o . --fortran
fortran -fsyntax-only many.f90
