"""A kernel, and the way from its call to the code for the library that its arrays belong to."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._arrangement import Arrangement
from ._direct import DirectCall
from ._generator import Variant
from ._interface import HEIGHTS, Interface
from ._libraries import NUMPY
from ._native import Binding, Module

if TYPE_CHECKING:
    from ._script import Script

Route = Callable[[dict[str, Any]], dict[str, Any]]

# None of these is imported until the user's program has done so.
ARRAY_TYPES = (
    ("xarray", "xarray", "DataArray"),
    ("xarray", "xarray", "Variable"),
    ("cupy", "cupy", "ndarray"),
    ("torch", "torch", "Tensor"),
    ("jax", "jax", "Array"),
    ("jax", "jax.core", "Tracer"),
)

# An operator of torch can name its kernel only by a string, which must mean the same in another process.
KERNELS: dict[str, Kernel] = {}


def library_of(value: Any) -> str:
    found = (library for library, module, name in ARRAY_TYPES if is_instance(value, module, name))
    return next(found, "")


def is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


class Kernel:
    """One of a script's kernels. It is compiled at its first call on each device, in each precision and layout.

    `inputs` has the keywords that every call needs, and `outputs` the keys of its result.
    """

    __module__ = "tendril"

    def __init__(self, script: Script, interface: Interface) -> None:
        self.name = interface.name
        self.inputs = interface.inputs()
        self.outputs = [output.name for output in interface.outputs()]
        self._script, self._interface = script, interface
        self._key = f"{self.name} {script._key}"
        self._routes: dict[Hashable, Route] = {}
        self._modules: dict[Variant, Module] = {}
        self._latest = Variant()
        self._locks: dict[int, threading.Lock] = {}  # by process, since a fork may copy one that a thread holds
        KERNELS[self._key] = self

    def __call__(self, data: Mapping[Any, Any] | None = None, /, **arguments: Any) -> dict[str, Any]:
        """Runs the kernel, and gives its outputs by name.

        The keywords are its fields and scalars, with dx, dy and z_f if it needs them. An output that is given is written
        into. Any input that the keywords lack is taken from `data`, which may be a dict or an xarray.Dataset.
        """
        if data is not None:
            arguments = self._inputs_in(data, arguments) | arguments
        if self._interface.heights_vary:
            arguments = self._with_top_heights(arguments)
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_compiling():
            from . import _torch

            return _torch.call_while_compiling(self, self._without_absent(arguments))
        key = (*arguments, *map(type, arguments.values()))
        route = self._routes.get(key)
        if route is None:
            route = self._routes[key] = self._find_route(arguments)
        return route(arguments)

    @property
    def source(self) -> str:
        """The generated C or CUDA of the latest call, or before any call that for the CPU."""
        return self._script._source.generate(self.name, self._latest)

    def explain(self, size: Sequence[int] | None = None) -> str:
        """The interface, cost and plan of that code, as tendril explain prints them. A size is (nx, ny, nz)."""
        flags = ["--size", ",".join(map(str, size))] if size is not None else []
        return self._script._source.explain(self.name, self._latest, flags)

    def compile(self, device: str = "cpu") -> None:
        """Compiles the kernel now, for "cpu" or a GPU such as "sm_90", in the script's precision and layout."""
        variant = Variant("" if device == "cpu" else device)
        self._module(variant)
        self._latest = variant

    def __repr__(self) -> str:
        return f"<tendril.Kernel {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._script, self.name)

    def _inputs_in(self, data: Mapping[Any, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise self._interface.fault(
                f"give each array by its name, as in {self.name}({[*self.inputs, *self.outputs][0]}=...)"
            )
        names = self._interface.inputs()
        if "z_f" in self._interface.geometry:
            has_heights = any(name in keywords for name in HEIGHTS)
            names = [name for name in names if name != "z_f"] + ([] if has_heights else list(HEIGHTS))
        return {name: data[name] for name in [*names, "x0", "y0"] if name in data}

    def _with_top_heights(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A periodic column has no top face, so the kernel takes the last of its heights apart."""
        z_f = arguments.get("z_f")
        if "z_f_top" not in self._interface.arguments or "z_f_top" in arguments or library_of(z_f) == "xarray":
            return arguments
        if z_f is None or not getattr(z_f, "shape", ()) or not z_f.shape[-1]:
            raise self._interface.fault("'z_f' must be an array with nz + 1 heights for each column")
        if self._interface.is_top_down:
            return arguments | {"z_f": z_f[..., 1:], "z_f_top": z_f[..., 0]}
        return arguments | {"z_f": z_f[..., :-1], "z_f_top": z_f[..., -1]}

    def _without_absent(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """An output that is None is a new one."""
        absent = [name for name in self.outputs if name not in self.inputs and arguments.get(name) is None]
        return {name: value for name, value in arguments.items() if name not in absent}

    def _find_route(self, arguments: dict[str, Any]) -> Route:
        if len(self._without_absent(arguments)) < len(arguments):
            return lambda arguments: self(**self._without_absent(arguments))
        if "xarray" in map(library_of, arguments.values()):
            from ._xarray import call_by_names

            return lambda arguments: call_by_names(self, arguments)
        keywords = self._interface.sort_keywords(arguments)
        names = {library_of(arguments[name]): name for name in keywords.values()}
        names.pop("", None)
        if len(names) > 1:
            (one, first), (other, second), *_ = names.items()
            raise self._interface.fault(f"'{first}' is an array of {one}, but '{second}' is one of {other}")
        if "jax" in names:
            from ._jax import JaxCall

            return JaxCall(self, keywords, arguments)
        if "torch" in names:
            from ._torch import TorchCall

            return TorchCall(self, keywords, arguments)
        if "cupy" in names:
            from ._cupy import CUPY

            return DirectCall(self, CUPY, keywords, arguments)
        return DirectCall(self, NUMPY, keywords, arguments)

    def _module(self, variant: Variant) -> Module:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if variant not in self._modules:
                description, module = self._script._source.build(self.name, variant, self._script._digest)
                self._script._check_unchanged(description["digest"])
                if Interface.read(description["kernels"][0], []).arguments != self._interface.arguments:
                    raise self._interface.fault(f"it has other arguments for {variant}; give load those options")
                self._modules[variant] = module
            return self._modules[variant]

    def _bind(self, variant: Variant, arrangement: Arrangement, heights: str) -> Binding:
        module, topology = self._module(variant), self._interface.topology
        self._latest = variant
        return Binding(module, arrangement.cells(), topology, arrangement.left_out, heights == "z_c")
