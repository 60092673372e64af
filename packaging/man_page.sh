#!/bin/sh
# Usage: man_page.sh TENDRIL TEMPLATE
# Prints the man page. Its commands and flags are the program's own help, so it cannot fall behind.
set -eu
tendril=$1 template=$2
version=$("$tendril" --version)
names=$("$tendril" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')

sed -e '/^@COMMANDS@$/,$d' -e "s/@VERSION@/$version/" "$template"
for name in $names; do
  help=$("$tendril" "$name" --help)
  # A flag's value follows it after one space, and its description after more.
  printf '%s\n' "$help" | sed -E -e '/^$/d' -e 's/\\/\\e/g' -e "s/^[.']/\\\\\\&&/" -e 's/-/\\-/g' \
    -e 's/^usage: (.*)/.SS "\1"/' \
    -e 's/^  (\\-[^ ]+)( [^ ]+)? +/.TP\
\\fB\1\\fI\2\\fR\
\\\&/'
done
sed '1,/^@COMMANDS@$/d' "$template"
