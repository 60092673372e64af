#!/usr/bin/env bash
# Runs ranks.f90 on four ranks.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"
if [[ -z ${TENDRIL_MPI_LIBRARY-} ]] || ! command -v mpirun >/dev/null || ! mpifort --version &>/dev/null; then
  echo "skipped: there is no MPI for Fortran"
  exit 77
fi

compile_script "$here/ranks.lua"
grep -q 'real(c_double), target :: u(' ranks.f90 || fail "an input whose halo is filled is intent(in)"
fortran -c "$root/fortran/tendril_mpi.f90" "$here/checks.f90"
mpifort -std=f2008 -Wall -Werror -fcheck=bounds "$here/ranks.f90" checks.o ranks{,_c}.o tendril{,_mpi}.o \
  "$TENDRIL_MPI_LIBRARY" "${libraries[@]}" -o ranks

# Lets Open MPI start as root, and with more ranks than cores. It does not free all that it allocates.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ASAN_OPTIONS=detect_leaks=0
mpirun -n 4 ./ranks
