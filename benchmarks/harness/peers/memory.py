"""Arrays for tendril and plain CUDA: NumPy's on the host, and CuPy's on a GPU."""

import importlib
from typing import Any

import numpy as np

from .formulas.library import Array
from .problem import Indices, Numbers


class Host:
    library: Any = np

    def allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return self.library.full(shape, np.nan, dtype)

    def take(self, array: Array, along: Indices) -> Array:
        for axis, indices in enumerate(along):
            array = array.take(self.library.asarray(indices), axis)
        return array

    def spread(self, to: Array, tile: Numbers, along: Indices) -> None:
        to[...] = self.take(self.library.asarray(tile), along)

    def sample(self, source: Array, along: Indices) -> Numbers:
        return np.asarray(self.take(source, along))

    def copy(self, to: Array, source: Array) -> None:
        np.copyto(to, source)

    def wait(self) -> None:
        """Calls on the host have finished when they return."""


class Device(Host):
    """Work goes to the default stream."""

    def __init__(self) -> None:
        self.library = importlib.import_module("cupy")
        self.library.cuda.set_allocator(None)  # a pool would keep memory that is no part of the workload's
        self.library.cuda.runtime.free(0)  # opens the GPU

    def sample(self, source: Array, along: Indices) -> Numbers:
        return np.asarray(self.take(source, along).get())

    def copy(self, to: Array, source: Array) -> None:
        to.data.copy_from_device_async(source.data, to.nbytes)

    def wait(self) -> None:
        self.library.cuda.runtime.deviceSynchronize()
