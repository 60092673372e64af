"""The functions of binding.h and capsules.c."""

import ctypes
import os
import weakref
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int, c_int64, c_void_p, py_object

from ._errors import Error

FOLDER = os.path.dirname(os.path.abspath(__file__))

# Compiled kernels find the runtime's functions here.
runtime = ctypes.CDLL(f"{FOLDER}/libbinding.so", ctypes.RTLD_GLOBAL)
runtime.td_last_error.restype = runtime.td_version.restype = c_char_p
runtime.td_bind.argtypes = [c_void_p, c_void_p, c_void_p, c_char_p, c_int, c_bool]
runtime.td_unbind.argtypes = [c_void_p]

with_gil = ctypes.PyDLL(f"{FOLDER}/libbinding.so")
signature, call, check = with_gil.td_signature, with_gil.td_call_capsules, with_gil.td_check_capsules
signature.argtypes, signature.restype = [py_object], py_object
check.argtypes = [c_void_p, py_object, c_char_p]
call.argtypes = [*check.argtypes, c_int, c_void_p]

ERROR_SHAPE = 3  # of td_status
VERSION: str = runtime.td_version().decode()


def get_include() -> str:
    """The folder to give a compiler with -I, for the code that tendril gen writes."""
    return f"{FOLDER}/include"


def get_library() -> str:
    """The static library to link that code with."""
    return f"{FOLDER}/libtendril.a"


def last_error() -> str:
    return str(runtime.td_last_error().decode(errors="replace"))


def open_library(path: str, what: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise Error(f"cannot load {what}: {error}") from None


def stop_threads() -> None:
    """A child of fork would wait for ever for its parent's OpenMP threads. They start again when they are needed."""
    for library in Module.with_openmp.values():
        library.omp_pause_resource_all(1)


os.register_at_fork(before=stop_threads)


class Module:
    """A compiled kernel. It is never unloaded."""

    with_openmp: dict[int | None, ctypes.CDLL] = {}  # one for each OpenMP library  # noqa: RUF012

    def __init__(self, path: str, kernel: str) -> None:
        library = open_library(path, f"the compiled kernel '{kernel}'")
        self.kernel = ctypes.addressof(ctypes.c_char.in_dll(library, f"{kernel}_info"))
        if hasattr(library, "omp_pause_resource_all"):
            Module.with_openmp[ctypes.cast(library.omp_pause_resource_all, c_void_p).value] = library


class Binding:
    """A kernel at one size."""

    def __init__(self, module: Module, cells: Sequence[int], topology: str, left_out: int, has_centers: bool) -> None:
        made = c_void_p()
        sizes = (c_int64 * 3)(*cells)
        status = runtime.td_bind(ctypes.byref(made), module.kernel, sizes, topology.encode(), left_out, has_centers)
        self.address = made.value
        weakref.finalize(self, runtime.td_unbind, made).atexit = False  # CUDA may have ended by then
        if status:
            raise Error(last_error())
