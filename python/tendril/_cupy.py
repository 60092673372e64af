"""CuPy's arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import cupy

from ._arrangement import Shaped
from ._errors import Error, warn_if_large
from ._libraries import Library, as_plain_numpy, dense_allocator


class CuPy(Library):
    types = (cupy.ndarray,)

    def adopt(self, name: str, value: Any, is_written: bool) -> Any:
        if isinstance(value, cupy.ndarray):
            return value
        if is_written:
            raise Error(f"cannot write to '{name}', because the call runs on a GPU and it is not an array of CuPy")
        array = as_plain_numpy(name, value)
        warn_if_large(name, array.nbytes, "it is not on the GPU")
        return cupy.asarray(array)

    def describe(self, name: str, array: Any) -> Shaped:
        size = array.itemsize
        flaw = "it is not aligned" if any(n % min(size, 8) for n in (array.data.ptr, *array.strides)) else ""
        gpu = array.data.device_id if array.size else cupy.cuda.Device().id
        return Shaped(array.shape, [n // size for n in array.strides], array.dtype.name, flaw, gpu=gpu)

    def export(self, arrays: Sequence[Any]) -> list[object]:
        return [array.__dlpack__(stream=-1) for array in arrays]

    def allocator(self, shape: Sequence[int], order: Sequence[int], dtype: str, gpu: int) -> Callable[[], Any]:
        empty = dense_allocator(cupy, shape, order, dtype)

        def on_gpu() -> Any:
            if cupy.cuda.runtime.getDevice() == gpu:
                return empty()
            with cupy.cuda.Device(gpu):
                return empty()

        return on_gpu

    def assign(self, to: Any, source: Any) -> None:
        with to.device:
            to[...] = source

    def on_host(self, value: Any) -> Any:
        return value.get() if isinstance(value, cupy.ndarray) else value

    def architecture(self, gpu: int) -> str:
        return f"sm_{cupy.cuda.Device(gpu).compute_capability}"

    def stream(self, gpu: int) -> int:
        return int(cupy.cuda.get_current_stream(gpu).ptr)


CUPY = CuPy()
