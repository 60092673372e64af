"""Reads and writes .npy files of doubles, so that these tests need nothing but Python."""

import ast
import struct
from pathlib import Path


def load(path: Path) -> tuple[tuple[int, ...], list[float]]:
    """The shape, and the numbers in C order."""
    data = path.read_bytes()
    start = 10 + struct.unpack_from("<H", data, 8)[0]
    header = ast.literal_eval(data[10:start].decode())
    assert header["descr"] == "<f8" and not header["fortran_order"], header
    return header["shape"], [number for (number,) in struct.iter_unpack("<d", data[start:])]


def save(path: Path, shape: tuple[int, ...], numbers: list[float]) -> None:
    header = repr({"descr": "<f8", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack(f"<H118s{len(numbers)}d", 118, header.encode(), *numbers))
