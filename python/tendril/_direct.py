"""Calls a kernel at once, on arrays that exist. What depends only on their shapes, strides and types is decided once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ._arrangement import UNWRITTEN, Arrangement
from ._errors import warn_if_large
from ._generator import Variant
from ._interface import Argument, Keywords
from ._libraries import Library, as_heights, as_number
from ._native import Binding, capsule_pointer, last_error, runtime

if TYPE_CHECKING:
    from ._kernel import Kernel

MOST_PLANS = 256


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
    variant: Variant
    binding: Binding
    gpu: int
    new: list[Dense]
    copies: list[Dense]


class DirectCall:
    """Serves the calls that have the same keywords, with values of the same Python types."""

    def __init__(self, kernel: Kernel, library: Library, keywords: Keywords, arguments: Mapping[str, Any]) -> None:
        self.kernel, self.library, self.keywords = kernel, library, keywords
        self.fields = kernel._interface.fields()
        self.names = [field.name for field in keywords.fields]
        # These say which device the call runs on. Without a field, the heights and the scalars do.
        self.placed = self.names or [name for name in keywords.values() if isinstance(arguments[name], library.types)]
        self.foreign = [(n, f) for n, f in enumerate(keywords.fields) if type(arguments[f.name]) not in library.types]
        self.numbers = [(n, name) for n, name in enumerate(keywords.numbers) if name]
        self.outputs = [(n, field.name) for n, field in enumerate(self.fields) if field.is_written]
        self.pack_tensors = struct.Struct(f"{len(self.fields)}P").pack
        self.pack_numbers = struct.Struct(f"{len(keywords.numbers)}d").pack
        self.plans: dict[Hashable, Plan] = {}

    def __call__(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        library, keywords = self.library, self.keywords
        arrays = list(map(arguments.__getitem__, self.names))
        for n, field in self.foreign:
            arrays[n] = library.adopt(field.name, arrays[n], field.is_written)
        numbers = [0.0] * len(keywords.numbers)
        for n, name in self.numbers:
            numbers[n] = value if type(value := arguments[name]) is float else as_number(name, value)
        heights = as_heights(name, library.on_host(arguments[name])) if (name := keywords.heights) else None
        heights_shape = () if heights is None else heights.shape
        sizes = {name: arguments[name] for name in keywords.sizes} if keywords.sizes else {}
        placed = arrays or [arguments[name] for name in self.placed]
        key = (*map(library.signature, placed), heights_shape, repr(sizes) if sizes else "")
        plan = self.plans.get(key) or self.make_plan(key, placed, sizes, heights_shape)
        for new in plan.new:
            arrays.insert(new.place, new.allocate())
            if new.fill is not None:
                library.assign(arrays[new.place], new.fill)
        for copy in plan.copies:
            arrays[copy.place] = self.convert(copy, arrays[copy.place])
        capsules = list(map(library.export, arrays))
        if runtime.td_call_bound(
            plan.binding.address,
            self.pack_tensors(*map(capsule_pointer, capsules, repeat(library.capsule_name))),
            library.tensor_offset,
            self.pack_numbers(*numbers),
            None if heights is None else heights.tobytes(),
            plan.gpu,
            None if plan.gpu < 0 else library.stream(plan.gpu),
        ):
            raise last_error()
        self.kernel._latest = plan.variant
        return {name: arguments.get(name, arrays[n]) for n, name in self.outputs}

    def convert(self, dense: Dense, array: Any) -> Any:
        copy = dense.allocate()
        self.library.assign(copy, array if copy.ndim else array.reshape(()))
        if "int" in dense.dtype and not self.library.are_equal(copy, array):
            raise self.kernel._interface.fault(f"'{dense.name}' must hold whole numbers that fit in {dense.dtype}")
        warn_if_large(dense.name, copy.nbytes, dense.reason)
        return copy

    def make_plan(self, key: Hashable, placed: list[Any], sizes: dict[str, Any], heights: tuple[int, ...]) -> Plan:
        kernel, interface, name = self.kernel, self.kernel._interface, self.keywords.heights
        described = {name: self.library.describe(name, array) for name, array in zip(self.placed, placed)}
        given = {name: described[name] for name in self.names}
        arrangement = Arrangement(interface, given, sizes, (name, heights) if name else None)
        gpu = next((array.gpu for array in described.values() if array.gpu >= 0), -1)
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
        plan = self.plans[key] = Plan(variant, kernel._bind(variant, arrangement, name), gpu, new, copies)
        return plan
