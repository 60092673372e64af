"""Finds the sizes, the precision and the layout of a call from its arrays, by the rules of tendril run.

The runtime checks that all the arrays have those sizes. Under torch.compile a size may be a symbol, which can be
compared but not hashed.
"""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._errors import Error
from ._interface import AXES, CELLS, Argument, Interface
from ._native import ERROR_SHAPE, last_error

TYPES = {"f64": "float64", "f32": "float32", "i32": "int32", "u8": "uint8"}
ITEM_BYTES = {"float64": 8, "float32": 4, "int32": 4, "uint8": 1}
UNWRITTEN = {"float64": math.nan, "float32": math.nan, "int32": -(2**31), "uint8": 255}
DEFAULT_LAYOUT = ["z", "x", "y"]
LARGEST_SIZE, MOST_POINTS = 2_000_000_000, 2**36


@dataclass(frozen=True)
class Shaped:
    """An array without its values."""

    shape: Sequence[int]
    strides: Sequence[int]  # in elements
    dtype: str
    flaw: str = ""  # why no kernel can take it as it is, such as "it is not aligned"
    is_writable: bool = True
    gpu: int = -1


def dense_strides(shape: Sequence[int], order: Sequence[int]) -> list[int]:
    """The order goes from the slowest axis to the fastest."""
    return [math.prod(shape[later] for later in order[order.index(axis) + 1 :]) for axis in range(len(shape))]


def halo_before(argument: Argument, axis: str, spare: int) -> int:
    """Of an array with so many points beyond the domain."""
    before, after = argument.halo[AXES.index(axis)]
    return before if spare == before + after else spare // 2


