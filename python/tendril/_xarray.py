"""xarray's DataArrays, whose dimensions are matched by name, and may be in any order."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from typing import Any

import xarray

from ._arrangement import halo_before
from ._interface import AXES, HEIGHTS, Argument
from ._kernel import Kernel, library_of

CF_AXES = {"X": "x", "Y": "y", "Z": "z", "T": "time"}
NO_HALO = [[0, 0]] * 3
GRID_HEIGHTS = {
    name: Argument(name, f"--{name[-1]}", NO_HALO, "f64", [], False, True, False, False) for name in HEIGHTS
}


def stated_role(kernel: Kernel, array: xarray.DataArray, dim: Hashable) -> str | None:
    """What a dimension's coordinate or its customary name says that it is."""
    attributes = array[dim].attrs
    if "positive" in attributes:
        return "z"
    if array[dim].dtype.kind in "mM":
        return "time"
    name = str(dim).lower()
    words = (name, re.split(r"[_\d]", name)[0])
    customary = (role for word in words for role, names in kernel._script._customary.items() if word in names.split())
    return CF_AXES.get(str(attributes.get("axis")).upper()) or next(customary, None)


class Matching:
    """Gives each dimension of the arrays a role: x, y, z, time, or a dimension of the script."""

    def __init__(self, kernel: Kernel, arrays: dict[str, xarray.DataArray], chosen: Mapping[Hashable, str]) -> None:
        self.interface, self.arrays = kernel._interface, arrays
        known = GRID_HEIGHTS | self.interface.arguments
        self.fields = {name: known[name] for name in arrays if name in known and not known[name].is_scalar}
        self.roles = dict(chosen)
        for name, field in self.fields.items():
            self.roles = {dim: str(dim) for dim in arrays[name].dims if dim in field.dimensions} | self.roles
        for array in arrays.values():
            stated = {dim: stated_role(kernel, array, dim) for dim in array.dims}
            self.roles = {dim: role for dim, role in stated.items() if role} | self.roles
        while self.deduce_role():
            pass
        for name, array in arrays.items():
            self.check(name, array)
        self.present = {self.roles[dim] for array in arrays.values() for dim in array.dims}
        has_columns = any(field.location[:2] != "--" for field in self.fields.values())
        self.left_out = 0 if "y" in self.present or not has_columns else 1 if "x" in self.present else 2

    def choices(self, dim: Hashable) -> list[str]:
        """The roles that every field with this dimension still lacks."""
        choices = [*AXES, *self.interface.dimensions]
        for name, field in self.fields.items():
            if dim in self.arrays[name].dims:
                taken = [self.roles.get(other) for other in self.arrays[name].dims]
                choices = [role for role in choices if role in field.axes(0) and role not in taken]
        return choices

    def deduce_role(self) -> bool:
        """Of one more dimension, if it can have no other, or if the kernel could not tell the difference."""
        unknown = {name: [dim for dim in self.arrays[name].dims if dim not in self.roles] for name in self.fields}
        choices = {dim: self.choices(dim) for dims in unknown.values() for dim in dims}
        found = [(dim, roles[0]) for dim, roles in choices.items() if len(roles) == 1]
        for name, dims in unknown.items():
            for role in (role for role in self.fields[name].axes(0) if role not in ("x", "y")):
                able = [dim for dim in dims if role in choices[dim]]
                found += [(able[0], role)] if len(able) == 1 else []
        has_levels_apart = len({field.location for field in self.interface.fields()}) > 1
        told_apart = {*self.interface.directed, *self.interface.dimensions, *("z" if has_levels_apart else "")}
        for dim, roles in choices.items():
            noticed = [role for role in roles if role in told_apart]
            is_lone = roles == ["x", "y"] and all(len(dims) == 1 for dims in unknown.values() if dim in dims)
            if roles and len(noticed) <= is_lone:  # a lone horizontal dimension is the one that the kernel works along
                found.append((dim, (noticed or roles)[0]))
        self.roles |= found[:1]
        return bool(found)

    def check(self, name: str, array: xarray.DataArray) -> None:
        wanted = ["time", *(self.fields[name].axes(0) if name in self.fields else [])]
        for dim in array.dims:
            role = self.roles.get(dim)
            fix = f"say what it is, as in dims={{{dim!r}: 'z'}}; it may be x, y, z, time or a dimension of the script"
            if role is None:
                raise self.interface.fault(f"nothing tells what the dimension {dim!r} of '{name}' is; {fix}")
            if role not in wanted:
                raise self.interface.fault(
                    f"the dimension {dim!r} looks like {role}, but '{name}' has no room for that; {fix}"
                )
            wanted.remove(role)

    def unwrapped(self, name: str) -> Any:
        """A view that is indexed as the kernel's arrays are. An axis that it lacks gets one point."""
        array = self.arrays[name]
        if name not in self.fields:
            return array.data
        if self.fields[name].is_written:
            array.load()  # or the kernel would write to a copy of what a file holds
        dims = {self.roles[dim]: dim for dim in array.dims}
        axes = self.fields[name].axes(self.left_out)
        data = array.transpose(*(dims[axis] for axis in axes if axis in dims)).data
        return data if len(dims) == len(axes) else data[tuple(slice(None) if a in dims else None for a in axes)]

    def first_point(self, field: Argument, axis: str, spare: int) -> int:
        """Of an input that has more points than an output: its halo, or the face that a periodic column lacks."""
        if spare and self.interface.topology[AXES.index(axis)] == "h":
            return halo_before(field, axis, spare)
        return spare if self.interface.is_top_down else 0

    def label(self, output: Argument, axis: str, points: int) -> tuple[Hashable, slice] | None:
        """An input's dimension at the same place as the output's, and the part of it that the output has."""
        found = [
            (size, dim, field)
            for name, field in self.fields.items()
            for dim, size in self.arrays[name].sizes.items()
            if self.roles[dim] == axis and field.place_along(axis) == output.place_along(axis)
        ]
        if not found:
            return None
        size, dim, field = min(found, key=lambda entry: entry[0])
        first = self.first_point(field, axis, size - points)
        return dim, slice(first, first + points)

    def coordinates(self, parts: Mapping[Hashable, slice]) -> dict[Hashable, xarray.Variable]:
        """Those of the inputs that have no other dimensions than these. The smallest inputs have no halos to cut off."""
        found: dict[Hashable, xarray.Variable] = {}
        for array in sorted(self.arrays.values(), key=lambda array: array.size):
            for name, coordinate in array.coords.items():
                if name not in found and all(dim in parts for dim in coordinate.dims):
                    larger = [dim for dim in coordinate.dims if array.sizes[dim] > parts[dim].stop - parts[dim].start]
                    found[name] = coordinate.variable.isel({dim: parts[dim] for dim in larger})
        return found

    def wrapped(self, output: Argument, data: Any) -> xarray.DataArray:
        """With the inputs' coordinates, and its dimensions in the order of the input that is most like it."""
        axes = next(axes for axes in map(output.axes, (self.left_out, 0, 1, 2)) if len(axes) == data.ndim)
        dims: dict[str, Hashable] = {}
        parts = {}
        for axis, points in zip(axes, data.shape):
            if label := self.label(output, axis, points):
                dims[axis], parts[label[0]] = label
            else:
                name = f"{axis}_{output.place_along(axis)}" if axis in AXES else axis
                dims[axis] = f"{name}_{output.name}" if name in self.roles else name
        result = xarray.DataArray(data, self.coordinates(parts), list(dims.values()), output.name)
        like = max(self.arrays.values(), key=lambda array: (len(set(array.dims) & set(result.dims)), array.ndim))
        order = [self.roles[dim] for dim in like.dims]
        spare = [
            dims[axis] for axis in axes if axis in AXES and axis not in self.present and result.sizes[dims[axis]] == 1
        ]
        return result.transpose(*(dims[axis] for axis in order if axis in dims), ...).squeeze(spare)

    def check_coordinates(self) -> None:
        """Arrays with halos differ in size, which the runtime judges."""
        first: dict[tuple[Hashable, int], str] = {}
        for name, array in self.arrays.items():
            for dim in (dim for dim in array.dims if dim in array.indexes or self.roles[dim] == "time"):
                other = first.setdefault((dim, array.sizes[dim] * (self.roles[dim] != "time")), name)
                if not array[dim].variable.equals(self.arrays[other][dim].variable):
                    raise self.interface.fault(f"'{name}' and '{other}' have different coordinates along {dim!r}")


