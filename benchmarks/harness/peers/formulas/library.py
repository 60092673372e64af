"""What the formulas need from an array library."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Array: TypeAlias = Any
Arrays: TypeAlias = tuple[Array, ...]


@dataclass(frozen=True)
class Library:
    np: Any  # jax.numpy or torch, for the functions that both spell alike
    pad: Callable[[Array, int, int, int], Array]  # along an axis, with so many zeros before and after
    indices: Callable[[Array, int], Array]  # along an axis of an array, shaped to broadcast against it
    while_loop: Callable[[Callable[..., Array], Callable[..., Arrays], Arrays], Arrays]  # condition, body, state
    vjp: Callable[..., Any] | None = None  # as jax.vjp


def cut(array: Array, axis: int, start: int, stop: int | None) -> Array:
    return array[(slice(None),) * axis + (slice(start, stop),)]


def diff(array: Array, axis: int) -> Array:
    return cut(array, axis, 1, None) - cut(array, axis, 0, -1)


def mean(array: Array, axis: int) -> Array:
    """Of each two neighbours."""
    return 0.5 * (cut(array, axis, 0, -1) + cut(array, axis, 1, None))


def trim(array: Array, axis: int, width: int) -> Array:
    return cut(array, axis, width, -width)


def window(xp: Library, array: Array, axis: int, start: int, length: int) -> Array:
    """Part of an array, with zeros where it reaches past an end."""
    before, after = max(-start, 0), max(start + length - array.shape[axis], 0)
    part = cut(array, axis, start + before, start + length - after)
    return xp.pad(part, axis, before, after) if before or after else part
