"""JAX's arrays. A call is a primitive, which becomes a custom call of XLA to the handler in xla.c.

Its derivative is a second primitive, which is linear in the perturbations. That runs the tangent kernel, and its
transpose runs the adjoint.
"""

from __future__ import annotations

import ctypes
import functools
import math
import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import ad, batching, mlir, xla

from ._arrangement import ITEM_BYTES, UNWRITTEN, Arrangement, Shaped, dense_strides
from ._derivatives import Derivatives
from ._errors import warn_if_large
from ._generator import Variant, build_handlers
from ._interface import Argument, Keywords
from ._kernel import Kernel, library_of
from ._libraries import NUMPY, as_heights, as_number, as_plain_numpy
from ._native import Binding, check

PLATFORMS = {"cpu": "cpu", "cuda": "CUDA"}  # as lowering names them, and as the FFI does
INTEGERS = {"i32": "int32", "u8": "uint8"}
MOST_PROGRAMS = 256
NO_HEIGHTS = np.empty(0)

Program = tuple[Callable[..., Any], list[str]]  # a function of jax.jit, and the names of its operands

# XLA's programs hold their addresses, and do not say when they are done with them.
BINDINGS: dict[Hashable, Binding] = {}


@functools.cache
def handlers() -> ctypes.CDLL:
    return build_handlers(jax.ffi.include_dir())


@functools.cache
def target_on(platform: str) -> str:
    handler = jax.ffi.pycapsule(getattr(handlers(), f"td_xla_{platform}"))
    jax.ffi.register_ffi_target(f"tendril_{platform}", handler, platform=PLATFORMS[platform])
    return f"tendril_{platform}"


