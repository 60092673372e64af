#!/usr/bin/env bash
# Usage: examples_are_current.sh TENDRIL SOURCE_ROOT SCRIPT...
# The committed code is what the generator writes, byte for byte.
set -euo pipefail
tendril=$1 root=$2
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
"$root/scripts/regenerate" "$tendril" "$fresh" "${@:3}"
diff -u -r "$root/examples/generated" "$fresh" || {
  echo "examples/generated is stale. Run: ninja -C build regenerate"
  exit 1
}

# The README's excerpt is a run of consecutive lines of the tracer's kernel, without their indentation.
# shellcheck disable=SC2016 # the backquotes are Markdown's
excerpt=$(sed -n '/^```cuda$/,/^```$/{/^```/!s/^ *//p}' "$root/README.md")
kernel=$(sed -n '/^static __global__/,/^}/s/^ *//p' "$fresh/tracer.cu")
[[ -n $excerpt && $'\n'$kernel$'\n' == *$'\n'"$excerpt"$'\n'* ]] || {
  echo "The cuda block of README.md is not an excerpt of the kernel in examples/generated/tracer.cu."
  exit 1
}
