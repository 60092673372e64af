"""Arrays for the peers that are compiled to a shared library: on the host by NumPy, and on a GPU by memory.cu."""

import ctypes
from ctypes import c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..tools import SHARED_LIBRARY, nvcc, output_of
from .peer import Setting
from .problem import Indices, Numbers


@dataclass(frozen=True)
class Buffer:
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def bytes(self) -> int:
        return int(np.prod(self.shape)) * self.dtype.itemsize


class Host:
    """Arrays start as NaN, and last as long as the process."""

    def __init__(self) -> None:
        self.arrays: dict[int, Numbers] = {}

    def allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Buffer:
        array = np.full(shape, np.nan, dtype)
        self.arrays[array.ctypes.data] = array
        return Buffer(array.ctypes.data, shape, dtype)

    def spread(self, to: Buffer, tile: Numbers, along: Indices) -> None:
        self.arrays[to.address][...] = tile[np.ix_(*along)]

    def sample(self, source: Buffer, along: Indices) -> Numbers:
        return self.arrays[source.address][np.ix_(*along)]

    def copy(self, to: Buffer, source: Buffer) -> None:
        np.copyto(self.arrays[to.address], self.arrays[source.address])

    def wait(self) -> None:
        """Calls on the host have finished when they return."""


def build_device_library(setting: Setting) -> None:
    source = Path(__file__).with_suffix(".cu")
    output_of([*nvcc(setting.architecture), *SHARED_LIBRARY, str(source), "-o", str(setting.folder / "memory.so")])


class Device:
    """The same on a GPU."""

    def __init__(self, setting: Setting) -> None:
        self.library = ctypes.CDLL(str(setting.folder / "memory.so"))
        self.library.describe_error.restype = ctypes.c_char_p
        self.check(self.library.open_device())

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(f"CUDA: {self.library.describe_error(status).decode()}")

    def allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Buffer:
        address = c_void_p()
        self.check(self.library.allocate(ctypes.byref(address), c_size_t(Buffer(0, shape, dtype).bytes)))
        return Buffer(address.value or 0, shape, dtype)

    def spread(self, to: Buffer, tile: Numbers, along: Indices) -> None:
        self.take(to, self.uploaded(tile), along)

    def sample(self, source: Buffer, along: Indices) -> Numbers:
        sample = np.empty([len(indices) for indices in along], source.dtype)
        taken = self.allocate(sample.shape, sample.dtype)
        self.take(taken, source, along)
        self.copy(Buffer(sample.ctypes.data, sample.shape, sample.dtype), taken)
        self.wait()
        return sample

    def copy(self, to: Buffer, source: Buffer) -> None:
        self.check(self.library.copy_bytes(c_void_p(to.address), c_void_p(source.address), c_size_t(to.bytes)))

    def wait(self) -> None:
        self.check(self.library.wait_for_device())

    def uploaded(self, array: Numbers) -> Buffer:
        buffer = self.allocate(array.shape, array.dtype)
        self.copy(buffer, Buffer(array.ctypes.data, array.shape, array.dtype))
        self.wait()
        return buffer

    def take(self, to: Buffer, source: Buffer, along: Indices) -> None:
        indices = self.uploaded(np.concatenate(along, dtype=np.int64))
        addresses = [c_void_p(buffer.address) for buffer in (to, source, indices)]
        shapes = [(c_int64 * 3)(*buffer.shape) for buffer in (to, source)]
        self.check(self.library.take(*addresses, *shapes, to.dtype.itemsize))
