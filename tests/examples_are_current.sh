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

# So is the kernel that the README shows.
diff -u <(sed -n '/^static __global__/,/^}/p' "$root/README.md") <(sed -n '/^static __global__/,/^}/p' "$fresh/tracer.cu")
