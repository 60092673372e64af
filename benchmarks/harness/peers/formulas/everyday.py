"""The kernels of examples/ordinary, in any layout: each function first takes the places of x, y and z in its arrays.

Each flux is computed once, as an array. A closed wall is a padding of zeros, and a periodic axis is rolled.
"""

import math
from typing import NamedTuple

from .library import Array, Arrays, Library, cut, diff, mean, trim


class Axes(NamedTuple):
    x: int
    y: int
    z: int


def closed_diff(xp: Library, inner_faces: Array, axis: int) -> Array:
    return diff(xp.pad(inner_faces, axis, 1, 1), axis)


def periodic_diff(xp: Library, faces: Array, axis: int) -> Array:
    return xp.np.roll(faces, -1, axis) - faces


def from_behind(a: Array, b: Array, c: Array) -> Array:
    """The third-order value between b and c."""
    return (5 * b - a + 2 * c) * (1 / 6)


def advection(
    axes: Axes, xp: Library, q: Array, u: Array, v: Array, w: Array, inv_dz_c: Array, dx: float, dy: float
) -> Arrays:
    """q has a halo of 2."""
    x, y, z = axes

    def outflow(velocity: Array, axis: int, other: int) -> Array:
        a, b, c, d = (cut(trim(q, other, 2), axis, n, n + velocity.shape[axis]) for n in range(4))
        return diff(velocity * xp.np.where(velocity > 0, from_behind(a, b, c), from_behind(d, c, b)), axis)

    own, inner_w = trim(trim(q, x, 2), y, 2), trim(w, z, 1)
    a, b, c = cut(own, z, 0, -2), trim(own, z, 1), cut(own, z, 2, None)
    from_below = xp.np.concatenate([cut(own, z, 0, 1), from_behind(a, b, c)], z)
    from_above = xp.np.concatenate([from_behind(c, b, a), cut(own, z, -1, None)], z)
    vertical = closed_diff(xp, inner_w * xp.np.where(inner_w > 0, from_below, from_above), z) * inv_dz_c
    return (outflow(u, x, y) * (-1 / dx) - outflow(v, y, x) * (1 / dy) - vertical,)


def continuity(
    axes: Axes, xp: Library, q: Array, u: Array, v: Array, dz_c: Array, inv_dz_c: Array, dx: float, dy: float
) -> Arrays:
    x, y, z = axes
    w = xp.np.cumsum((periodic_diff(xp, u, x) * (-1 / dx) - diff(v, y) * (1 / dy)) * dz_c, z)
    return xp.pad(w, z, 1, 0), -closed_diff(xp, cut(w, z, 0, -1) * mean(q, z), z) * inv_dz_c


def diagnostics(
    axes: Axes, xp: Library, rho: Array, u: Array, v: Array, w: Array, dz_c: Array, dt: float, dx: float, dy: float
) -> Arrays:
    x, y, z = axes
    rate = abs(mean(u, x)) * (1 / dx) + abs(mean(v, y)) * (1 / dy) + abs(mean(w, z)) / dz_c
    mass = rho * (dx * dy * dz_c)
    energy = mass * (mean(u * u, x) + mean(v * v, y) + mean(w * w, z))
    return tuple(total.reshape(1, 1, 1) for total in (dt * rate.max(), mass.sum(), 0.5 * energy.sum()))


def diffusion(
    axes: Axes, xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array, dx: float, dy: float
) -> Arrays:
    x, y, z = axes
    along_x = periodic_diff(xp, 0.5 * (xp.np.roll(K, 1, x) + K) * (q - xp.np.roll(q, 1, x)), x)
    along_y = closed_diff(xp, mean(K, y) * diff(q, y), y)
    along_z = closed_diff(xp, mean(K, z) * diff(q, z) * trim(inv_dz_f, z, 1), z)
    return (along_x * (1 / dx**2) + along_y * (1 / dy**2) + along_z * inv_dz_c,)


def smoothed(axes: Axes, xp: Library, q: Array) -> Arrays:
    """The kernel `filter`. It returns a smaller array."""
    for axis in axes:
        q = (cut(q, axis, 0, -2) + 2 * trim(q, axis, 1) + cut(q, axis, 2, None)) * 0.25
    return (q,)


def laplacian(axes: Axes, xp: Library, u: Array, dx: float, dy: float, h: float) -> Arrays:
    """Returns a smaller array."""
    x, y, z = axes

    def second(axis: int, one: int, other: int) -> Array:
        lines = trim(trim(u, one, 1), other, 1)
        return cut(lines, axis, 0, -2) - 2 * trim(lines, axis, 1) + cut(lines, axis, 2, None)

    return (second(x, y, z) * (1 / dx**2) + second(y, x, z) * (1 / dy**2) + second(z, x, y) * (1 / h**2),)


def sponge(
    axes: Axes, xp: Library, q: Array, q_ref: Array, z_c: Array, z_f: Array, start: float, tau: float, H: float
) -> Arrays:
    part = (z_c - start) / (cut(z_f, axes.z, -1, None) - start)
    strength = xp.np.where(z_c > start, xp.np.sin(math.pi / 2 * part) ** 2, 0.0) / tau
    return (-strength * (q - q_ref * xp.np.exp(-z_c / H)),)


def two_stages(axes: Axes, xp: Library, q: Array, u: Array, v: Array, dt: float, dx: float, dy: float) -> Arrays:
    def outflow(f: Array, velocity: Array, axis: int) -> Array:
        a, b, d = (xp.np.roll(f, shift, axis) for shift in (2, 1, -1))
        return periodic_diff(xp, velocity * (7 * (b + f) - (a + d)) * (1 / 12), axis)

    def stepped(f: Array) -> Array:
        return f - outflow(f, u, axes.x) * (dt / dx) - outflow(f, v, axes.y) * (dt / dy)

    return (0.5 * (q + stepped(stepped(q))),)
