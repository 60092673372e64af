"""torch's tensors. A call goes through the custom operator tendril::call whenever torch must record or transform it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ._arrangement import Arrangement, Shaped, dense_strides
from ._derivatives import Derivatives
from ._direct import DirectCall
from ._errors import Error
from ._interface import Keywords
from ._kernel import KERNELS, Kernel
from ._libraries import Library, as_number, as_plain_numpy


class Torch(Library):
    types = (torch.Tensor, torch.nn.Parameter)

    def adopt(self, name: str, value: Any, is_written: bool) -> Any:
        if isinstance(value, torch.Tensor):
            return value
        if is_written:
            raise Error(f"cannot write to '{name}', because the call has tensors of torch and it is not one")
        array = as_plain_numpy(name, value)
        return torch.from_numpy(array if array.flags.writeable else array.copy(order="K"))

    def describe(self, name: str, array: Any) -> Shaped:
        if array.layout != torch.strided or array.is_nested or array.device.type not in ("cpu", "cuda"):
            raise Error(f"'{name}' must be a dense tensor, on the CPU or on an NVIDIA GPU")
        dtype, flaw = str(array.dtype).removeprefix("torch."), "it is a negated view" if array.is_neg() else ""
        return Shaped(array.shape, array.stride(), dtype, flaw, gpu=array.device.index if array.is_cuda else -1)

    def export(self, arrays: Sequence[Any]) -> list[object]:
        if any(map(torch.Tensor.is_neg, arrays)):
            raise BufferError("DLPack has no negated views")
        return list(map(to_dlpack, arrays))

    def allocator(self, shape: Sequence[int], order: Sequence[int], dtype: str, gpu: int) -> Callable[[], Any]:
        device = torch.device("cpu") if gpu < 0 else torch.device("cuda", gpu)
        return partial(
            torch.empty_strided, shape, dense_strides(shape, order), dtype=getattr(torch, dtype), device=device
        )

    def assign(self, to: Any, source: Any) -> None:
        to.copy_(source) if isinstance(source, torch.Tensor) else to.fill_(source)

    def are_equal(self, copy: Any, source: Any) -> bool:
        return bool((copy.double() == source.to(copy.device).double()).all())

    def on_host(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return (value.float() if value.dtype is torch.bfloat16 else value).numpy(force=True)

    def architecture(self, gpu: int) -> str:
        return "sm_{}{}".format(*torch.cuda.get_device_capability(gpu))

    def stream(self, gpu: int) -> int:
        return int(torch._C._cuda_getCurrentRawStream(gpu))  # torch.cuda.current_stream takes several microseconds


TORCH = Torch()


def is_transforming() -> bool:
    """Whether forward differentiation, torch.func or a tracer is at work. torch has no public way to ask."""
    return bool(
        forward_ad._current_level >= 0
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


class TorchCall:
    def __init__(self, kernel: Kernel, keywords: Keywords, arguments: Mapping[str, Any]) -> None:
        self.kernel, self.direct = kernel, DirectCall(kernel, TORCH, keywords, arguments)
        self.tensors = [name for name in keywords.values() if isinstance(arguments[name], torch.Tensor)]
        self.written = [field.name for field in keywords.fields if field.is_written]
        for name in self.tensors:
            if arguments[name].is_nested or type(arguments[name]).__name__ == "MaskedTensor":
                raise Error(f"'{name}' must be a dense tensor, with no mask")
        self.has_subclass = any(type(arguments[name]) not in TORCH.types for name in self.tensors)

    def __call__(self, arguments: dict[str, Any]) -> dict[str, Any]:
        is_recorded = torch.is_grad_enabled() and True in [arguments[name].requires_grad for name in self.tensors]
        if is_recorded or self.has_subclass or is_transforming():
            return call_operator(self.kernel, arguments, is_compiling=False)
        results = self.direct(arguments)
        if self.written:
            torch.autograd.graph.increment_version([arguments[name] for name in self.written])
        return results


# The operator. Its second argument names its tensors, and then gives any sizes, as in "q,dt,nx=4". It changes no tensor.


def arguments_of(names: str, tensors: Sequence[Any]) -> dict[str, Any]:
    words = names.split(",")
    sizes = [word.split("=") for word in words[len(tensors) :]]
    return dict(zip(words, tensors)) | {name: int(size) for name, size in sizes}


def with_own_outputs(kernel: Kernel, arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | {name: arguments[name].clone() for name in kernel.outputs if name in arguments}


def arrange(kernel: Kernel, arguments: Mapping[str, Any]) -> Arrangement:
    keywords = kernel._interface.sort_keywords(arguments)
    arrays = {field.name: TORCH.describe(field.name, arguments[field.name]) for field in keywords.fields}
    heights = (keywords.heights, arguments[keywords.heights].shape) if keywords.heights else None
    return Arrangement(kernel._interface, arrays, {name: arguments[name] for name in keywords.sizes}, heights)


DIRECT_CALLS: dict[tuple[str, str], DirectCall] = {}


def outputs_of(kernel: str, names: str, tensors: Sequence[Any]) -> list[Any]:
    called = KERNELS[kernel]
    arguments = with_own_outputs(called, arguments_of(names, tensors))
    direct = DIRECT_CALLS.get((kernel, names))
    if direct is None or direct.kernel is not called:
        keywords = called._interface.sort_keywords(arguments)
        direct = DIRECT_CALLS[kernel, names] = DirectCall(called, TORCH, keywords, arguments)
    return list(direct(arguments).values())


def outputs_without_values(kernel: str, names: str, tensors: Sequence[Any]) -> list[Any]:
    called = KERNELS[kernel]
    arguments = with_own_outputs(called, arguments_of(names, tensors))
    arrangement = arrange(called, arguments)
    placed = [arguments[field.name] for field, _ in arrangement.given] or tensors
    gpu = next((tensor.device.index for tensor in placed if tensor.is_cuda), -1)
    return [
        arguments[output.name]
        if output.name in arguments
        else TORCH.allocator(
            arrangement.shape_of(output), arrangement.order_of(output), arrangement.type_of(output), gpu
        )()
        for output in called._interface.outputs()
    ]


def each_of_batch(info: Any, axes: Any, kernel: str, names: str, tensors: Sequence[Any]) -> tuple[list[Any], list[int]]:
    if not info.batch_size:
        members = [
            t if axis is None else t.new_empty(t.movedim(axis, 0).shape[1:]) for t, axis in zip(tensors, axes[2])
        ]
        empty = [output[None][:0] for output in outputs_without_values(kernel, names, members)]
        return empty, [0] * len(empty)
    results = [
        operator(kernel, names, [t if axis is None else t.select(axis, n) for t, axis in zip(tensors, axes[2])])
        for n in range(info.batch_size)
    ]
    return [torch.stack(parts) for parts in zip(*results)], [0] * len(results[0])


SCHEMA = "(str kernel, str names, Tensor[] tensors) -> Tensor[]"
TAGS = [torch.Tag.cudagraph_unsafe]  # the host reads the scalars at each call
operator = torch.library.custom_op("tendril::call", outputs_of, mutates_args=(), schema=SCHEMA, tags=TAGS)
operator.register_fake(outputs_without_values)
operator.register_vmap(each_of_batch)

# Derivatives


def save(context: Any, kernel: str, names: str, tensors: Sequence[Any], outputs: Sequence[Any]) -> None:
    context.kernel, context.names = KERNELS[kernel], names
    context.results = [(output.shape, output.dtype, output.device) for output in outputs]
    context.save_for_backward(*tensors)


def derivatives_of(context: Any, are_varied: Sequence[bool]) -> Derivatives:
    kernel, device = context.kernel, context.results[0][2]
    arguments = arguments_of(context.names, context.saved_tensors)
    varied = [name for name, is_varied in zip(arguments, are_varied) if is_varied]

    def zeros(shape: tuple[int, ...], dtype: str) -> Any:
        return torch.zeros(shape, dtype=getattr(torch, dtype), device=device)

    def run(kernel: Kernel, given: dict[str, Any]) -> dict[str, Any]:
        """Under vmap, the results would not fit in those zeros."""
        return new_results(kernel, given, False) if torch._C._are_functorch_transforms_active() else kernel(**given)

    return Derivatives(kernel, arguments, arrange(kernel, with_own_outputs(kernel, arguments)), varied, zeros, run)


def gradients(context: Any, cotangents: Sequence[Any], are_needed: Sequence[bool]) -> list[Any]:
    derivatives = derivatives_of(context, are_needed)
    given = {name: bar for name, bar in zip(context.kernel.outputs, cotangents) if bar is not None}
    if any(map(torch._C._functorch.is_legacy_batchedtensor, given.values())):
        raise context.kernel._interface.fault(
            "vectorize=True and is_grads_batched=True cannot call a custom operator; use torch.func.jacrev"
        )
    found = derivatives.gradients(given)
    saved = list(derivatives.arguments.items())[: len(are_needed)]  # a checkpoint unpacks saved_tensors only once
    return [found[name].to(tensor.device, tensor.dtype) if name in found else None for name, tensor in saved]


def save_for_operator(ctx: Any, inputs: Any, output: Any) -> None:
    kernel, names, tensors = inputs
    save(ctx, kernel, names, tensors, output)


operator.register_autograd(
    lambda context, cotangents: (None, None, gradients(context, cotangents, context.needs_input_grad[2])),
    setup_context=save_for_operator,
)


class Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """Adds forward differentiation and torch.func to the operator, but torch.compile cannot trace it."""

    generate_vmap_rule = True

    @staticmethod
    def forward(kernel: str, names: str, *tensors: Any) -> tuple[Any, ...]:
        return tuple(operator(kernel, names, list(tensors)))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        save(ctx, inputs[0], inputs[1], inputs[2:], output)
        ctx.save_for_forward(*inputs[2:])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, None, *gradients(ctx, cotangents, ctx.needs_input_grad[2:])

    @staticmethod
    def jvp(ctx: Any, *perturbations: Any) -> tuple[Any, ...]:
        derivatives = derivatives_of(ctx, [tangent is not None for tangent in perturbations[2:]])
        found = derivatives.tangents(dict(zip(derivatives.arguments, perturbations[2:])))
        return tuple(
            found[name].reshape(shape).to(device, dtype)
            if name in found
            else torch.zeros(shape, dtype=dtype, device=device)
            if dtype.is_floating_point
            else None
            for name, (shape, dtype, device) in zip(ctx.kernel.outputs, ctx.results)
        )


def as_tensor(name: str, value: Any, is_number: bool, is_compiling: bool) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if is_number:
        return torch.tensor(value if is_compiling else as_number(name, value), dtype=torch.float64, device="cpu")
    if is_compiling:
        return torch.as_tensor(np.asarray(value), device="cpu")
    return TORCH.adopt(
        name, value, False
    ).clone()  # autograd would not notice if NumPy changed it before the adjoint ran


def new_results(kernel: Kernel, arguments: dict[str, Any], is_compiling: bool) -> dict[str, Any]:
    """Changes no argument."""
    keywords = kernel._interface.sort_keywords(arguments)
    names = keywords.values()
    tensors = [as_tensor(name, arguments[name], name in keywords.numbers, is_compiling) for name in names]
    words = ",".join(names + [f"{name}={arguments[name]}" for name in keywords.sizes])
    found = (
        operator(kernel._key, words, tensors) if is_compiling else Differentiable.apply(kernel._key, words, *tensors)
    )
    return dict(zip(kernel.outputs, found))


def overlap(a: Any, b: Any) -> bool:
    """Of two views of one tensor. It reads neither, so it serves where torch has only their shapes."""
    origin = np.zeros(1, np.uint8)

    def places(view: Any) -> Any:
        first = as_strided(origin, (view.storage_offset() + 1,), (1,))[-1:]
        return as_strided(first, view.shape, view.stride())

    return a._base is not None and a._base is b._base and np.shares_memory(places(a), places(b))


def check_writable(kernel: Kernel, written: dict[str, Any], is_compiling: bool) -> None:
    """The operator writes to copies, so the runtime cannot check these."""
    fault = kernel._interface.fault
    for name, tensor in written.items():
        if 0 in [stride for points, stride in zip(tensor.shape, tensor.stride()) if points > 1] and tensor.numel():
            raise fault(f"cannot write to '{name}', because its strides make its points overlap")
        whole = tensor if is_compiling or tensor._base is None else tensor._base
        if torch.is_grad_enabled() and whole.requires_grad and whole.is_leaf:
            raise fault(
                f"cannot write to '{name}', which is a leaf that requires grad, or a view of one; give its clone()"
            )
    for (name, a), (other, b) in itertools.combinations(written.items(), 2):
        if (a is b and a.numel()) or (not is_compiling and overlap(a[...], b[...])):
            raise fault(f"the output '{name}' overlaps '{other}'")


def call_while_compiling(kernel: Kernel, arguments: dict[str, Any]) -> dict[str, Any]:
    """The bare operator would give tangents of zero, so in forward differentiation the call leaves the graph."""
    if forward_ad._current_level >= 0:
        return dict(torch.compiler.disable(call_operator)(kernel, arguments, is_compiling=False))
    return call_operator(kernel, arguments, is_compiling=True)


def call_operator(kernel: Kernel, arguments: dict[str, Any], is_compiling: bool) -> dict[str, Any]:
    """torch.compile traces this, even if the arrays are NumPy's."""
    given = [name for name in kernel.outputs if name in arguments]
    written = {
        name: torch.as_tensor(arguments[name]) if is_compiling else TORCH.adopt(name, arguments[name], True)
        for name in given
    }
    check_writable(kernel, written, is_compiling)
    olds = {name: tensor.clone() for name, tensor in written.items() if torch.is_grad_enabled()}  # for the adjoint
    results = new_results(kernel, arguments | olds, is_compiling)
    for name, tensor in written.items():
        tensor[...].copy_(results[name])  # torch would take an older view for a leaf, once its base has been written to
        results[name] = tensor
    if any(isinstance(value, torch.Tensor) for value in arguments.values()):
        return results
    return {name: result.numpy() for name, result in results.items()}
