"""How a workload is described, and how every peer gets the same inputs without large arrays on the host.

An input repeats a small tile. Spreading a tile, and sampling an output, are both a `take`: the points of an array at
given indices along each axis. Everything here is indexed (x, y, z), until `arranged` puts it in a layout's order.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..tools import PRECISIONS
from .formulas.library import Arrays

Size: TypeAlias = tuple[int, int, int]
Numbers: TypeAlias = NDArray[Any]
Indices: TypeAlias = list[NDArray[np.int64]]
T = TypeVar("T")

TYPES = {"f32": np.float32, "f64": np.float64}
TILE = (251, 13, 67)  # primes, so that no block or warp sees the same numbers as its neighbour
SAMPLED_AT_EACH_END, SAMPLED_AT_RANDOM = 6, 28


@dataclass(frozen=True)
class Field:
    name: str
    location: str = "ccc"
    values: tuple[float, float] | Callable[[int], Numbers] = (1, 2)  # a range to draw from, or the tile for an nz
    halo: int = 0  # along x and y
    margin: int = 0  # of an output: the outer layers that are not compared


@dataclass(frozen=True)
class Form:
    """One way to write a workload for some of the peers. The table shows each peer's fastest."""

    name: str
    peers: tuple[str, ...]
    layout: str
    function: Callable[..., Arrays] | None = None  # for JAX and torch
    wrapped: Mapping[str, int] = field(default_factory=dict)  # inputs that get a periodic halo along x and y
    scratch: int = 0  # the spare fields that its `launch` takes
    compiles_slowly: bool = False  # so it starts first, and XLA does not hold the device to tune it


@dataclass(frozen=True)
class Workload:
    """Plain CUDA is in benchmarks/plain/NAME.cu. An output with the name of an input is updated in place."""

    name: str
    script: str  # in examples/, without .lua
    kernel: str  # or several, with spaces between them
    size: Size
    inputs: tuple[Field, ...]
    outputs: tuple[Field, ...]
    forms: tuple[Form, ...]
    scalars: Mapping[str, float] = field(default_factory=dict)
    topology: str = "bbb"  # bounded, periodic or halo
    options: Mapping[str, str] = field(default_factory=dict)  # one for tendril, by precision
    precisions: tuple[str, ...] = PRECISIONS
    passes: int = 1  # how many times its traffic is that of its inputs and outputs
    restarts: bool = False  # whether its work depends on its state, so that each timed call must start afresh


def arranged(along_xyz: Sequence[T], layout: str) -> list[T]:
    """From the slowest axis of a layout to the fastest."""
    return [along_xyz["xyz".index(axis)] for axis in reversed(layout)]


def face_heights(nz: int) -> Numbers:
    levels = np.arange(nz + 1.0)
    return np.asarray(levels * (1 + levels / (2 * nz)))


@dataclass(frozen=True)
class Problem:
    """A workload at a size and a precision, in one form. Its methods use the order of that form's layout."""

    workload: Workload
    form: Form
    size: Size
    precision: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(TYPES[self.precision])

    def extents(self, of: Field) -> list[int]:
        """Along x, y and z, with the field's own halo."""
        axes = zip(of.location, self.workload.topology, self.size, (of.halo, of.halo, 0))
        return [1 if at == "-" else n + (at == "f" and topology != "p") + 2 * halo for at, topology, n, halo in axes]

    def shape(self, of: Field) -> tuple[int, ...]:
        wrap = self.form.wrapped.get(of.name, 0)
        nx, ny, nz = self.extents(of)
        return tuple(arranged((nx + 2 * wrap, ny + 2 * wrap, nz), self.form.layout))

    def tile(self, of: Field) -> tuple[Numbers, Indices]:
        """With the indices that spread it over the field."""
        extents, wrap = self.extents(of), self.form.wrapped.get(of.name, 0)
        if callable(of.values):
            tile = of.values(self.size[2])
        else:
            tile = np.random.default_rng(zlib.crc32(of.name.encode())).uniform(*of.values, np.minimum(extents, TILE))
        indices = [np.arange(-h, n + h) % n % period for n, h, period in zip(extents, (wrap, wrap, 0), tile.shape)]
        tile = np.ascontiguousarray(tile.transpose(arranged(range(3), self.form.layout)), self.dtype)
        return tile, arranged(indices, self.form.layout)

    def sampled(self, of: Field, shape: Sequence[int]) -> Indices:
        """Where an output is compared. Its array may lack the margin."""
        indices = []
        for n in self.extents(of):
            inside = np.arange(of.margin, n - of.margin)
            drawn = np.random.default_rng(n).choice(inside, SAMPLED_AT_RANDOM)
            indices.append(np.unique([*inside[:SAMPLED_AT_EACH_END], *drawn, *inside[-SAMPLED_AT_EACH_END:]]))
        if tuple(shape) == self.shape(of):
            return arranged(indices, self.form.layout)
        if tuple(n + 2 * of.margin for n in shape) == self.shape(of):
            return arranged([along - of.margin for along in indices], self.form.layout)
        raise ValueError(f"{of.name} has the shape {tuple(shape)}, not {self.shape(of)}")

    def in_xyz_order(self, sample: Numbers) -> Numbers:
        return sample.transpose(np.argsort(arranged(range(3), self.form.layout)))

    def compulsory_bytes(self) -> int:
        """Profiles do not count."""
        fields = [of for of in self.workload.inputs + self.workload.outputs if not of.location.startswith("--")]
        return sum(int(np.prod(self.extents(of))) for of in fields) * self.dtype.itemsize * self.workload.passes
