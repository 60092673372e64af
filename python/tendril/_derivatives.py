"""Calls the tangent and the adjoint of a differentiable_kernel, for torch and for JAX."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from ._arrangement import Arrangement
from ._interface import AXES, HEIGHTS, SPACINGS

if TYPE_CHECKING:
    from ._kernel import Kernel


class Derivatives:
    """Those of one call, whose `arguments` have the old values of any field that it updated in place."""

    def __init__(
        self,
        kernel: Kernel,
        arguments: Mapping[str, Any],
        arrangement: Arrangement,
        varied: Collection[str],
        zeros: Callable[[tuple[int, ...], str], Any],
        run: Callable[[Kernel, dict[str, Any]], dict[str, Any]] = lambda kernel, given: kernel(**given),
    ) -> None:
        """Refuses a derivative by any of the `varied` arguments that the script does not offer."""
        self.kernel, self.arguments, self.arrangement = kernel, arguments, arrangement
        self.zeros, self.run = zeros, run
        self.interface = interface = kernel._interface
        self.set = interface.derivatives or {}
        # An output that is given is overwritten, so nothing depends on it.
        unread = [output.name for output in interface.outputs() if not output.is_read and not output.is_interior]
        self.varied = [name for name in varied if name not in unread]
        is_value = self.set.get("role") == "value"
        self.inputs = {pair["name"]: pair for pair in self.set["inputs"]} if is_value else {}
        self.outputs = {pair["name"]: pair for pair in self.set["outputs"]} if is_value else {}
        for name in self.varied:
            if name not in self.inputs:
                raise interface.fault(f"there is no derivative by '{name}'; {self.fix_for(name)}")
        for output in interface.outputs():
            if output.is_interior and output.is_read and self.varied:
                raise interface.fault(f"'{output.name}' is an interior that is updated in place, so has no derivative")

    def fix_for(self, name: str) -> str:
        if self.set and self.set["role"] != "value":
            return "only first derivatives are offered"
        if name in (*SPACINGS, *HEIGHTS):
            return "geometry has none"
        if self.set:
            return "add it to the list of the differentiable_kernel, or keep it constant"
        return "declare the kernel with differentiable_kernel, or load the script with derivatives=True"

    def call(self, role: str, derivatives: Mapping[str, Any]) -> dict[str, Any]:
        """Each kernel of a set takes only what it reads, which may not give all the sizes."""
        kernel = self.kernel._script[self.set[role]]
        interface, sizes = kernel._interface, self.arrangement.sizes
        geometry = [name for name in (*SPACINGS, *HEIGHTS) if name in self.arguments]
        given = {name: self.arguments[name] for name in [*interface.inputs(), *geometry] if name in self.arguments}
        given |= {name: value for name, value in derivatives.items() if name in interface.arguments}
        known = [axis for field in interface.fields() if field.name in given for axis in field.axes(0)]
        halos = [axis for axis, topology in zip(AXES, interface.topology) if topology == "h"]
        for axis in [*interface.axes, *interface.dimensions]:
            if axis not in known or axis in halos:
                given[f"n{axis}" if axis in AXES else axis] = int(sizes[axis])
        if not any(field.name in given for field in interface.fields()):  # so nothing yet gives the device
            results = self.outputs if role == "tangent" else self.inputs
            given |= {pair[role]: self.zeros_like(name) for name, pair in results.items()}
        return self.run(kernel, given)

    def zeros_like(self, name: str) -> Any:
        argument = self.interface.arguments[name]
        shape = self.arguments[name].shape if argument.is_read else self.arrangement.shape_of(argument)
        return self.zeros(tuple(shape), self.arrangement.type_of(argument))

    def zero(self, name: str) -> Any:
        return 0.0 if self.interface.arguments[name].is_scalar else self.zeros_like(name)

    def tangents(self, perturbations: Mapping[str, Any]) -> dict[str, Any]:
        """Of the outputs that have one. They may have axes of one point that the values lack."""
        if not self.varied:
            return {}
        given = {}
        for name, pair in self.inputs.items():
            given[pair["tangent"]] = perturbations[name] if name in self.varied else self.zero(name)
        for name, pair in self.outputs.items():
            if self.interface.arguments[name].is_interior:
                given[pair["tangent"]] = self.zeros_like(name)
        results = self.call("tangent", given)
        return {name: results[pair["tangent"]] for name, pair in self.outputs.items()}

    def gradients(self, cotangents: Mapping[str, Any]) -> dict[str, Any]:
        """By the varied inputs, from the cotangents of any of the outputs."""
        if not self.varied:
            return {}
        for name in self.varied:
            if any(map(any, self.interface.arguments[name].halo)):
                raise self.interface.fault(
                    f"the adjoint gives no gradient in the halo of '{name}'; make the axis periodic or bounded, "
                    f"or fill the halos yourself and call {self.set['adjoint']}"
                )
        given = {}
        for name, pair in self.outputs.items():
            given[pair["adjoint"]] = cotangents[name] if name in cotangents else self.zeros_like(name)
        given |= {pair["adjoint"]: self.zeros_like(name) for name, pair in self.inputs.items() if pair["accumulates"]}
        results = self.call("adjoint", given)
        return {name: results[self.inputs[name]["adjoint"]].reshape(self.arguments[name].shape) for name in self.varied}
