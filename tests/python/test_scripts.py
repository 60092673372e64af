"""Loading, compiling and the cache."""

import importlib.util
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tendril
from support import run

SCALE = "kernel 'scale' { out = option('factor', 2) * center 'q' }"
Q = np.arange(6.0).reshape(2, 3)


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """A cache of the test's own, and a compiler that runs the commands in `before` first."""
    script = tmp_path / "cc"
    script.write_text(f'#!/bin/sh\n. "{tmp_path}/before"\nexec cc "$@" -O0\n')
    script.chmod(0o755)
    (tmp_path / "before").touch()
    monkeypatch.setenv("CC", str(script))
    monkeypatch.setenv("TENDRIL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "before"


def test_a_script_lists_its_kernels(physics):
    assert list(physics) == ["tracer", "step", "decay", "smooth", "ramp"] and physics["step"] is physics.step
    assert physics.step.inputs == ["dt", "kind", "wet", "q", "z_f"]
    assert physics.step.outputs == ["count", "q", "slope", "total"]
    assert not hasattr(physics, "tracers")
    with pytest.raises(tendril.Error, match="no kernel 'tracers'; it has tracer, step"):
        physics["tracers"]


@pytest.mark.parametrize(
    "text, settings, message",
    [
        (
            "local q = center 'q'\nkernel 'k' { out = grad(q) }",
            {},
            r"script.lua:2: error: grad reads beyond(.|\n)*fix:",
        ),
        ("local function f() return f() + 1 end\nf()", {}, "script.lua:1: error"),
        ("\0", {}, "not a text file"),
        (SCALE, {"factr": 3}, "did you mean 'factor'"),
        (SCALE, {"precision": "f16"}, "precision cannot be 'f16'"),
        (SCALE, {"factor": "\0"}, "null byte"),
    ],
)
def test_a_fault_of_the_script_is_raised_by_load(text, settings, message):
    with pytest.raises(tendril.Error, match=message):
        tendril.loads(text, **settings)


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(tendril.Error, match="none.lua.*No such file"):
        tendril.load(tmp_path / "none.lua")


def test_warnings_and_printing(capsys):
    with pytest.warns(tendril.ScriptWarning, match="script.lua:1: warning"):
        tendril.loads("defaults({}, {}); kernel 'k' { out = center 'q' }")
    source = tendril.loads("print('hello')\n" + SCALE, reproducible=True, layout=("x", "z", "y")).scale.source
    assert capsys.readouterr().err == "hello\n" and '"xzy"' in source and "reproducible" in source


def test_debug_gives_the_line_of_a_nan_and_writes_nothing():
    out = np.zeros_like(Q)
    with pytest.raises(tendril.Error, match="script.lua:2"):
        tendril.loads("local q = center 'q'\nkernel 'k' { out = sqrt(q - 1) }", debug=True).k(q=Q, out=out)
    assert not out.any()


def test_the_cache_is_that_of_tendril_run_and_heals(tmp_path, compiler):
    path = tmp_path / "scale.lua"
    path.write_text(SCALE)
    assert np.array_equal(run("scale", {"q": Q}, "--set=factor=3", script=path, device="cpu")["out"], 3 * Q)
    compiler.write_text("exit 1")
    for _ in range(2):
        assert np.array_equal(tendril.load(path, factor=3).scale(q=Q)["out"], 3 * Q)
    with pytest.raises(tendril.Error, match="failed on the generated code"):
        tendril.load(path, factor=4).scale(q=Q)
    compiler.write_text("")
    (module,) = (tmp_path / "cache").glob("*.so")
    module.unlink()
    module.write_text("damaged")
    tendril.load(path, factor=3).scale.compile()
    assert module.stat().st_size > 1000


def test_a_script_stays_as_it_was_loaded_even_without_a_cache(tmp_path, compiler, monkeypatch):
    monkeypatch.setenv("TENDRIL_CACHE", str(compiler / "nowhere"))
    path, module = tmp_path / "scale.lua", tmp_path / "modules/factor.lua"
    module.parent.mkdir()
    module.write_text("return 5")
    path.write_text("kernel 'scale' { out = require 'factor' * center 'q' }")
    first, second = (tendril.load(path, module.parent) for _ in range(2))
    path.unlink()
    assert np.array_equal(first.scale(q=Q)["out"], 5 * Q)
    module.write_text("return 6")
    with pytest.raises(tendril.Error, match="has changed; load the script again"):
        second.scale(q=Q)
    with pytest.raises(tendril.Error, match="has changed; load the script again"):
        pickle.loads(pickle.dumps(first))


def test_an_edited_script_is_another_and_a_pickle_is_loaded_once(tmp_path, compiler):
    path, kernels = tmp_path / "scale.lua", []
    for factor in (2, 3):
        path.write_text(f"kernel 'scale' {{ out = {factor} * center 'q' }}")
        os.utime(path, (0, 0))
        kernels.append(pickle.dumps(tendril.load(path).scale))
    assert [pickle.loads(kernel)(q=Q)["out"][0, 1] for kernel in kernels] == [2, 3]
    assert pickle.loads(kernels[0]) is pickle.loads(kernels[0])


def test_a_long_compile_says_so_and_ctrl_c_stops_it(tmp_path, compiler):
    compiler.write_text(f'echo $$ >"{tmp_path}/pid"; exec sleep 100')
    code = f"import signal, tendril; signal.signal(2, signal.default_int_handler); tendril.loads({SCALE!r}).scale.compile()"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as process:
        assert any("tendril: compiling 'scale' for the CPU" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert not os.listdir(tmp_path / "cache")
    assert not [path for path in tmp_path.glob("pid") if os.path.exists(f"/proc/{path.read_text().strip()}")]


def test_the_handler_for_xla_is_compiled_once_for_each_header(tmp_path, compiler, monkeypatch):
    """Three processes start together, and a fourth finds what they built."""
    jaxlib = importlib.util.find_spec("jaxlib") or pytest.skip("there is no JAX")
    header = tmp_path / "include/xla/ffi/api/c_api.h"
    header.parent.mkdir(parents=True)
    shutil.copy(Path(jaxlib.origin).parent / header.relative_to(tmp_path), header)
    compiler.write_text(f'echo >>"{tmp_path}/runs"')
    code = f"import tendril._generator as g; g.build_handlers('{tmp_path}/include').td_xla_cpu"

    def compiler_runs(processes=1):
        (tmp_path / "runs").write_text("")
        started = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(processes)]
        assert [process.wait() for process in started] == [0] * processes
        return (tmp_path / "runs").read_text().count("\n")

    assert compiler_runs(3) > 0 and compiler_runs() == 0
    (handler,) = (tmp_path / "cache").iterdir()
    handler.write_text("damaged")
    assert compiler_runs() == 1
    header.write_text(header.read_text() + "// another release\n")
    assert compiler_runs() == 1
    monkeypatch.setenv("TENDRIL_CACHE", str(compiler / "nowhere"))
    assert compiler_runs() == 1


def test_only_numpy_is_imported():
    code = "import sys, tendril; print(*{'cupy', 'jax', 'torch', 'xarray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
