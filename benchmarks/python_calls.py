"""Usage: python_calls.py cpu|cuda numpy|cupy|torch|jax

Times a cached call of the README's tendency from Python, on so few points that the kernel takes next to nothing. Then it
times another process, from just after its library is imported to the result of its first call.
"""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

SCRIPT = Path(__file__).resolve().parents[1] / "examples/tracer.lua"
SHAPES = {"q": (2, 2, 8), "rho": (2, 2, 8), "w": (2, 2, 9), "K": (2, 2, 9), "evap": (2, 2)}
CALLS, BATCHES = 100, 100


def sender(device: str, name: str) -> Callable[[Any], Any]:
    library = import_module(name)
    if name == "jax":
        library.config.update("jax_enable_x64", True)
        library.config.update("jax_platforms", device)
    return lambda array: (
        library.tensor(array, device=device) if name == "torch" else getattr(library, "numpy", library).array(array)
    )


def microseconds(call: Callable[[], Any]) -> float:
    """Of the best batch, which ends when the device has finished."""

    def batch() -> None:
        for _ in range(CALLS - 1):
            call()
        call()["dq"].tolist()

    return min(timeit.repeat(batch, number=1, repeat=BATCHES)) / CALLS * 1e6


def main(device: str, name: str, *is_second: str) -> None:
    send, z_f = sender(device, name), np.arange(9.0)
    fields = {field: send(np.ones(shape)) for field, shape in SHAPES.items()}
    began = time.perf_counter()
    import tendril

    tracer = tendril.load(SCRIPT).tracer
    dq = tracer(**fields, z_f=z_f)["dq"]
    if is_second:
        print(f"{name} on {device}, a second process: {time.perf_counter() - began:.3f} s")
        return
    sent = send(z_f)
    calls = {
        "a new output": lambda: tracer(**fields, z_f=z_f),
        "z_f of the library": lambda: tracer(**fields, z_f=sent),
    }
    if name == "jax":
        compiled = import_module("jax").jit(lambda fields: tracer(**fields, z_f=z_f))
        calls["jax.jit"] = lambda: compiled(fields)
    else:
        calls["a given output"] = lambda: tracer(**fields, z_f=z_f, dq=dq)
    for title, call in calls.items():
        print(f"{name} on {device}, with {title}: {microseconds(call):.1f} µs", flush=True)
    subprocess.run([sys.executable, __file__, device, name, "second"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
