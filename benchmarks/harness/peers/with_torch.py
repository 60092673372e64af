"""torch.compile, as one graph with static shapes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch._inductor.compile_fx import compile_fx

from .formulas.library import Array, Arrays, Library
from .peer import Peer
from .problem import Indices, Numbers


def pad(array: Array, axis: int, before: int, after: int) -> Array:
    return torch.nn.functional.pad(array, (0, 0) * (array.ndim - 1 - axis) + (before, after))


def indices(array: Array, axis: int) -> Array:
    shape = [n if a == axis else 1 for a, n in enumerate(array.shape)]
    return torch.arange(array.shape[axis], dtype=torch.int32, device=array.device).reshape(shape)


def while_loop(condition: Callable[..., Array], body: Callable[..., Arrays], state: Arrays) -> Arrays:
    return tuple(torch.while_loop(condition, body, state))


LIBRARY = Library(torch, pad, indices, while_loop, torch.func.vjp)


def take(array: Array, along: Indices) -> Array:
    for axis in range(3):
        array = array.index_select(axis, torch.from_numpy(along[axis]).to(array.device))
    return array


class Compiled(Exception):
    """Ends a call between compiling and running."""


class Torch(Peer):
    """torch.compile compiles within the first call. So that call is made on tensors with no storage, and cut short."""

    inputs: list[Array]

    def start(self) -> None:
        torch.set_grad_enabled(False)
        self.is_loaded = False
        dtype = getattr(torch, self.problem.dtype.name)
        self.inputs = []
        for of in self.problem.workload.inputs:
            self.inputs.append(torch.empty(self.problem.shape(of), dtype=dtype, device=self.setting.device))
            self.inputs[-1].untyped_storage().resize_(0)
            torch.cuda.empty_cache()

    def inductor(self, graph: Any, examples: list[Array]) -> Callable[..., Any]:
        compiled: Any = compile_fx(graph, examples)

        def run(*inputs: Array) -> Any:
            if not self.is_loaded:
                raise Compiled
            return compiled(*inputs)

        return run

    def compile(self) -> None:
        function, scalars = self.problem.form.function, tuple(self.problem.workload.scalars.values())
        assert function
        self.program = torch.compile(
            lambda *inputs: function(LIBRARY, *inputs, *scalars), fullgraph=True, dynamic=False, backend=self.inductor
        )
        with suppress(Compiled):
            self.call()

    def load(self) -> None:
        self.inputs = [take(torch.from_numpy(tile).to(self.setting.device), along) for tile, along in self.tiles]
        self.is_loaded = True
        torch.compiler.set_stance("fail_on_recompile")

    def call(self) -> None:
        self.outputs = self.program(*self.inputs)

    def wait(self) -> None:
        if self.setting.device == "cuda":
            torch.cuda.synchronize()

    def peak_bytes(self) -> int | None:
        if self.setting.device != "cuda":
            return None
        self.outputs = ()
        torch.cuda.reset_peak_memory_stats()
        self.call()
        return int(torch.cuda.max_memory_allocated())

    def samples(self) -> list[Numbers]:
        pairs = zip(self.problem.workload.outputs, self.outputs)
        return [take(array, self.problem.sampled(of, array.shape)).cpu().numpy() for of, array in pairs]
