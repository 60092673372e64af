#!/usr/bin/env bash
# The Meson example gets tendril from a git URL, builds no more of it than it needs, and installs a prefix that works alone.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need git

commit_working_tree "$scratch/origin"
cp -r "$SOURCE_ROOT/examples/meson-c" model
mkdir model/subprojects
sed "s|<TENDRIL_GIT_URL>|file://$scratch/origin|" "$SOURCE_ROOT/packaging/tendril.wrap" >model/subprojects/tendril.wrap
meson setup build model -Dbuildtype=plain --force-fallback-for tendril --prefix "$prefix" --libdir lib | tee setup.log
if grep -iE 'cmocka|(cuda|c\+\+) compiler' setup.log; then
  fail "the subproject looked for what only its own tests and examples need"
fi
for folder in examples benchmarks tests; do
  [[ ! -e build/subprojects/tendril/$folder ]] || fail "the subproject builds its $folder"
done

ninja -C build
build/column
expect_no_work ninja -C build
for file in model/walls.lua model/subprojects/tendril/gen/cli/main.c; do
  expect_generation_after "$file" ninja -C build
done

meson install -C build --quiet
mv model/{column,walls}.lua .
rm -rf build model "$scratch/origin"
"$prefix/bin/column"
"$prefix/bin/tendril" verify column.lua --device cpu --size 3,2,9 | grep agrees
