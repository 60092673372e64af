"""Runs a script on NumPy's arrays. The command line of a test is: TENDRIL DEVICE [TEST]..."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    import scipy  # noqa: F401 - the tests import its parts
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

TENDRIL, DEVICE = os.path.abspath(sys.argv.pop(1)), sys.argv.pop(1)
if DEVICE == "cuda" and subprocess.call("nvidia-smi --list-gpus >/dev/null 2>&1", shell=True):
    print("skipped: there is no GPU")
    sys.exit(77)
if DEVICE == "emulate" and not shutil.which(os.environ.get("CXX", "c++").split()[0]):
    print("skipped: there is no C++ compiler")
    sys.exit(77)

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
# Options that each change how a kernel is made. Compiling is slow, so only the reference also takes them one at a time.
OPTIONS = {"reproducible": "true", "debug": "true", "precision": "f32", "levels": "top_down", "layout": "xyz"}
VARIANTS = [{}, OPTIONS] + [dict([item]) for item in [*OPTIONS.items(), ("division", "fast")] if DEVICE == "reference"]


class Refused(Exception):
    """Holds what tendril said."""


def run(script, inputs, *flags, device=DEVICE, **settings):
    """Gives the outputs by name. A Python number is a scalar."""
    with tempfile.TemporaryDirectory() as folder:
        command = [TENDRIL, "run", HERE / script, "--device", device, "--in", folder, "--out", f"{folder}/out", *flags]
        for name, value in inputs.items():
            if isinstance(value, (int, float)):
                command += ["--scalar", f"{name}={value!r}"]
            else:
                np.save(f"{folder}/{name}.npy", value)
        for name, value in settings.items():
            command += ["--set", f"{name}={value}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Refused(done.stderr)
        return {path.stem: np.load(path).astype(float) for path in Path(folder, "out").glob("*.npy")}


def run_columns(script, inputs, variant, *flags):
    """The third axis of each array, unless it is called flat_NAME, has levels. Here they go from the bottom up."""

    def turned(arrays):
        if variant.get("levels") != "top_down":
            return arrays
        return {name: a[:, :, ::-1] if np.ndim(a) > 2 and "flat_" not in name else a for name, a in arrays.items()}

    return turned(run(script, turned(inputs), *flags, **variant))


def epsilon_of(variant):
    return float(np.finfo(np.float32 if variant.get("precision") == "f32" else float).eps)


def rounded(array):
    """Numbers that both precisions hold."""
    return np.asarray(array, np.float32).astype(float)
