#!/usr/bin/env bash
# pip installs an sdist, a wheel and a git URL, each in a fresh environment, where the README's Python then runs.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
need git python3
python3 -c 'import build' || skip "Python's build was not found"
python3 -m pip download --quiet --no-deps --retries 0 --dest index meson-python || skip "pip has no index"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_CACHE_DIR=$work/pip CFLAGS=-O0 # the build is not what is slow to run

readme() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p}" "$SOURCE_ROOT/README.md"; }
readme lua >tracer.lua
readme python >five_lines.py
(($(wc -l <five_lines.py) == 5)) || fail "the README's Python is not five lines"
echo 'assert np.allclose(out["dq"].sum(1) * 100, 1), "a column must gain just what evaporates"' >>five_lines.py

install() {
  python3 -m venv --without-pip "$1"
  python3 -m pip --python "$1/bin/python" install --quiet --no-compile "$2"
}

commit_working_tree trees/checkout
python3 -m build --sdist --outdir trees trees/checkout >build.log || fail "$(cat build.log)"
install from_sdist trees/tendril-*.tar.gz
wheel=$(find pip -name 'tendril-*-py3-none-linux_*.whl') # pip has kept what it built
install from_wheel "$wheel"
install from_git "git+file://${work// /%20}/trees/checkout"
rm -rf trees pip

for environment in from_sdist from_wheel from_git; do
  [[ $("$environment/bin/python" five_lines.py) == "(64, 40)" ]] || fail "the README's Python failed $environment"
  "$environment/bin/tendril" check tracer.lua
done
[[ $(python3 -m pip --python from_wheel/bin/python list --format freeze | cut -d= -f1 | xargs) == "numpy tendril" ]] ||
  fail "the package needs more than NumPy"
if ldd from_wheel/bin/tendril | grep -i 'lua\|netcdf'; then
  fail "the program needs a library that the wheel lacks"
fi

# The headers and the runtime serve a host in C.
from_wheel/bin/tendril gen tracer.lua --backend cpu -o .
echo 'int main(void) { return tracer(0, 0, 0) != TD_ERROR_ARGUMENT; }' >>tracer.c
ask() { from_wheel/bin/python -c "import tendril; print(tendril.$1())"; }
cc -I"$(ask get_include)" tracer.c "$(ask get_library)" -lm -ldl -pthread -o host
./host