class Arrangement:
    def __init__(
        self,
        interface: Interface,
        arrays: Mapping[str, Shaped],
        sizes: Mapping[str, Any],
        heights: tuple[str, Sequence[int]] | None,
        precision: str = "f64",
        any_strides: bool = False,
    ) -> None:
        """`heights` has the name and the shape of the grid's. `precision` serves if no array has one.

        With `any_strides`, the arrays will be laid out as the kernel needs them.
        """
        self.interface, self.any_strides = interface, any_strides
        self.given = [(interface.arguments[name], array) for name, array in arrays.items()]
        for argument, array in self.given:
            if not array.dtype.startswith(("float", "bfloat", "int", "uint", "bool")):
                raise interface.fault(f"'{argument.name}' holds {array.dtype}, but must hold real numbers")
        self.left_out = self.find_left_out()
        self.sources: dict[str, str] = {}  # the argument that gave each size
        self.sizes = self.find_sizes(sizes, heights)
        self.precision = interface.precision or self.find_precision() or precision
        self.layout = self.find_layout()
        self.check_outputs()

    # Sizes

    def find_left_out(self) -> int:
        def misfits(left_out: int) -> list[tuple[Argument, Shaped]]:
            pairs = [(argument, array, len(argument.axes(left_out))) for argument, array in self.given]
            return [(a, b) for a, b, rank in pairs if len(b.shape) != rank and (rank or tuple(b.shape) != (1,))]

        left_out = min(range(3), key=lambda left_out: len(misfits(left_out)))
        for argument, array in misfits(left_out):
            raise self.interface.fault(
                f"'{argument.name}' has the shape {tuple(array.shape)}, but this \"{argument.location}\" field needs "
                f"the axes ({', '.join(argument.axes(left_out))}); index every array (x, y, z) and then by its "
                "dimensions, or leave y, or x and y, out of all of them"
            )
        return left_out

    def spare_points(self, argument: Argument, axis: str) -> int:
        """How many more a field has than the axis has cells, besides its halo."""
        return int(argument.place_along(axis) == "f" and self.interface.topology[AXES.index(axis)] != "p")

    def whole_number(self, name: str, value: Any) -> int:
        if not hasattr(value, "__index__") or not 0 <= operator.index(value) <= LARGEST_SIZE:
            raise self.interface.fault(f"'{name}' must be a whole number from 0 to {LARGEST_SIZE}, but is {value!r}")
        return operator.index(value)

    def find_sizes(self, keywords: Mapping[str, Any], heights: tuple[str, Sequence[int]] | None) -> dict[str, int]:
        """Of each axis and dimension. Centers leave no doubt, so they go first; then faces, and arrays with halos."""
        interface = self.interface
        sizes = {name: size for name, size in interface.dimensions.items() if size is not None}
        sizes |= dict.fromkeys("yx"[: self.left_out], 1)
        for name, value in keywords.items():
            size = self.whole_number(name, value)
            axis = name[1] if name in CELLS else name
            self.sources[axis] = name
            if sizes.setdefault(axis, size) != size:
                raise interface.fault(f"'{name}' is {size}, which the script or the ranks of the arrays rule out")
        clues = []
        for argument, array in self.given:
            for axis, points in zip(argument.axes(self.left_out), array.shape):
                face = self.spare_points(argument, axis)
                halo = sum(argument.halo[AXES.index(axis)]) if axis in AXES else 0
                clues.append((2 if halo else face, axis, max(points - face - halo, 0), argument.name))
        if heights and len(heights[1]) == 1:
            clues.append((1, "z", max(heights[1][0] - int(heights[0] == "z_f"), 0), heights[0]))
        for _, axis, size, name in sorted(clues, key=lambda clue: clue[0]):
            if axis not in sizes:
                sizes[axis], self.sources[axis] = size, name
        for axis in [*AXES, *interface.dimensions]:
            if axis not in sizes and (axis not in AXES or axis in interface.axes):
                keyword = f"n{axis}" if axis in AXES else axis
                raise interface.fault(f"no array gives the size along {axis}; give it as the keyword '{keyword}'")
            sizes.setdefault(axis, 1)
        if heights and tuple(heights[1]) != (needed := (sizes["z"] + int(heights[0] == "z_f"),)):
            fix = '; for heights that differ between columns, load the script with heights="field"'
            raise interface.fault(
                f"'{heights[0]}' has the shape {tuple(heights[1])}, but {sizes['z']} levels need {needed}"
                + (fix if len(heights[1]) > 1 else self.explain_sizes(sizes, "z"))
            )
        return sizes

    def explain_sizes(self, sizes: Mapping[str, int], axes: Sequence[str]) -> str:
        """For the end of a message about an array that does not fit, since it may be the other that is wrong."""
        found = ", ".join(f"n{a} = {sizes[a]} from '{self.sources[a]}'" for a in axes if a in self.sources)
        return found and f" ({found})"

    def failure(self, status: int) -> Error:
        """Of the runtime's latest call."""
        return Error(last_error() + (self.explain_sizes(self.sizes, AXES) if status == ERROR_SHAPE else ""))

    def cells(self) -> list[int]:
        return [self.sizes[axis] for axis in AXES]

    def shape_of(self, output: Argument) -> tuple[int, ...]:
        return tuple(self.sizes[axis] + self.spare_points(output, axis) for axis in output.axes(self.left_out))

    # Types

    def find_precision(self) -> str | None:
        """Outputs are never converted, so they decide. Otherwise the widest input does."""
        real = [(a.is_written, array.dtype) for a, array in self.given if not a.type and "float" in array.dtype]
        dtypes = [dtype for is_written, dtype in real if is_written] or [dtype for _, dtype in real]
        return None if not dtypes else "f64" if "float64" in dtypes or "float128" in dtypes else "f32"

    def type_of(self, argument: Argument) -> str:
        return TYPES[argument.type or self.precision]

    def has_type(self, argument: Argument, array: Shaped) -> bool:
        is_mask = array.dtype == "bool" and not argument.is_written
        return self.type_of(argument) == ("uint8" if is_mask else array.dtype)

    # Layouts. Each lists the axes of the grid from the fastest, and may list dimensions among them.

    def axes_by_stride(self, argument: Argument, array: Shaped) -> list[str]:
        axes = zip(argument.axes(self.left_out), array.shape, array.strides)
        spread = [(axis, abs(stride)) for axis, points, stride in axes if points > 1 and stride != 0]
        return [axis for axis, _ in sorted(spread, key=lambda pair: pair[1])]

    def wrong_strides(self, argument: Argument, array: Shaped, layout: list[str]) -> str:
        strides = {a: s for a, points, s in zip(argument.axes(self.left_out), array.shape, array.strides) if points > 1}
        unit = next(axis for axis in layout if axis in AXES)
        has_any_strides = any(axis in argument.dimensions for axis in layout[: layout.index(unit)])
        if any(points == 0 for points in array.shape):
            return ""
        if any(stride < 0 for stride in strides.values()):
            return "it has a negative stride"
        if strides.get(unit, 1) != 1 and not has_any_strides:
            return f"its stride along {unit} is {strides[unit]}, and the kernel's layout needs 1"
        return ""

    def find_layout(self) -> list[str]:
        """Of those that the arrays have, one that suits the outputs, with the least to copy, and the most in order."""
        if layout := self.interface.layout:
            return layout.split(",") if "," in layout else list(layout)
        orders = [self.axes_by_stride(argument, array) for argument, array in self.given]
        # A dimension need only be listed if it is faster than all the grid.
        candidates = [DEFAULT_LAYOUT]
        for order in orders:
            grid = [axis for axis in order if axis in AXES]
            first = order[: order.index(grid[0])] if grid else []
            rest = [axis for axis in DEFAULT_LAYOUT if axis not in grid]
            candidates += [first + grid + rest] if grid else []
        candidates += [[*(axis for axis in a if axis not in AXES), *b[-3:]] for a in candidates for b in candidates]

        def cost(layout: list[str]) -> tuple[int, int, int]:
            outputs = copied = disordered = 0
            for (argument, array), order in zip(self.given, orders):
                points, is_wrong = math.prod(array.shape), bool(self.wrong_strides(argument, array, layout))
                outputs += is_wrong and argument.is_written
                copied += points if is_wrong else 0
                disordered += 0 if [a for a in layout if a in order] == [a for a in order if a in layout] else points
            return outputs, copied, disordered

        return min(map(list, dict.fromkeys(map(tuple, candidates))), key=cost)

    def order_of(self, argument: Argument) -> list[int]:
        """The axes of a dense array that suits the kernel, from the slowest."""
        axes = argument.axes(self.left_out)
        places = [self.layout.index(axis) if axis in self.layout else len(self.layout) for axis in axes]
        return sorted(range(len(axes)), key=lambda n: places[n])[::-1]

    def settings(self) -> tuple[str, ...]:
        """What makes the kernel so. Defaults are left out, as a user of tendril run would."""
        layout = ("," if len(self.layout) > 3 else "").join(self.layout)
        settings = [f"precision={self.precision}"] if self.precision != (self.interface.precision or "f64") else []
        return (*settings, *([] if self.interface.layout or self.layout == DEFAULT_LAYOUT else [f"layout={layout}"]))

    # What suits the kernel

    def misfit(self, argument: Argument, array: Shaped) -> str:
        """Why an array does not, or nothing."""
        if not self.has_type(argument, array):
            return f"it holds {array.dtype}, and the kernel takes {self.type_of(argument)}"
        return "" if self.any_strides else array.flaw or self.wrong_strides(argument, array, self.layout)

    def check_outputs(self) -> None:
        for argument, array in self.given:
            reason = argument.is_written and (self.misfit(argument, array) if array.is_writable else "it is read-only")
            if reason:
                raise self.interface.fault(f"cannot write to '{argument.name}', because {reason}")
        for output in self.interface.outputs():
            lacking = [axis for axis in output.grid_axes(0) if axis not in output.grid_axes(self.left_out)]
            for axis in (axis for axis in lacking if self.spare_points(output, axis)):
                raise self.interface.fault(f"the arrays leave out {axis}, but '{output.name}' has two faces along it")
            if math.prod(self.shape_of(output)) > MOST_POINTS:
                raise self.interface.fault(f"'{output.name}' would have more than the limit of {MOST_POINTS} points")

    def is_partly_written(self, output: Argument) -> bool:
        return output.is_interior or any(self.sizes[axis] == 0 for axis in self.interface.axes)
