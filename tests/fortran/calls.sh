#!/usr/bin/env bash
# Runs calls.f90. An array of the wrong kind or rank does not compile, and the directives of the manual do.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"

"$TENDRIL" gen "$here/kernels.lua" -o . --backend cpu --fortran
# One kernel claims to be a GPU's, but takes its scratch as another does.
# Another has renamed its output since the module was generated.
memory='#undef TD_KERNEL_MEMORY\n#define TD_KERNEL_MEMORY'
sed -i -e "/^TD_KERNEL(on_device,/i $memory TD_DEVICE" -e "/^TD_KERNEL(stale,/i $memory TD_HOST" \
  -e 's/call->kernel, on_device_kernel/\&total_info, on_device_kernel/' \
  -e 's/TD_OUTPUTS(stale_args.*/{"after", "ccc", TD_OUTPUT, offsetof(stale_args, before)});/' kernels.c
c -c kernels.c -o kernels_c.o
c -c "$here/device.c"
fortran -c kernels.f90 "$here/checks.f90"
objects=(checks.o kernels.o kernels_c.o tendril.o)

# A temporary copy of a section would be reported.
fortran -fcheck=array-temps "$here/calls.f90" "${objects[@]}" device.o -Wl,--wrap=td_locate "${libraries[@]}" -o calls
./calls 2>log || fail "$(cat log)"
[[ ! -s log ]] || fail "$(cat log)"

# Usage: compiles DECLARATION ARGUMENTS
compiles() {
  printf '%s\n' 'use tendril' 'use kernels_kernels' 'type(td_grid) :: grid' 'double precision :: mass' "$1" \
    "print *, total(grid, $2)" end >call.f90
  fortran -fsyntax-only call.f90 2>log
}
does_not_compile() {
  compiles "$@" && fail "$* compiled"
  grep -q "no specific function for the generic 'total'" log || fail "$(cat log)"
}
compiles 'double precision :: q(2, 2, 2)' 'q=q, mass=mass'
does_not_compile 'real :: q(2, 2, 2)' 'q=q, mass=mass'
does_not_compile 'double precision :: q(2, 2, 2, 2)' 'q=q, mass=mass'
does_not_compile 'double precision :: q(2, 2, 2)' 'q=q'
does_not_compile 'double precision :: q(2, 2, 2)' 'p=q, mass=mass'

# Usage: run_directives FLAG SENTINEL DATA CLAUSE
# Runs the manual's call that has that sentinel, on the host, inside a data region.
run_directives() {
  cat >directives.f90 <<END
use checks
use kernels_kernels
use tendril
type(td_grid) :: grid
double precision :: q(2, 2, 1, 3), mass(3) = 0
integer :: status = -1, n = 2
q = reshape(numbers(size(q)), shape(q))
call ok(td_grid_create(grid, td_grid_spec(2, 2, 1, memory=TD_HOST), z_f=[0.0, 1.0]))
!\$$2 $3 $4(q, mass)
$(grep -A3 "^..$2 .*use_device" "$root/docs/fortran.md")
!\$$2 end $3
call ok(status)
call expect(same(mass(n), sum(q(:, :, :, n))), "the sum")
call td_grid_destroy(grid)
end
END
  fortran "$1" -foffload=disable directives.f90 "${objects[@]}" "${libraries[@]}" -o directives
  ACC_DEVICE_TYPE=host ./directives
}
run_directives -fopenacc acc data copy
run_directives -fopenmp omp 'target data' map
