#!/bin/sh
# Usage: wrapper.sh name RECORD    prints the MPI compiler wrapper that the user has chosen, if any
#        wrapper.sh flags WRAPPER  prints its full path, and then the flags that it adds for MPI, one a line
# The file RECORD keeps the choice for when Ninja configures again, in a shell that may not have MPICC.
set -eu
if [ "$1" = name ]; then
  [ -z "${MPICC-}" ] || printf '%s\n' "$MPICC" >"$2"
  [ ! -f "$2" ] || cat "$2"
  exit
fi

# Like CC, the wrapper may be a path with spaces, or a program and its first arguments.
wrapper=$2
# shellcheck disable=SC2086
if command -v "$wrapper" >/dev/null; then set -- "$wrapper"; else set -- $wrapper; fi
command -v "$1" || {
  echo "there is no program $1" >&2
  exit 1
}

# The wrappers of Open MPI, MPICH and their descendants all know -show. It also has flags that are not MPI's, like -flto.
shown=$("$@" -show)
printf '%s\n' "$shown" | xargs printf '%s\n' | awk '
  $0 == "-Xlinker" { getline; $0 = "-Wl," $0 }
  $0 == "-isystem" { getline; $0 = "-I" $0 }
  $0 == "-Wl,-rpath" { getline; if ($0 == "-Xlinker") getline; sub(/^(-Wl,)?/, "-Wl,-rpath,") }
  /^-([IDLl]|Wl,|pthread$)/ || (NR > 1 && /^\/.*\.(a|so[.0-9]*)$/)
'
