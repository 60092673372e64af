"""Usage: python_calls.py cpu|cuda numpy|cupy|torch|jax [calls|second|profile]

Times cached calls from Python, on so few points that the kernels take next to nothing. Most are of the README's tendency.
Then it times another process, from just after its library has started to the result of its first call. A third word
asks for only the calls, only that time, or a profile of each call.
"""

import itertools
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

TRACER = Path(__file__).resolve().parents[1] / "examples/tracer.lua"
SHAPES = {"q": (2, 2, 8), "rho": (2, 2, 8), "w": (2, 2, 9), "K": (2, 2, 9), "evap": (2, 2)}
RAIN = """
local q, rho = center "q", center "rho"
local rain = scalar "dt" * max(q - scalar "limit", 0)
kernel "rain" { left = q - rain, rain = rain, mass = rho * rain }
"""
CALLS, BATCHES = 100, 40

Call = Callable[[], Any]


class Library:
    def __init__(self, device: str, name: str) -> None:
        self.device, self.name, self.module = device, name, import_module(name)
        if name == "jax":
            self.module.config.update("jax_enable_x64", True)
            self.module.config.update("jax_platforms", device)

    def send(self, array: Any) -> Any:
        if self.name == "torch":
            return self.module.tensor(array, device=self.device)
        return getattr(self.module, "numpy", self.module).array(array)

    def wait(self, results: Any) -> None:
        if self.name == "jax":
            self.module.block_until_ready(results)
        elif self.device == "cuda":
            (self.module.cuda if self.name == "torch" else self.module.cuda.Device()).synchronize()

    def microseconds(self, call: Call) -> float:
        """Of the best batch, which ends when the device has finished."""

        def batch() -> None:
            for _ in range(CALLS - 1):
                call()
            self.wait(call())

        return min(timeit.repeat(batch, number=1, repeat=BATCHES)) / CALLS * 1e6


def calls_of(library: Library, tracer: Any, fields: dict[str, Any], z_f: Any) -> dict[str, Call]:
    rain, again = (import_module("tendril").loads(RAIN).rain for _ in range(2))
    steps = itertools.cycle([0.5, 0.25])
    q, rho, sent, dq = fields["q"], fields["rho"], library.send(z_f), fields["q"] * 0
    calls: dict[str, Call] = {
        "a new output": lambda: tracer(**fields, z_f=z_f),
        "z_f of the library": lambda: tracer(**fields, z_f=sent),
        "two scalars and three outputs": lambda: rain(q=q, rho=rho, dt=0.5, limit=0),
        "the same, with a scalar that changes": lambda: again(q=q, rho=rho, dt=next(steps), limit=0),
    }
    if library.name != "jax":
        return calls | {"a given output": lambda: tracer(**fields, z_f=z_f, dq=dq)}
    jit, arrays = library.module.jit, list(fields.values())
    compiled = jit(lambda *arrays: tracer(**dict(zip(fields, arrays)), z_f=z_f))
    trivial = jit(lambda q, rho, *_: {"dq": q + rho}, keep_unused=True)
    three = jit(lambda q, rho: {"left": q - rho, "rain": q + rho, "mass": q * rho})
    with_scalar = jit(lambda q, rho, dt: {"left": q - rho, "rain": q + dt, "mass": q * rho})
    return calls | {
        "the whole of a jax.jit": lambda: compiled(*arrays),
        "no tendril: a trivial jax.jit with the same arguments and result": lambda: trivial(*arrays),
        "no tendril: one with three outputs": lambda: three(q, rho),
        "no tendril: the same, with a scalar that changes": lambda: with_scalar(q, rho, next(steps)),
    }


def profile(call: Call) -> None:
    profiler = import_module("cProfile").Profile()
    profiler.runcall(timeit.timeit, call, number=1000)
    import_module("pstats").Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(8)


def main(device: str, name: str, part: str = "") -> None:
    library, z_f = Library(device, name), np.arange(9.0)
    fields = {field: library.send(np.ones(shape)) for field, shape in SHAPES.items()}
    library.wait(fields)
    began = time.perf_counter()
    tracer = import_module("tendril").load(TRACER).tracer
    library.wait(tracer(**fields, z_f=z_f))
    if part == "second":
        print(f"{name} on {device}, a second process: {time.perf_counter() - began:.3f} s")
        return
    for title, call in calls_of(library, tracer, fields, z_f).items():
        print(f"{name} on {device}, {title}: {library.microseconds(call):.1f} µs", flush=True)
        if part == "profile":
            profile(call)
    if not part:
        subprocess.run([sys.executable, __file__, device, name, "second"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