def call_by_names(kernel: Kernel, arguments: dict[str, Any]) -> dict[str, Any]:
    interface, arguments = kernel._interface, dict(arguments)
    chosen = {} if "dims" in interface.arguments else arguments.pop("dims", {})
    if not isinstance(chosen, Mapping):
        raise interface.fault(f"'dims' must be a dict, as in dims={{'lev': 'z'}}, but is {chosen!r:.60}")
    variables = {name: value for name, value in arguments.items() if isinstance(value, xarray.Variable)}
    for name, variable in variables.items():
        arguments[name] = xarray.DataArray(variable.load() if name in kernel.outputs else variable)
    if "z_f" in interface.inputs() and not any(name in arguments for name in HEIGHTS):
        for value in [value for value in arguments.values() if isinstance(value, xarray.DataArray)]:
            arguments = {name: value.coords[name] for name in HEIGHTS if name in value.coords} | arguments
    used = interface.sort_keywords([*arguments, *({"z_f_top"} & set(interface.arguments))]).values()
    arrays = {name: value for name, value in arguments.items() if name in used and isinstance(value, xarray.DataArray)}
    plain = {name: value for name, value in arguments.items() if not isinstance(value, xarray.DataArray)}
    if not arrays:
        return kernel(**plain)
    matching = Matching(kernel, arrays, chosen)
    matching.check_coordinates()
    times = [(name, dim) for name, array in arrays.items() for dim in array.dims if matching.roles[dim] == "time"]
    if times:
        return call_at_each(kernel, plain, arrays, matching.roles, *times[0])
    results = kernel(**plain, **{name: matching.unwrapped(name) for name in arrays})
    given = {name: arguments[name] for name in results if name in arguments and library_of(results[name]) != "jax"}
    return {
        name: given[name] if name in given else matching.wrapped(interface.arguments[name], data)
        for name, data in results.items()
    }


