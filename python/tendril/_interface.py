"""What a kernel looks like to its caller, as gen/cli/python_json.c describes it, and which keywords a call may have."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ._errors import Error

AXES = ("x", "y", "z")
SPACINGS = ("dx", "dy", "x0", "y0")
HEIGHTS = ("z_f", "z_c")
CELLS = ("nx", "ny", "nz")


@dataclass(frozen=True)
class Argument:
    name: str
    location: str
    halo: list[list[int]]  # the points that are read before and after the domain, along each axis
    type: str | None  # or else the kernel's precision
    dimensions: list[str]
    is_scalar: bool
    is_read: bool
    is_written: bool
    is_interior: bool

    def grid_axes(self, left_out: int) -> list[str]:
        """Arrays lack y if `left_out` is 1, and also x if it is 2."""
        return [axis for axis, at in zip(AXES, self.location) if at != "-" and axis not in "yx"[:left_out]]

    def place_along(self, axis: str) -> str:
        """c, f or -; or nothing along a dimension."""
        return self.location[AXES.index(axis)] if axis in AXES else ""

    def axes(self, left_out: int) -> list[str]:
        return self.grid_axes(left_out) + self.dimensions


@dataclass(frozen=True)
class Keywords:
    """Those of a call that the kernel has a use for."""

    fields: list[Argument]  # in the kernel's order
    numbers: list[str]  # every scalar, and then the SPACINGS; the name is empty for one that is 0
    heights: str  # z_f, z_c, or nothing
    sizes: list[str]

    def values(self) -> list[str]:
        return [field.name for field in self.fields] + [name for name in [*self.numbers, self.heights] if name]


@dataclass(frozen=True)
class Interface:
    name: str
    precision: str | None  # this and the layout are None if the arrays choose them
    layout: str | None
    topology: str  # for each axis: b if it is bounded, p if periodic, h if it has a halo
    axes: str  # along which something varies
    directed: str  # those that the kernel could tell from another
    geometry: list[str]  # what it needs of dx, dy and z_f
    heights_vary: bool
    is_top_down: bool
    dimensions: dict[str, int | None]
    arguments: dict[str, Argument]
    declared: list[str]  # all the script's fields and scalars
    derivatives: dict[str, Any] | None

    @staticmethod
    def read(kernel: dict[str, Any], declared: list[str]) -> "Interface":
        arguments = {argument["name"]: Argument(**argument) for argument in kernel["arguments"]}
        dimensions = {dimension["name"]: dimension["size"] for dimension in kernel["dimensions"]}
        members: dict[str, Any] = {"arguments": arguments, "dimensions": dimensions, "declared": declared}
        return Interface(**kernel | members)

    def fields(self) -> list[Argument]:
        return [argument for argument in self.arguments.values() if not argument.is_scalar]

    def outputs(self) -> list[Argument]:
        return [argument for argument in self.arguments.values() if argument.is_written]

    def inputs(self) -> list[str]:
        """What every call needs, though z_c may stand for z_f."""
        return [name for name, argument in self.arguments.items() if argument.is_read] + self.geometry

    def fault(self, message: str) -> Error:
        return Error(f"{self.name}: {message}")

    def sort_keywords(self, names: Collection[str]) -> Keywords:
        """An input of the script that this kernel does not read is ignored, as is geometry."""
        sizes = [name for name in [*CELLS, *self.dimensions] if name not in [*self.declared, *self.arguments]]
        known = [*self.arguments, *self.declared, *SPACINGS, *HEIGHTS, *sizes]
        for name in names:
            if name not in known:
                import difflib

                guesses = "".join(f"; did you mean '{guess}'?" for guess in difflib.get_close_matches(name, known, 1))
                outputs = ", ".join(output.name for output in self.outputs())
                usage = f" The kernel reads {', '.join(self.inputs()) or 'nothing'}, and writes {outputs}"
                raise self.fault(f"there is no argument '{name}'{guesses or '.'}{usage}")
        heights = "" if "z_f" not in self.geometry else "z_c" if "z_c" in names and "z_f" not in names else "z_f"
        missing = [f"'{name}'" for name in self.inputs() if name not in names and (name, heights) != HEIGHTS]
        if missing:
            raise self.fault(f"the call lacks {', '.join(missing)}")
        scalars = [name for name, argument in self.arguments.items() if argument.is_scalar]
        spacings = [name if name in names and f"d{name.strip('d0')}" in self.geometry else "" for name in SPACINGS]
        fields = [field for field in self.fields() if field.name in names]
        return Keywords(fields, scalars + spacings, heights, [name for name in sizes if name in names])
