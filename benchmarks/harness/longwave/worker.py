"""Usage: python -m harness.longwave.worker FORM DEVICE DTYPE COLUMNS LEVELS POINTS

One form of one peer. It prints a line when it is ready, and waits for the name of a folder of inputs. It then has the
device alone, and ends with a line of JSON.
"""

import copy
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..peers.worker import time_back_to_back
from .formulas import FIELDS, OUTPUTS, SURFACES, TABLES, Arrays, Formulas, error_of, layer_by_layer, load

# Gives the outputs, the time of each batch, and the most bytes that were in use beside the arguments.
Measure = Callable[[Arrays], tuple[Arrays, list[float], int]]


def with_jax(device: str, has_optics_first: bool) -> tuple[str, Measure]:
    """XLA tunes as it compiles, so it does that in its own turn."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", device)
    jax.device_put(np.zeros(1)).block_until_ready()
    formulas = Formulas(jnp, lambda array: array.astype(np.int32))

    def longwave(given: Arrays) -> Arrays:
        layers, ground = formulas.begin(given)
        if has_optics_first:
            _, added = jax.lax.scan(formulas.rise, ground, formulas.optics(given, layers))
        else:
            _, added = jax.lax.scan(
                lambda below, one: formulas.rise(below, formulas.optics(given, one)), ground, layers
            )
        _, sums = jax.lax.scan(formulas.descend, jnp.zeros_like(ground[0]), added, reverse=True)
        return formulas.finish(given, ground, *sums)

    def measure(arrays: Arrays) -> tuple[Arrays, list[float], int]:
        given, outputs = jax.device_put(arrays), dict[str, Any]()
        program = jax.jit(longwave).lower(given).compile()

        def call() -> None:
            outputs.update(jax.block_until_ready(program(given)))  # or queued calls would each take their memory

        times = time_back_to_back(call, lambda: None)
        return jax.device_get(outputs), times, program.memory_analysis().temp_size_in_bytes

    return jax.__version__, measure


def with_torch(device: str, dtype: str, columns: int, levels: int, points: int) -> tuple[str, Measure]:
    """Unrolled loops would take minutes to compile, and a level is enough work to hide its launch.

    Inductor tunes in the first call, so until its turn it only compiles, and the steps run as they are written.
    """
    import torch
    from torch._inductor.compile_fx import compile_fx

    torch.set_grad_enabled(False)
    has_turn = False

    def inductor(graph: Any, examples: list[Any]) -> Callable[..., Any]:
        compiled: Any = compile_fx(copy.deepcopy(graph), examples)
        return lambda *inputs: (compiled if has_turn else graph)(*inputs)

    formulas = Formulas(torch, lambda array: array.int())
    longwave = layer_by_layer(formulas, lambda f: torch.compile(f, fullgraph=True, dynamic=False, backend=inductor))
    shapes = {name: (*shape[::-1], points) for name, shape in TABLES.items()}
    shapes |= dict.fromkeys(SURFACES, (columns,)) | dict.fromkeys(FIELDS, (levels, columns))
    longwave({name: torch.ones(shape, dtype=getattr(torch, dtype), device=device) for name, shape in shapes.items()})
    torch.cuda.empty_cache()

    def measure(arrays: Arrays) -> tuple[Arrays, list[float], int]:
        nonlocal has_turn
        has_turn, on_gpu = True, device == "cuda"
        given = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        outputs = {name: array.cpu().numpy() for name, array in longwave(given).items()}
        torch.compiler.set_stance("fail_on_recompile")
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()

        def call() -> None:
            longwave(given)

        times = time_back_to_back(call, torch.cuda.synchronize if on_gpu else lambda: None)
        return outputs, times, torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated() if on_gpu else 0

    return torch.__version__, measure


def main() -> None:
    (form, device, dtype), (columns, levels, points) = sys.argv[1:4], map(int, sys.argv[4:])
    if form == "torch":
        version, measure = with_torch(device, dtype, columns, levels, points)
    else:
        version, measure = with_jax(device, form == "jax_optics_first")
    print("ready", flush=True)
    if line := sys.stdin.readline():
        folder = Path(line.removesuffix("\n"))
        outputs, times, extra = measure(load(folder, dtype, columns))
        error = error_of(outputs, load(folder, dtype, columns, OUTPUTS))
        print(json.dumps({"version": version, "ms": min(times), "bytes": extra, "error": error}))


if __name__ == "__main__":
    main()