def is_traced(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


def varying_alike(operands: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
    """In jax.shard_map, a type says which axes of the mesh a value varies along. Also gives that part of the results'."""
    mesh = jax.sharding.get_abstract_mesh()
    if not mesh.manual_axes:
        return operands, {}
    own = [jax.typeof(operand).manual_axis_type.varying for operand in operands]
    every = frozenset().union(*own)
    operands = [jax.lax.pcast(operand, tuple(every - axes), to="varying") for operand, axes in zip(operands, own)]
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    return operands, {"sharding": sharding, "manual_axis_type": jax.typeof(operands[0]).manual_axis_type}


class Call:
    """All of a call but the values of its operands."""

    def __init__(
        self,
        kernel: Kernel,
        keywords: Keywords,
        operands: Mapping[str, Any],
        known: dict[str, Any],
        varying: dict[str, Any],
    ) -> None:
        self.kernel, self.keywords, self.names, self.known = kernel, keywords, list(operands), known
        interface = self.interface = kernel._interface
        arrays = {}
        for name in (field.name for field in keywords.fields):
            shape = operands[name].shape
            arrays[name] = Shaped(shape, dense_strides(shape, range(len(shape))), operands[name].dtype.name)
        heights = (name, (known | dict(operands))[name].shape) if (name := keywords.heights) else None
        sizes, has_f64 = {name: known[name] for name in keywords.sizes}, jax.config.jax_enable_x64
        self.arrangement = Arrangement(interface, arrays, sizes, heights, "f64" if has_f64 else "f32", any_strides=True)
        for field in interface.fields():
            self.check_type(field, arrays.get(field.name), has_f64)
        for name in (name for name in keywords.numbers if name in operands):
            if np.size(operands[name]) != 1 or jnp.iscomplexobj(operands[name]):
                raise interface.fault(f"'{name}' must be one real number, but is {jax.typeof(operands[name])}")
        if keywords.heights in operands and jnp.iscomplexobj(operands[keywords.heights]):
            raise interface.fault(f"'{keywords.heights}' must hold real numbers")
        self.shapes = {field.name: self.arrangement.shape_of(field) for field in interface.outputs()}
        self.shapes |= {name: tuple(array.shape) for name, array in arrays.items()}
        self.results = {
            field.name: jax.core.ShapedArray(
                self.shapes[field.name], np.dtype(self.arrangement.type_of(field)), **varying
            )
            for field in interface.outputs()
        }

    def __repr__(self) -> str:
        return self.kernel.name

    def check_type(self, field: Argument, array: Shaped | None, has_f64: bool) -> None:
        dtype = self.arrangement.type_of(field)
        if dtype == "float64" and not has_f64:
            raise self.interface.fault(f"'{field.name}' is f64, which needs jax.config.update('jax_enable_x64', True)")
        if array and not self.arrangement.has_type(field, array):
            warn_if_large(field.name, math.prod(array.shape) * ITEM_BYTES[dtype], f"the kernel takes {dtype}")

    def order_of(self, field: Argument) -> list[int]:
        """An empty array keeps XLA's own order, since XLA's compiler divides by zero if it transposes one."""
        shape, order = self.shapes[field.name], self.arrangement.order_of(field)
        return order if order and all(shape) else list(range(len(shape)))

    def strides_of(self, field: Argument) -> list[int]:
        return dense_strides(self.shapes[field.name], self.order_of(field))

    def constants(self) -> tuple[list[float], Any]:
        """The numbers and the heights. Those that are operands get values that pass the checks."""
        numbers = [self.known.get(name, 1.0) if name else 0.0 for name in self.keywords.numbers]
        name = self.keywords.heights
        rising = np.arange(self.arrangement.sizes["z"] + (name == "z_f") if name else 0, dtype=np.float64)
        return numbers, self.known.get(name, -rising if self.interface.is_top_down else rising)

    def check(self, binding: Binding) -> None:
        """By the runtime, on arrays that have no memory."""
        arrays = []
        for field in self.interface.fields():
            cell = np.zeros(1, self.arrangement.type_of(field))
            strides = [stride * cell.itemsize for stride in self.strides_of(field)]
            arrays.append(np.lib.stride_tricks.as_strided(cell, self.shapes[field.name], strides))
        numbers, heights = self.constants()
        capsules = NUMPY.export([*arrays, heights] if self.keywords.heights else arrays)
        if status := check(binding.address, capsules, np.array(numbers).tobytes()):
            raise self.arrangement.failure(status)

    def bind_on(self, platform: str) -> Binding:
        capability = jax.local_devices(backend="cuda")[0].compute_capability if platform == "cuda" else ""
        arrangement, heights = self.arrangement, self.keywords.heights
        variant = Variant(capability and f"sm_{capability.replace('.', '')}", arrangement.settings())
        key = (self.kernel._key, variant, *arrangement.cells(), arrangement.left_out, heights)
        binding = BINDINGS.setdefault(key, self.kernel._bind(variant, arrangement, heights))
        self.check(binding)
        return binding

    def custom_call(self, platform: str, *values: Any) -> Any:
        arrangement, fields = self.arrangement, self.interface.fields()
        operands = dict(zip(self.names, values))
        for name in operands.keys() - {field.name for field in fields}:
            operands[name] = operands[name].astype(jnp.result_type(float))
        for field in fields:
            dtype = arrangement.type_of(field)
            if field.name in operands and (operands[field.name].dtype != bool or dtype != "uint8"):
                operands[field.name] = operands[field.name].astype(dtype)
            elif field.name not in operands and arrangement.is_partly_written(field):
                operands[field.name] = jnp.full(self.shapes[field.name], UNWRITTEN[dtype], dtype)
        orders = {field.name: self.order_of(field) for field in fields}
        places = {name: n for n, name in [*enumerate(operands), *enumerate(self.results, len(operands))]}
        tensors = [*orders, self.keywords.heights] if self.keywords.heights else orders
        sources = [places.get(name, -1) for name in [*self.keywords.numbers, *tensors]]
        numbers, heights = self.constants()
        return jax.ffi.ffi_call(
            target_on(platform),
            [jax.ShapeDtypeStruct(result.shape, result.dtype) for result in self.results.values()],
            input_layouts=[orders.get(name) for name in operands],
            output_layouts=[orders[name] for name in self.results],
            input_output_aliases={
                list(operands).index(name): n for n, name in enumerate(self.results) if name in operands
            },
        )(
            *operands.values(),
            binding=np.array([self.bind_on(platform).address], np.int64),
            heights=np.array([*heights, 0], np.float64),
            numbers=np.array(numbers, np.float64),
            sources=np.array(sources, np.int64),
            strides=np.array([*(stride for field in fields for stride in self.strides_of(field)), 0], np.int64),
        )

    def derivatives(self, values: Sequence[Any], varied: Sequence[str]) -> Derivatives:
        return Derivatives(self.kernel, self.known | dict(zip(self.names, values)), self.arrangement, varied, jnp.zeros)

    def real_results(self) -> dict[str, Any]:
        return {name: result for name, result in self.results.items() if result.dtype.kind == "f"}


class Programs(dict[Hashable, Program]):
    """Those that have these numbers as constants."""

    def __init__(self, constants: list[str]) -> None:
        self.constants, self.pack = constants, struct.Struct(f"{len(constants)}d").pack


class JaxCall:
    """Serves the calls that have the same keywords, with values of the same Python types.

    Numbers and heights that are not traced become constants of XLA's program, so that a GPU need not be written and
    read. But outside any trace, a program for each value of a scalar would cost more. So there a scalar is an operand
    once it has had two values, or if it is an array of JAX.
    """

    def __init__(self, kernel: Kernel, keywords: Keywords, arguments: Mapping[str, Any]) -> None:
        self.kernel, self.keywords = kernel, keywords
        for field in keywords.fields:
            if not field.is_read and library_of(arguments[field.name]) != "jax":
                raise kernel._interface.fault(f"cannot write to '{field.name}', because the call has arrays of JAX")
        traced = [name for name in keywords.values() if is_traced(arguments[name])]
        scalars = [name for name in keywords.numbers if name in kernel._interface.arguments and not traced]
        operands = traced + [name for name in scalars if library_of(arguments[name]) == "jax"]
        self.numbers = [name for name in keywords.numbers if name and name not in operands]
        self.scalars = [name for name in scalars if name not in operands]
        self.heights = "" if keywords.heights in traced else keywords.heights
        self.odd = [f for f in keywords.fields if f.type in INTEGERS or library_of(arguments[f.name]) != "jax"]
        self.first_values: dict[str, str] = {}
        self.known_heights: tuple[Any, Any] = None, None  # an array of JAX, which cannot change, and its values
        self.programs = Programs(self.numbers)

    def as_field(self, field: Argument, value: Any) -> Any:
        value = value if library_of(value) == "jax" else as_plain_numpy(field.name, value)
        dtype = INTEGERS.get(field.type or "")
        if not dtype or field.is_written or np.can_cast(value.dtype, dtype) or value.dtype.kind == "c":
            return value
        with np.errstate(all="ignore"), jax.ensure_compile_time_eval():
            if is_traced(value) or not (value.astype(dtype) == value).all():
                wanted = f"whole numbers that fit in {dtype}, and have that type if it is traced"
                raise self.kernel._interface.fault(f"'{field.name}' must hold {wanted}")
            return value.astype(dtype)

    def read_heights(self, value: Any) -> Any:
        array, heights = self.known_heights
        if value is array and heights is not None:
            return heights
        if not hasattr(value, "aval"):
            return as_heights(self.heights, value)
        self.known_heights = _, heights = value, as_heights(self.heights, np.asarray(value))
        return heights

    def __call__(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self.odd or self.numbers:
            arguments = arguments.copy()
            for field in self.odd:
                arguments[field.name] = self.as_field(field, arguments[field.name])
            for name in self.numbers:
                arguments[name] = as_number(name, arguments[name])
        heights = self.read_heights(arguments[self.heights]) if self.heights else NO_HEIGHTS
        programs, sizes = self.programs, self.keywords.sizes
        numbers = programs.pack(*map(arguments.__getitem__, programs.constants))
        key = numbers, heights.shape, heights.tobytes(), repr([arguments[name] for name in sizes]) if sizes else ""
        if (found := programs.get(key)) is None:
            if changed := self.find_changed(programs.constants, arguments):
                self.programs = Programs([name for name in programs.constants if name not in changed])
                return self(arguments)
            if len(programs) >= MOST_PROGRAMS:
                programs.clear()
            known = {name: arguments[name] for name in programs.constants + sizes}
            found = programs[key] = self.make_program(known | {self.heights: heights.copy()} if self.heights else known)
        program, names = found
        return dict(zip(self.kernel.outputs, program(*map(arguments.__getitem__, names))))

    def find_changed(self, constants: list[str], arguments: Mapping[str, Any]) -> list[str]:
        values = {name: arguments[name].hex() for name in self.scalars if name in constants}
        return [name for name, value in values.items() if self.first_values.setdefault(name, value) != value]

    def make_program(self, known: dict[str, Any]) -> Program:
        names = [name for name in self.keywords.values() if name not in known]

        def tendril(*operands: Any) -> Any:
            alike, varying = varying_alike(operands)
            return VALUE.bind(*alike, call=Call(self.kernel, self.keywords, dict(zip(names, alike)), known, varying))

        return jax.jit(tendril), names


# The primitives. The tangent's operands are the call's, and then the perturbations of those that are `varied`.

Primitive = type(jax.lax.add_p)  # importing it from jax.extend takes longer than loading a kernel
VALUE, TANGENT = Primitive("tendril"), Primitive("tendril_tangent")
VALUE.multiple_results = TANGENT.multiple_results = True


def tangents(*operands: Any, call: Call, varied: tuple[str, ...]) -> list[Any]:
    values, perturbations = operands[: len(call.names)], operands[len(call.names) :]
    found = call.derivatives(values, varied).tangents(dict(zip(varied, perturbations)))
    return [
        jnp.asarray(found[name], like.dtype).reshape(like.shape) if name in found else jnp.zeros(like.shape, like.dtype)
        for name, like in call.real_results().items()
    ]


def differentiate(values: Sequence[Any], perturbations: Sequence[Any], call: Call) -> tuple[Any, list[Any]]:
    given = {name: change for name, change in zip(call.names, perturbations) if not isinstance(change, ad.Zero)}
    varied = tuple(call.derivatives(values, list(given)).varied)
    changes = TANGENT.bind(*values, *(given[name] for name in varied), call=call, varied=varied) if varied else []
    found = dict(zip(call.real_results(), changes))
    zeros = {name: ad.Zero(result.to_tangent_aval()) for name, result in call.results.items()}
    return VALUE.bind(*values, call=call), list((zeros | found).values())


def transpose(cotangents: Sequence[Any], *operands: Any, call: Call, varied: tuple[str, ...]) -> list[Any]:
    values, perturbations = operands[: len(call.names)], operands[len(call.names) :]
    given = {name: bar for name, bar in zip(call.real_results(), cotangents) if not isinstance(bar, ad.Zero)}
    found = call.derivatives([jnp.asarray(value) for value in values], varied).gradients(given)
    return [None] * len(values) + [
        jnp.asarray(found[name], change.aval.dtype) if ad.is_undefined_primal(change) else None
        for name, change in zip(varied, perturbations)
    ]


def refuse_second_derivative(*_: Any, call: Call, varied: tuple[str, ...]) -> None:
    raise call.interface.fault(f"there is no second derivative by '{varied[0]}'; only first derivatives are offered")


def in_turn(primitive: Any) -> Callable[..., tuple[Any, list[int]]]:
    """The rule for jax.vmap: one call for each member of the batch."""

    def rule(operands: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> tuple[Any, list[int]]:
        batched = {n: jnp.moveaxis(operands[n], axis, 0) for n, axis in enumerate(axes) if axis is not None}

        def one(member: dict[int, Any]) -> Any:
            return primitive.bind(*(member.get(n, operand) for n, operand in enumerate(operands)), **parameters)

        results = jax.lax.map(one, batched)
        return results, [0] * len(results)

    return rule


def lower_on(platform: str) -> Any:
    return mlir.lower_fun(lambda *operands, call: call.custom_call(platform, *operands), multiple_results=True)


VALUE.def_impl(functools.partial(xla.apply_primitive, VALUE))
VALUE.def_abstract_eval(lambda *_, call: list(call.results.values()))
ad.primitive_jvps[VALUE] = differentiate
batching.primitive_batchers[VALUE] = in_turn(VALUE)
for each in PLATFORMS:
    mlir.register_lowering(VALUE, lower_on(each), platform=each)

TANGENT.def_impl(tangents)
TANGENT.def_abstract_eval(lambda *_, call, varied: list(call.real_results().values()))
ad.primitive_jvps[TANGENT] = refuse_second_derivative
ad.primitive_transposes[TANGENT] = transpose
batching.primitive_batchers[TANGENT] = in_turn(TANGENT)
mlir.register_lowering(TANGENT, mlir.lower_fun(tangents, multiple_results=True))
