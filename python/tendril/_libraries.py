"""What a direct call needs of a library of arrays, and NumPy's answers."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrangement import Shaped
from ._errors import Error, warn_if_large

FLOAT64 = np.dtype(np.float64)
REAL_NUMBERS = (float, int, np.floating)


def as_numpy(name: str, value: Any, is_written: bool = False) -> NDArray[Any]:
    """Without a copy, if it is an array. Masked points become NaN."""
    if not is_written and isinstance(value, list | tuple) and any(map(np.ma.isMaskedArray, value)):
        value = [as_numpy(name, row) for row in value]
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value) and value.dtype.kind in "biuf":
        if is_written:
            raise Error(f"cannot write to '{name}', because it has masked points; give its .data")
        warn_if_large(name, value.nbytes, "it has masked points, which become NaN")
        value = np.ma.filled(value.astype(np.result_type(value.dtype, np.float32), copy=False), math.nan)
    has_dlpack = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)
    if is_written and not has_dlpack and not isinstance(value, np.ndarray):
        raise Error(f"cannot write to '{name}', which is a {type(value).__name__} and not an array")
    try:
        return np.from_dlpack(value) if has_dlpack else np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"'{name}' is not an array that NumPy can read: {error}") from None


def as_plain_numpy(name: str, value: Any) -> NDArray[Any]:
    """As other libraries take it."""
    array = as_numpy(name, value)
    if array.dtype.kind not in "biuf":
        raise Error(f"'{name}' holds {array.dtype}, but must hold real numbers")
    dtype = np.dtype(np.float64) if array.itemsize > 8 else array.dtype.newbyteorder("=")
    is_plain = array.dtype == dtype and array.flags.aligned
    if is_plain and all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides):
        return array
    warn_if_large(name, array.nbytes, "only NumPy knows its strides or its type")
    return array.astype(dtype)


def as_number(name: str, value: Any) -> float:
    try:
        if isinstance(value, REAL_NUMBERS):
            return float(value)
        number = value.item() if hasattr(value, "item") and not np.ma.is_masked(value) else value
        is_time = getattr(getattr(value, "dtype", None), "kind", "") in ("m", "M")  # its item may be nanoseconds
        if not is_time and not isinstance(number, str | bytes):
            return float(number)
    except (OverflowError, RuntimeError, TypeError, ValueError):
        pass
    kind = f"has the shape {tuple(value.shape)}" if getattr(value, "shape", ()) else f"is {value!r:.60}"
    raise Error(f"'{name}' must be one real number, but {kind}")


def as_heights(name: str, value: Any) -> NDArray[np.float64]:
    is_ready = type(value) is np.ndarray and value.dtype is FLOAT64
    return value if is_ready else as_plain_numpy(name, value).astype(np.float64)


class Library:
    """NumPy, unless a subclass says otherwise. A GPU is its number, and the host is -1."""

    types: tuple[type, ...] = (np.ndarray,)  # of the arrays that need no `adopt`

    def adopt(self, name: str, value: Any, is_written: bool) -> Any:
        return as_numpy(name, value, is_written)

    def describe(self, name: str, array: Any) -> Shaped:
        size = array.itemsize or 1
        is_aligned = array.flags.aligned and all(stride % size == 0 for stride in array.strides)
        flaw = "it has the other byte order" if not array.dtype.isnative else "" if is_aligned else "it is not aligned"
        return Shaped(array.shape, [n // size for n in array.strides], array.dtype.name, flaw, array.flags.writeable)

    def export(self, arrays: Sequence[Any]) -> list[object]:
        """DLPack's capsules, for the library's current stream. It fails if they would lack what `describe` says."""
        return [array.__dlpack__(max_version=(1, 0)) for array in arrays]  # only this form can be read-only

    def allocator(self, shape: Sequence[int], order: Sequence[int], dtype: str, gpu: int) -> Callable[[], Any]:
        """It makes empty arrays, whose axes are in that order from the slowest."""
        return dense_allocator(np, shape, order, dtype)

    def assign(self, to: Any, source: Any) -> None:
        with np.errstate(all="ignore"):
            to[...] = source

    def are_equal(self, copy: Any, source: Any) -> bool:
        return bool((copy == source).all())

    def on_host(self, value: Any) -> Any:
        return value

    def architecture(self, gpu: int) -> str:
        raise NotImplementedError

    def stream(self, gpu: int) -> int:
        raise NotImplementedError


def dense_allocator(module: Any, shape: Sequence[int], order: Sequence[int], dtype: str) -> Callable[[], Any]:
    """For NumPy or CuPy."""
    empty = partial(module.ndarray, tuple(shape[axis] for axis in order), np.dtype(dtype))
    places = sorted(range(len(order)), key=order.__getitem__)
    return empty if places == sorted(places) else lambda: empty().transpose(places)


NUMPY = Library()
