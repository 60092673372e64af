"""jax.jit, with static shapes."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .formulas.library import Array, Arrays, Library
from .peer import Peer
from .problem import Indices, Numbers


def pad(array: Array, axis: int, before: int, after: int) -> Array:
    return jnp.pad(array, [(before, after) if n == axis else (0, 0) for n in range(array.ndim)])


def indices(array: Array, axis: int) -> Array:
    return jax.lax.broadcasted_iota(np.int32, [n if a == axis else 1 for a, n in enumerate(array.shape)], axis)


def while_loop(condition: Callable[..., Array], body: Callable[..., Arrays], state: Arrays) -> Arrays:
    return tuple(jax.lax.while_loop(lambda state: condition(*state), lambda state: body(*state), state))


LIBRARY = Library(jnp, pad, indices, while_loop, jax.vjp)
UNTUNED = {"xla_gpu_autotune_level": 0}


def take_each(pairs: list[tuple[Array, Indices]]) -> list[Array]:
    taken = []
    for array, along in pairs:
        for axis in range(3):
            array = jnp.take(array, along[axis], axis, mode="clip")
        taken.append(array)
    return taken


class Jax(Peer):
    def start(self) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_enable_compilation_cache", False)
        jax.config.update("jax_platforms", self.setting.device)
        jax.device_put(np.zeros(1)).block_until_ready()

    def compile(self) -> None:
        problem, function = self.problem, self.problem.form.function
        assert function
        shapes = [jax.ShapeDtypeStruct(problem.shape(of), problem.dtype) for of in problem.workload.inputs]
        scalars = problem.workload.scalars.values()
        lowered = jax.jit(lambda *inputs: function(LIBRARY, *inputs, *scalars)).lower(*shapes)
        self.program = lowered.compile(UNTUNED if problem.form.compiles_slowly else None)

    def prepare(self) -> None:
        shapes = [jax.ShapeDtypeStruct(output.shape, output.dtype) for output in self.program.out_info]
        self.sampled = [self.problem.sampled(of, at.shape) for of, at in zip(self.problem.workload.outputs, shapes)]
        self.spread = jax.jit(take_each).lower(self.tiles).compile(UNTUNED)
        self.sample = jax.jit(take_each).lower(list(zip(shapes, self.sampled))).compile(UNTUNED)

    def load(self) -> None:
        self.inputs = self.outputs = self.spread(self.tiles)

    def call(self) -> None:
        self.outputs = self.program(*self.inputs)

    def wait(self) -> None:
        jax.block_until_ready(self.outputs)

    def peak_bytes(self) -> int | None:
        plan: Any = self.program.memory_analysis()
        return plan and int(plan.argument_size_in_bytes + plan.output_size_in_bytes + plan.temp_size_in_bytes)

    def samples(self) -> list[Numbers]:
        return [np.asarray(sample) for sample in self.sample(list(zip(self.outputs, self.sampled)))]
