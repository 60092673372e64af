#!/usr/bin/env bash
# Usage: cmake_example.sh cpu|cuda ninja|make
# The CMake example builds against an install that has been moved, and generates again just when it must.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
backend=$1 tool=$2
need cmake c++ "$tool"
options=(-DCMAKE_{C,CXX}_FLAGS='-Wall -Wextra -pedantic -Werror')
[[ $tool == ninja ]] || options+=(-DBUILD_SHARED_LIBS=ON) # so that each kind of library is tried
if [[ $backend == cuda ]]; then
  need nvcc
  options+=(-DUSE_CUDA=ON)
fi

install_and_move
cp -r "$SOURCE_ROOT/examples/cmake-cpp" model
configure_with_cmake "$tool" model "${options[@]}"
cmake --build build
run_on "$backend" build/heat
expect_no_work cmake --build build
if [[ $backend == cuda ]]; then
  [[ -f build/heat.tendril/heat.cu ]] || fail "with CUDA enabled, the kernels are not for the GPU"
  exit
fi
for file in model/heat.lua model/lua/laplacian.lua "$(find "$prefix" -type f -name tendril)"; do
  expect_generation_after "$file" cmake --build build
done
expect_frozen_plans model/heat.lua "--backend cpu -I model/lua --set layout=xyz" cmake --build build

# An edit of the module reaches the program, which then sees that its answer is wrong.
sed -i 's/return x.div/return 2 * x.div/' model/lua/laplacian.lua
cmake --build build
expect_error 'differs from the loop nest' build/heat

# A module that is no longer required can be deleted.
sed -i 's/require "laplacian"/function(f) return x.div(x.grad(f)) + y.div(y.grad(f)) end/' model/heat.lua
rm model/lua/laplacian.lua
cmake --build build
build/heat
expect_no_work cmake --build build
