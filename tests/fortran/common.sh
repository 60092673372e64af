# shellcheck shell=bash
# What the Fortran tests share. It leaves them in an empty folder, with the runtime's module compiled.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
command -v gfortran >/dev/null || {
  echo "skipped: gfortran was not found"
  exit 77
}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

libraries=("$TENDRIL_LIBRARY" -lm -ldl -pthread "-Wl,--fatal-warnings")
[[ $TENDRIL_SANITIZE == none ]] || libraries+=("-fsanitize=$TENDRIL_SANITIZE")

fail() {
  echo "$*" >&2
  exit 1
}

fortran() { LC_ALL=C gfortran -std=f2008 -pedantic -Wall -Wextra -Werror "$@"; }
c() { cc -std=gnu11 -I"$root/runtime/include" "$@"; }

# Generates a script's kernels for the CPU, and compiles them to STEM_c.o and STEM.o.
compile_script() {
  local stem
  stem=$(basename "$1" .lua)
  "$TENDRIL" gen "$1" -o . --backend cpu --fortran
  c -c "./$stem.c" -o "./${stem}_c.o"
  fortran -c "./$stem.f90"
}

fortran -fcheck=all,no-recursion -c "$root/fortran/tendril.f90"
