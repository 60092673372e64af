#!/usr/bin/env bash
# Usage: install_works.sh BUILD_ROOT SOURCE_ROOT
# An installed tendril generates, verifies and times a kernel, and a host builds against its library, in another folder.
set -euo pipefail
build=$1 source=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
meson install -C "$build" --no-rebuild --quiet --destdir "$work/root"
cp "$source"/examples/column/{column.lua,main.c} "$work"
cd "$work"
tendril=$(find root -type f -name tendril)
library=$(dirname "$(find "$work/root" -name libtendril.so)")
export TENDRIL_CACHE=$work/cache PKG_CONFIG_PATH=$library/pkgconfig PKG_CONFIG_SYSROOT_DIR=$work/root

"$tendril" verify column.lua --device emulate | grep agrees
"$tendril" bench column.lua --device reference --size 4,1,8 | grep 'of a copy'
"$tendril" gen column.lua -o .
read -ra cflags <<<"$(pkg-config --cflags tendril)"
read -ra libs <<<"$(pkg-config --libs tendril)"
cc -std=gnu11 -Wall -Wextra -Werror "${cflags[@]}" -c main.c
c++ -std=c++17 -O1 -Wall -Wextra -Werror -DTD_EMULATE "${cflags[@]}" -x c++ -c column.cu
c++ main.o column.o "${libs[@]}" -pthread -o host
LD_LIBRARY_PATH=$library ./host

"$tendril" gen column.lua -o . --backend cpu
cc -std=gnu11 -O2 -fopenmp -Wall -Wextra -Werror "${cflags[@]}" main.c column.c "${libs[@]}" -lm -o host
LD_LIBRARY_PATH=$library ./host
