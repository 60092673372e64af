"""Usage: test_memory.py TENDRIL MEGABYTES FORMAT...

tendril run on the CPU may use twice the memory of its inputs, beside its outputs. This measures the peak for inputs of
that size in each format (npy, netcdf or deflated), checks the values, and prints what it found.
"""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import netCDF4
    import numpy as np
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

SCRIPT = """
local q = field("q", "ccc", { dims = { option("tracers", false) and dimension "n" or nil } })
local step = interior(diff(x.shift(y.shift(q, 1), 1)))
kernel "k" { step = step, total = column_sum(q), change = domain_sum(step) }
"""
NY, NZ, TRACERS = 250, 40, 3

# A child's peak starts at that of its parent, so a small program starts tendril.
MEASURE = "import os, sys; r = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); print(r[1], r[2][2])"


def save(form: str, q: np.ndarray) -> str:
    if form == "npy":
        np.save("q.npy", q)
        return "--in . --out out"
    with netCDF4.Dataset("in.nc", "w") as file:
        names = ("time", *("x", "y", "z", "n")[: q.ndim][::-1])
        for name, size in zip(names, (None, *q.T.shape), strict=True):
            file.createDimension(name, size)
        file.createVariable("q", q.dtype, names, zlib=form == "deflated", complevel=1)[0] = q.T
    return "--in in.nc --out out.nc"


def load(form: str, name: str) -> np.ndarray:
    if form == "npy":
        return np.asarray(np.load(f"out/{name}.npy"))
    with netCDF4.Dataset("out.nc") as file:
        file.set_auto_mask(False)
        return np.asarray(file[name][0].T)


def peak_of(tendril: str, flags: str) -> int:
    command = [sys.executable, "-S", "-c", MEASURE, tendril, "run", "k.lua", "--device", "cpu", *flags.split()]
    status, kilobytes = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    assert int(status) == 0
    return 1024 * int(kilobytes)


def measure(tendril: str, size: float, form: str, stored: str, precision: str, *dims: int) -> float:
    option = f"--set precision={precision} --set tracers={str(bool(dims)).lower()}"
    peak_of(
        tendril, f"{save(form, np.ones((2, 2, 2, *dims), stored))} {option}"
    )  # the compiler's memory is not tendril's
    shape = (round(size / NY / NZ / np.dtype(stored).itemsize / math.prod(dims)) | 1, NY, NZ, *dims)
    q = np.random.default_rng(0).integers(0, 100, shape, "u1").astype(stored)
    peak = peak_of(tendril, f"{save(form, q)} {option}")
    step, total = load(form, "step"), load(form, "total")
    assert np.array_equal(step[:-1, :-1, 1:-1], np.diff(q[1:, 1:], axis=2)) and np.isnan(step[:, :, [0, -1]]).all()
    assert np.array_equal(total, q.sum(2))
    assert np.array_equal(load(form, "change"), np.nansum(step, (0, 1, 2), "f8").astype(step.dtype))
    ratio = (peak - step.nbytes - total.nbytes) / q.nbytes
    what = f"{form}, {q.nbytes / 1e6:.0f} MB of {stored} in {q.ndim} axes, {precision} kernel"
    print(f"{what}: peak {peak / 1e6:.0f} MB, ratio {ratio:.2f}")
    return float(ratio)


def main(tendril: str, megabytes: str, *forms: str) -> int:
    tendril = os.path.abspath(tendril)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("k.lua").write_text(SCRIPT)
        size, kinds = 1e6 * float(megabytes), (("f4", "f32"), ("f8", "f64"), ("f4", "f64"))
        ratios = [measure(tendril, size, form, *kind) for form in forms for kind in kinds]
        return max(ratios + [measure(tendril, size, form, "f4", "f64", TRACERS) for form in forms]) > 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
