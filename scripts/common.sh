# shellcheck shell=bash
# What the other scripts share: installing packages, and building. Sourcing it moves to the root of the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# install_missing 'COMMAND THAT FINDS IT:DEBIAN PACKAGE'...
install_missing() {
  local need missing=() as_root=()
  for need in "$@"; do
    ${need%:*} >/dev/null 2>&1 || missing+=("${need##*:}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Please install these, or your system's equivalents: ${missing[*]}" >&2
    return 1
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_build_tools [MORE NEEDS]...
install_build_tools() {
  install_missing 'command -v cc:gcc' 'command -v c++:g++' 'command -v meson:meson' 'command -v ninja:ninja-build' \
    'command -v pkg-config:pkg-config' 'pkg-config --exists lua5.4:liblua5.4-dev' "$@"
}

# The optional libraries, so that all of the tree is built.
install_libraries() {
  install_build_tools 'pkg-config --exists cmocka:libcmocka-dev' 'pkg-config --exists netcdf:libnetcdf-dev' \
    'pkg-config --exists udunits:libudunits2-dev' 'pkg-config --exists libpng:libpng-dev' \
    'command -v mpicc:libopenmpi-dev' 'python3 -m ensurepip --version:python3-venv' "$@"
}

install_test_tools() {
  install_libraries 'command -v dot:graphviz' 'command -v cmake:cmake' 'command -v make:make' 'command -v git:git' \
    'command -v gfortran:gfortran' 'command -v groff:groff-base' 'command -v mpirun:openmpi-bin' \
    'command -v clang:clang' 'clang -fopenmp -fsyntax-only -include omp.h -x c /dev/null:libomp-dev'
}

# use_python FOLDER PACKAGE... puts a virtual environment with those packages first on the PATH.
use_python() {
  local folder=$PWD/$1 packages=${*:2}
  if [[ $(cat "$folder/packages" 2>/dev/null) != "$packages" ]]; then
    python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"
    echo "$packages" >"$folder/packages"
  fi
  PATH=$folder/bin:$PATH
  unset PYTHONDONTWRITEBYTECODE # or each test would compile the packages that it imports
}

use_test_python() {
  use_python build-python/tests build ipykernel jax matplotlib nbclient netCDF4 pytest scipy torch xarray
}

# The architecture of this machine's first GPU, such as sm_90; fails if it has none.
gpu_architecture() {
  local capability
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 2>/dev/null) || return
  echo "sm_${capability/./}"
}

# configure FOLDER [MESON OPTION]...
configure() {
  local folder=$1 architecture options=("${@:2}") log
  command -v nvcc >/dev/null || PATH=$PATH:/usr/local/cuda/bin
  architecture=$(gpu_architecture) && options+=("-Dgpu_arch=$architecture")
  [[ -f $folder/build.ninja ]] && options+=(--reconfigure)
  log=$(meson setup "$folder" "${options[@]}" 2>&1) || {
    echo "$log" >&2
    return 1
  }
}

# build_quietly FOLDER [TARGET]...
build_quietly() {
  local log
  log=$(ninja -C "$@" 2>&1) || {
    echo "$log" >&2
    return 1
  }
}
