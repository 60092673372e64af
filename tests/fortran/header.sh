#!/usr/bin/env bash
# The modules have every function and constant of tendril.h, and their interoperable types are C's.
# shellcheck source=tests/fortran/common.sh
source "$(dirname "$0")/common.sh"
include=$root/runtime/include/tendril
sed 's://.*::' "$include/tendril.h" >public.h

mapfile -t functions < <(grep -oE '\btd_\w+\(' public.h | tr -d '(')
mapfile -t constants < <(grep -oE '\bTD_\w+' public.h | sort -u)
((${#functions[@]} > 30 && ${#constants[@]} > 20)) || fail "tendril.h was not understood"
{
  printf 'use tendril, only: %s\n' "${functions[@]}" "${constants[@]}"
  for name in "${constants[@]}"; do echo "print '(a, 1x, i0)', '$name', $name"; done
  echo end
} >constants.f90
fortran constants.f90 -o in_fortran

# The names of a struct's members, in order, from C text.
members() {
  sed -n "/^typedef struct $1 {/,/^}/{/^  /p}" "$2" | sed -E 's://.*::; s/\[[^]]*\]//g' |
    grep -oE '\w+[,;]' | tr -d ',;'
}

# gfortran prints the types as C.
gfortran -fc-prototypes -fsyntax-only "$root"/fortran/tendril{,_mpi}.f90 |
  sed -n '/^typedef struct/,/^}/{s/\btd_/fortran_td_/;p}' >mirrors.h
sed -n '/^typedef struct td_split/,/^}/p' "$include/mpi.h" >split.h
cat public.h split.h "$root/runtime/fortran/fortran.h" >structs.h
mirrors=(td_field:fortran_td_field td_array:fortran_td_array td_box:c_box
  td_grid_spec:fortran_td_c_grid_spec td_device_info:c_device_info td_timer:c_timer
  td_part:c_part td_split:c_split td_fortran_array:c_array)
{
  printf '#include "%s"\n' "$root/runtime/fortran/fortran.h" split.h stdio.h
  for pair in "${mirrors[@]}"; do
    ours=${pair%:*} theirs=${pair#*:}
    sed -n "/^typedef struct $theirs {/,/^}/{p;/^}/q}" mirrors.h | tee mirror.h
    diff <(members "$ours" structs.h) <(members "$theirs" mirror.h) >&2 || fail "$ours has other members in Fortran"
    echo "_Static_assert(sizeof($ours) == sizeof($theirs), \"$ours\");"
    for member in $(members "$ours" structs.h); do
      echo "_Static_assert(offsetof($ours, $member) == offsetof($theirs, $member), \"$ours.$member\");"
      echo "_Static_assert(sizeof(($ours *)0)->$member == sizeof(($theirs *)0)->$member, \"$ours.$member\");"
    done
  done
  echo 'int main(void) {'
  for name in "${constants[@]}"; do printf 'printf("%s %%d\\n", (int)%s);\n' "$name" "$name"; done
  echo '}'
} >constants.c
c constants.c -o in_c
diff <(./in_c) <(./in_fortran)

# Models often promote the default kinds.
fortran -Wno-conversion -fdefault-integer-8 -fdefault-real-8 -fsyntax-only "$root"/fortran/tendril{,_mpi}.f90
