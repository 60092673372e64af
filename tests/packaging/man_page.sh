#!/usr/bin/env bash
# The man page is valid, and shows every line of every command's help. Its example is a valid script.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need groff

groff -man -Tascii -ww -rLL=400n -P-cbou "$BUILD_ROOT/packaging/tendril.1" >page 2>warnings
[[ ! -s warnings ]] || fail "$(cat warnings)"
text=$(tr -s ' \n' ' ' <page)
lines=0
for command in $("$TENDRIL" --help | awk '/^  / { print $1 }'); do
  while read -r line; do
    [[ $text == *"${line#usage: }"* ]] || fail "the page lacks: $line"
    lines=$((lines + 1))
  done < <("$TENDRIL" "$command" --help | tr -s ' ' | grep .)
done
((lines > 0)) || fail "no commands were found in the help"

sed -n '/\$ cat /,/\$ tendril/{/\$/!p}' page >example.lua
"$TENDRIL" check example.lua
