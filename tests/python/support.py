"""Inputs, and the answers of tendril run's reference interpreter."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tendril

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCRIPT = HERE / "physics.lua"
PROGRAM = Path(tendril.__file__).with_name("tendril")


def inputs_of(kernel, columns=(4, 3), nz=7):
    random = np.random.default_rng(len(kernel))

    def draw(*shape, low=1):
        return random.uniform(low, 2, (*columns, *shape))

    z_f = np.cumsum(random.uniform(1, 2, nz + 1))
    if kernel == "tracer":
        return {
            "q": draw(nz),
            "rho": draw(nz),
            "w": draw(nz + 1, low=-2),
            "K": draw(nz + 1),
            "evap": draw(),
            "z_f": z_f,
        }
    if kernel == "step":
        return {"q": draw(nz), "wet": draw(nz) > 1.5, "kind": np.int32(9 * draw()), "dt": 0.25, "z_f": z_f}
    if kernel == "decay":
        return {"c": draw(nz, 5), "rho": draw(nz), "rate": random.uniform(1, 2, 5)}
    return {"q": random.uniform(1, 2, (columns[0] + 3, columns[1], nz)), "rho": draw(nz), "dx": 2.0, "x0": 10.0}


def run(kernel, inputs, *flags, script=SCRIPT, device="reference"):
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "run", script, "--kernel", kernel, "--device", device, "--in", folder, *flags]
        for name, value in inputs.items():
            if type(value) is float:
                command += ["--scalar", f"{name}={value!r}"]
            else:
                np.save(f"{folder}/{name}.npy", value)
        subprocess.run([*command, "--out", f"{folder}/out"], check=True)
        return {path.stem: np.load(path) for path in Path(folder, "out").iterdir()}


def each(convert, inputs):
    """Converts the arrays that have axes."""
    return {name: convert(value) if np.ndim(value) else value for name, value in inputs.items()}


def assert_agree(found, expected, tolerance=1e-12):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert np.shape(found[name]) == array.shape
        scale = np.nanmax(np.abs(array), initial=0)
        np.testing.assert_allclose(found[name], array, rtol=0, atol=tolerance * scale, err_msg=name)
