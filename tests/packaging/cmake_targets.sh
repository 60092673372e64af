#!/usr/bin/env bash
# Usage: cmake_targets.sh ninja|make
# One script serves several targets, each with its own settings. The project is in targets/.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
tool=$1
need cmake "$tool"

install_and_move
cp -r "$SOURCE_ROOT/tests/packaging/targets" model
configure_with_cmake "$tool" model
cmake --build build
[[ $(build/twice) == 6 && $(build/scaled) == 15 ]] || fail "the targets did not get their own settings"
expect_no_work cmake --build build

cmake build -DFACTOR=7
cmake --build build
[[ $(build/scaled) == 21 ]] || fail "a new setting did not reach the program"
expect_generation_after model/scale.lua cmake --build build
