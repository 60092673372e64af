#!/usr/bin/env bash
# The archive of `meson dist` installs in a fresh prefix, which then works alone: by itself, and through the manual's Makefile.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need git make
lean=(-Dbuildtype=plain -Dcuda=disabled -Dtests=disabled)

commit_working_tree trees/checkout
meson setup trees/dist trees/checkout "${lean[@]}" -Dmpi=disabled
meson dist -C trees/dist --no-tests --formats gztar
tar -xzf trees/dist/meson-dist/tendril-*.tar.gz -C trees

meson setup trees/build trees/tendril-* "${lean[@]}" --prefix "$prefix" --libdir lib
meson install -C trees/build --quiet
cp -r trees/tendril-*/examples/meson-c model
rm -rf trees

[[ $("$prefix/bin/tendril" --version) == "tendril $(pkg-config --modversion tendril)" ]] || fail "the versions differ"
for file in share/man/man1/tendril.1 share/tendril/luals/tendril.lua lib/libtendril.so.0 lib/libtendril.a; do
  [[ -s $prefix/$file ]] || fail "$file was not installed"
done

cd model
"$prefix/bin/tendril" verify column.lua --device emulate --size 3,2,9 | grep agrees
"$prefix/bin/tendril" bench column.lua --device reference --size 4,1,8 | grep 'of a copy'

# shellcheck disable=SC2016 # Markdown's fences
sed -n '/^```make$/,/^```$/{/^```/!p}' "$SOURCE_ROOT/docs/building.md" >Makefile
make
./column
expect_no_work make
for file in column.lua walls.lua "$prefix/bin/tendril"; do
  expect_generation_after "$file" make
done