def call_at_each(
    kernel: Kernel,
    plain: dict[str, Any],
    arrays: dict[str, xarray.DataArray],
    roles: Mapping[Hashable, str],
    name: str,
    time: Hashable,
) -> dict[str, Any]:
    """Runs the kernel once for each time, on copies of the outputs that are given, so that a failure writes nothing."""
    given = [output for output in kernel.outputs if output in plain or output in arrays]
    for output in given:
        if output not in arrays or time not in arrays[output].dims:
            raise kernel._interface.fault(f"cannot write to '{output}', which lacks the dimension {time!r} of '{name}'")
        if not getattr(getattr(arrays[output].data, "flags", None), "writeable", True):
            raise kernel._interface.fault(f"cannot write to '{output}', because it is read-only")
    if not arrays[name].sizes[time]:
        raise kernel._interface.fault(f"'{name}' has no points along {time!r}")
    records = []
    for n in range(arrays[name].sizes[time]):
        record = {key: array.isel({time: n}, drop=True, missing_dims="ignore") for key, array in arrays.items()}
        records.append(
            call_by_names(kernel, plain | record | {key: record[key].copy() for key in given} | {"dims": roles})
        )
    along = {key: value.variable for key, value in arrays[name].coords.items() if value.dims == (time,)}
    results = {
        key: xarray.concat([record[key] for record in records], str(time)).assign_coords(along) for key in records[0]
    }
    for output in given:
        arrays[output].variable[...] = results[output].variable
    return results | {output: arrays[output] for output in given}
