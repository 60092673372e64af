# shellcheck shell=bash
# What the tests of packaging share. Sourcing it moves to an empty folder, with a space in its path, outside the checkout.
# meson.build puts SOURCE_ROOT, BUILD_ROOT, INSTALL_PREFIX, HAS_MPI and TENDRIL in the environment.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/a space"
prefix=$work/prefix
mkdir "$work"
cd "$work" || exit
unset LD_LIBRARY_PATH DESTDIR MAKEFLAGS "${!GIT_@}"
export TENDRIL_CACHE=$work/cache PKG_CONFIG_PATH=$prefix/lib/pkgconfig

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "Skipped: $*" >&2
  exit 77
}

need() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || skip "$program was not found"
  done
}

# Installs the build under test, and then moves it to $prefix.
install_and_move() {
  meson install -C "$BUILD_ROOT" --no-rebuild --quiet --destdir "$work/staged"
  move_install mv "$work/staged$INSTALL_PREFIX"
}

# move_install COMMAND... The command, given $prefix as its last word, puts an install there.
move_install() {
  local file
  "$@" "$prefix"
  file=$(find "$prefix" -name tendril.pc)
  PKG_CONFIG_PATH=${file%/*}
  sed -i "s|^prefix=.*|prefix=${prefix// /\\\\ }|" "$PKG_CONFIG_PATH"/*.pc
}

# Commits the working tree as it stands, edits included, to a new repository in the folder $1.
commit_working_tree() {
  local ignored # what only this checkout ignores; an unpacked archive has no such list
  ignored=$(git -C "$SOURCE_ROOT" rev-parse --path-format=absolute --git-path info/exclude 2>/dev/null) || ignored=/dev/null
  export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
  git init --quiet "$1"
  git -c core.excludesFile="$ignored" --git-dir "$1/.git" --work-tree "$SOURCE_ROOT" add --all
  git -C "$1" -c user.name=test -c user.email= commit --quiet --message 'The working tree'
  git -C "$1" reset --quiet --hard
}

# configure_with_cmake ninja|make PROJECT [OPTION]...
configure_with_cmake() {
  local generator=Ninja
  [[ $1 == ninja ]] || generator='Unix Makefiles'
  cmake -S "$2" -B build -G "$generator" -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"
}

# A program for the GPU that finds none exits with 77, having at least started.
run_on() {
  local backend=$1 status=0
  "${@:2}" || status=$?
  [[ $status == 0 || ($status == 77 && $backend == cuda) ]] || fail "$2 exited with $status"
}

# expect_error TEXT COMMAND...
expect_error() {
  local log
  log=$("${@:2}" 2>&1) && fail "this should have failed: ${*:2}"
  [[ $(tr -s ' \n' ' ' <<<"$log") == *"$1"* ]] || fail "expected '$1' in: $log"
}

# These two take a command that builds, and prints what it does.

expect_no_work() {
  local log
  log=$("$@")
  if grep -E 'Generating|Building|Compiling|Linking| gen | -o ' <<<"$log"; then
    fail "a second build did work"
  fi
}

# expect_generation_after FILE COMMAND... The file keeps its text, so gen leaves its outputs untouched.
expect_generation_after() {
  local log
  sleep 0.05 # longer than a tick of the file system's clock
  touch "$1"
  log=$("${@:2}")
  grep -qE 'Generating| gen ' <<<"$log" || fail "nothing was generated after $1 changed"
  expect_no_work "${@:2}"
}

# expect_frozen_plans SCRIPT FLAGS COMMAND... The build follows a file of plans, and goes on once that is deleted.
# FLAGS are those that the build gives gen.
expect_frozen_plans() {
  local plans=${1%.lua}.plans flags
  read -ra flags <<<"$2"
  "$TENDRIL" freeze "$1" "${flags[@]}"
  expect_generation_after "$1" "${@:3}"
  grep -rqI 'its plan is frozen' build || fail "the build does not follow $plans"
  expect_generation_after "$plans" "${@:3}"
  rm "$plans"
  "${@:3}"
  ! grep -rqI 'its plan is frozen' build || fail "the build still follows $plans"
  expect_no_work "${@:3}"
}
