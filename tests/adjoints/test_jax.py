"""Usage: test_jax.py TENDRIL DEVICE [TEST]...

Tangents and adjoints beside those that JAX derives from the benchmarks' formulas, at every point.
"""

import importlib.util
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

if sys.version_info < (3, 11) or not importlib.util.find_spec("jax"):
    print("skipped: it needs Python 3.11 and JAX")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
TENDRIL, DEVICE = Path(sys.argv.pop(1)).resolve(), sys.argv.pop(1)
sys.path.insert(0, str(ROOT / "benchmarks"))
if DEVICE == "cuda" and subprocess.call("nvidia-smi --list-gpus >/dev/null 2>&1", shell=True):
    print("skipped: there is no GPU")
    sys.exit(77)

import jax
import numpy as np
from harness.peers.adjoints import Derived
from harness.peers.problem import Field, Numbers, Problem, Size, face_heights
from harness.peers.with_jax import LIBRARY
from harness.peers.workloads import DERIVED

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)
jax.config.update("jax_platforms", "cpu")


def in_file(problem: Problem, of: Field, array: Numbers) -> Numbers:
    lacking = tuple(axis for axis, letter in enumerate(of.location) if letter == "-")
    return np.squeeze(problem.in_xyz_order(np.asarray(array)), lacking)


def run(derived: Derived, problem: Problem, end: str, inputs: dict[str, Numbers]) -> dict[str, Numbers]:
    with tempfile.TemporaryDirectory() as folder:
        for name, array in (inputs | {"z_f": face_heights(problem.size[2])}).items():
            np.save(f"{folder}/{name}.npy", array)
        command = [TENDRIL, "run", ROOT / f"benchmarks/adjoints/{derived.value.name}.lua", "--device", DEVICE]
        command += ["--kernel", derived.value.kernel + end, "--in", folder, "--out", f"{folder}/out"]
        for name, value in derived.value.scalars.items():
            command += ["--scalar", f"{name}={value}"]
        subprocess.run(command, check=True)
        return {path.stem: np.load(path) for path in Path(folder, "out").glob("*.npy")}


class Agreement(unittest.TestCase):
    def assert_close(self, found: dict[str, Numbers], expected: dict[str, Numbers]) -> None:
        self.assertCountEqual(found, expected)
        for name, array in expected.items():
            self.assertEqual(found[name].shape, array.shape, name)
            self.assertLess(np.abs(found[name] - array).max() / np.abs(array).max(), 1e-11, name)

    def compare(self, name: str, form_name: str, size: Size) -> None:
        derived = next(derived for derived in DERIVED if derived.value.name == name)
        value, random = derived.value, np.random.default_rng(0)
        form = next(form for form in value.forms if form.name == form_name)
        problem, chosen = Problem(value, form, size, "f64"), {of.name: of for of in value.inputs}
        inputs = [tile[np.ix_(*along)] for tile, along in map(problem.tile, value.inputs)]
        assert form.function
        function, x = derived.restricted(form.function, LIBRARY, (*inputs, *value.scalars.values()))
        dx = tuple(array * random.uniform(-1, 1, array.shape) for array in x)
        y_bar = tuple(random.uniform(-1, 1, problem.shape(of)) for of in value.outputs)
        dy, x_bar = jax.jit(lambda *x: (jax.jvp(function, x, dx)[1], jax.vjp(function, *x)[1](y_bar)))(*x)

        def of_inputs(end: str, arrays: tuple[Numbers, ...]) -> dict[str, Numbers]:
            return {by + end: in_file(problem, chosen[by], array) for by, array in zip(derived.by, arrays)}

        def of_outputs(end: str, arrays: tuple[Numbers, ...]) -> dict[str, Numbers]:
            return {derived.stem_of(of) + end: in_file(problem, of, array) for of, array in zip(value.outputs, arrays)}

        state = {of.name: in_file(problem, of, array) for of, array in zip(value.inputs, inputs)}
        self.assert_close(run(derived, problem, "_tl", state | of_inputs("_tl", dx)), of_outputs("_tl", dy))
        self.assert_close(run(derived, problem, "_ad", state | of_outputs("_ad", y_bar)), of_inputs("_ad", x_bar))

    def test_tracer(self) -> None:
        self.compare("tracer", "staged", (20, 2, 9))

    def test_weno(self) -> None:
        self.compare("weno", "rolled", (8, 7, 9))

    def test_implicit_solve(self) -> None:
        self.compare("implicit", "primitive", (20, 2, 9))

    def test_kessler(self) -> None:
        self.compare("kessler", "unrolled", (64, 1, 30))


if __name__ == "__main__":
    unittest.main()
