"""Calls a kernel at once, on arrays that exist. What depends only on their shapes, strides and types is decided once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._arrangement import UNWRITTEN, Arrangement, Shaped
from ._errors import warn_if_large
from ._generator import Variant
from ._interface import Argument, Keywords
from ._libraries import NUMPY, Library, as_heights, as_number
from ._native import Binding, call, signature

if TYPE_CHECKING:
    from ._kernel import Kernel

MOST_PLANS = 256
NOT_EXPORTED = (BufferError, RuntimeError, TypeError, ValueError)


@dataclass(frozen=True)
class Dense:
    """An array that each call makes: a new output, or the copy of an input."""

    place: int  # among the kernel's fields
    name: str
    dtype: str
    allocate: Callable[[], Any]
    reason: str = ""  # for a copy
    fill: float | None = None


@dataclass(frozen=True)
class Plan:
    arrangement: Arrangement
    variant: Variant
    binding: Binding
    gpu: int
    new: list[Dense]
    copies: list[Dense]
    copies_heights: bool


def can_read(heights: Shaped, gpu: int) -> bool:
    """Whether td_read_numbers can, in a call on that GPU."""
    is_dense = list(heights.strides) == [1] and not heights.flaw
    return is_dense and heights.dtype in ("float32", "float64") and heights.gpu in (-1, gpu)


class DirectCall:
    """Serves the calls that have the same keywords, with values of the same Python types."""

    def __init__(self, kernel: Kernel, library: Library, keywords: Keywords, arguments: Mapping[str, Any]) -> None:
        self.kernel, self.library, self.keywords = kernel, library, keywords
        self.fields = kernel._interface.fields()
        self.names = [field.name for field in keywords.fields]
        self.foreign = [(n, f) for n, f in enumerate(keywords.fields) if type(arguments[f.name]) not in library.types]
        own = [
            name for name in keywords.values() if library is not NUMPY and isinstance(arguments[name], library.types)
        ]
        self.of_heights = library if keywords.heights in own else NUMPY
        self.placing = [] if self.names else own  # if no field says which device the call runs on, these do
        self.numbers = [name for name in keywords.numbers if name]
        self.has_only_floats = all(isinstance(arguments[name], float) for name in self.numbers)
        self.pack = struct.Struct("".join("d" if name else "8x" for name in keywords.numbers)).pack
        self.outputs = [(n, field.name) for n, field in enumerate(self.fields) if field.is_written]
        self.plans: dict[Hashable, Plan] = {}

    def __call__(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        library, keywords = self.library, self.keywords
        arrays = [arguments[name] for name in self.names]
        for n, field in self.foreign:
            arrays[n] = library.adopt(field.name, arrays[n], field.is_written)
        heights = []
        if name := keywords.heights:
            heights = [as_heights(name, arguments[name]) if self.of_heights is NUMPY else arguments[name]]
        try:
            capsules = library.export(arrays) + self.of_heights.export(heights)
            key: Hashable = signature(capsules)
        except NOT_EXPORTED:
            capsules, key = [], self.key_of_odd(arrays, heights)
        if keywords.sizes or self.placing:
            key = key, repr([arguments[name] for name in keywords.sizes]), self.gpu_without_fields(arguments)
        plan = self.plans.get(key) or self.make_plan(key, arrays, heights, arguments)
        made = []
        for new in plan.new:
            made.append(array := new.allocate())
            arrays.insert(new.place, array)
            if new.fill is not None:
                library.assign(array, new.fill)
        if plan.copies or plan.copies_heights or not capsules:
            for copy in plan.copies:
                arrays[copy.place] = self.convert(copy, arrays[copy.place])
            capsules = library.export(arrays) + self.export_heights(plan, heights)
        elif made:
            for new, capsule in zip(plan.new, library.export(made)):
                capsules.insert(new.place, capsule)
        if self.has_only_floats:
            numbers = self.pack(*map(arguments.__getitem__, self.numbers))
        else:
            numbers = self.pack(*[as_number(name, arguments[name]) for name in self.numbers])
        gpu = plan.gpu
        if status := call(plan.binding.address, capsules, numbers, gpu, None if gpu < 0 else library.stream(gpu)):
            raise plan.arrangement.failure(status)
        self.kernel._latest = plan.variant
        return {name: arguments.get(name, arrays[n]) for n, name in self.outputs}

    def key_of_odd(self, arrays: list[Any], heights: list[Any]) -> Hashable:
        """Of a call with an array that DLPack cannot describe."""

        def key(library: Library, name: str, array: Any) -> Hashable:
            try:
                return bytes(signature(library.export([array])))
            except NOT_EXPORTED:
                return repr(library.describe(name, array))

        fields = (key(self.library, name, array) for name, array in zip(self.names, arrays))
        return *fields, *(key(self.of_heights, self.keywords.heights, array) for array in heights)

    def gpu_without_fields(self, arguments: Mapping[str, Any]) -> int:
        return max((self.library.describe(name, arguments[name]).gpu for name in self.placing), default=-1)

    def export_heights(self, plan: Plan, heights: list[Any]) -> list[object]:
        if not plan.copies_heights:
            return self.of_heights.export(heights)
        return NUMPY.export([as_heights(self.keywords.heights, self.of_heights.on_host(heights[0])).copy()])

    def convert(self, dense: Dense, array: Any) -> Any:
        copy = dense.allocate()
        self.library.assign(copy, array if copy.ndim else array.reshape(()))
        if "int" in dense.dtype and not self.library.are_equal(copy, array):
            raise self.kernel._interface.fault(f"'{dense.name}' must hold whole numbers that fit in {dense.dtype}")
        warn_if_large(dense.name, copy.nbytes, dense.reason)
        return copy

    def make_plan(self, key: Hashable, arrays: list[Any], heights: list[Any], arguments: Mapping[str, Any]) -> Plan:
        kernel, interface, name = self.kernel, self.kernel._interface, self.keywords.heights
        given = {name: self.library.describe(name, array) for name, array in zip(self.names, arrays)}
        levels = self.of_heights.describe(name, heights[0]) if name else None
        sizes = {name: arguments[name] for name in self.keywords.sizes}
        arrangement = Arrangement(interface, given, sizes, (name, levels.shape) if levels else None)
        gpu = next((array.gpu for array in given.values() if array.gpu >= 0), self.gpu_without_fields(arguments))
        new, copies = [], []

        def dense(place: int, field: Argument, shape: tuple[int, ...], **more: Any) -> Dense:
            order, dtype = arrangement.order_of(field), arrangement.type_of(field)
            return Dense(place, field.name, dtype, self.library.allocator(shape, order, dtype, gpu), **more)

        for place, field in enumerate(self.fields):
            if (array := given.get(field.name)) is None:
                fill = UNWRITTEN[arrangement.type_of(field)] if arrangement.is_partly_written(field) else None
                new.append(dense(place, field, arrangement.shape_of(field), fill=fill))
            elif array.gpu != gpu and (array.gpu >= 0 or field.is_written):
                where = "the host" if array.gpu < 0 else f"GPU {array.gpu}"
                raise interface.fault(f"'{field.name}' is on {where}, but other arrays are on GPU {gpu}")
            elif reason := arrangement.misfit(field, array) if array.gpu == gpu else "it is not on the GPU":
                shape = tuple(array.shape) if field.axes(arrangement.left_out) else ()
                copies.append(dense(place, field, shape, reason=reason))
        variant = Variant(self.library.architecture(gpu) if gpu >= 0 else "", arrangement.settings())
        if len(self.plans) >= MOST_PLANS:
            self.plans.clear()
        binding, copies_heights = kernel._bind(variant, arrangement, name), bool(levels and not can_read(levels, gpu))
        plan = self.plans[key] = Plan(arrangement, variant, binding, gpu, new, copies, copies_heights)
        return plan
