#!/usr/bin/env bash
# Usage: meson_example.sh cpu|cuda
# The Meson example finds an installed tendril through pkg-config alone, and generates again just when it must.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
backend=$1
if [[ $backend == cuda ]]; then
  need nvcc
  prefix=$scratch/prefix # Meson gives nvcc a broken -I for a folder with a space in its path
fi

install_and_move
cp -r "$SOURCE_ROOT/examples/meson-c" model
meson setup build model -Dkernels="$backend" -Dbuildtype=plain -Dwarning_level=2 -Dwerror=true --prefix "$work/installed"
ninja -C build
run_on "$backend" build/column
expect_no_work ninja -C build
for file in model/column.lua model/walls.lua "$(find "$prefix" -type f -name tendril)"; do
  expect_generation_after "$file" ninja -C build
done
[[ $backend == cuda ]] || expect_frozen_plans model/column.lua "--backend cpu" ninja -C build

meson install -C build --quiet
rm -rf build model
run_on "$backend" installed/bin/column
