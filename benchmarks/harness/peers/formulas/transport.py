"""The transport of examples/real/ppm.lua, in any layout. Each slope, edge and flux is computed once, as an array."""

from .everyday import Axes
from .library import Array, Arrays, Library, cut, diff, mean, trim

HALO = 3


def crossing(xp: Library, c: Array, courant: Array, axis: int) -> Array:
    """The mean of c over what crosses each face. c has its halo along the axis, and the faces have none."""
    least, most, where = xp.np.minimum, xp.np.maximum, xp.np.where

    def signed(size: Array, like: Array) -> Array:
        return where(like < 0, -size, size)

    before, c, after = cut(c, axis, 0, -2), trim(c, axis, 1), cut(c, axis, 2, None)
    centered = (after - before) * 0.25
    room = least(most(most(before, after), c) - c, c - least(least(before, after), c))
    slope = signed(least(abs(centered), room), centered)
    edge = mean(c, axis) - diff(slope, axis) * (1 / 3)
    c, slope = trim(c, axis, 1), trim(slope, axis, 1)
    left = -signed(least(abs(2 * slope), abs(cut(edge, axis, 0, -1) - c)), slope)
    right = signed(least(abs(2 * slope), abs(cut(edge, axis, 1, None) - c)), slope)

    def donor(behind: Array, ahead: Array) -> Array:
        return where(courant > 0, cut(behind, axis, 0, -1), cut(ahead, axis, 1, None))

    part, both = abs(courant), left + right
    return donor(c, c) + (1 - part) * (donor(right, left) - part * donor(both, both))


def ppm(axes: Axes, xp: Library, q: Array, dp: Array, area: Array, *faces: Array) -> Arrays:
    """The faces are cx, xfx and mfx, and then the same along y. Only dp and the mass fluxes have no halo."""
    x, y, _ = axes
    cx, xfx, mfx, cy, yfx, mfy = faces

    def inner(axis: int, courant: Array, swept: Array) -> tuple[Array, Array]:
        """The values at the faces, and q advected by them. Both keep their halo along the other axis."""
        values, swept, own_area = (
            crossing(xp, q, trim(courant, axis, HALO), axis),
            trim(swept, axis, HALO),
            trim(area, axis, HALO),
        )
        return values, (trim(q, axis, HALO) * own_area - diff(swept * values, axis)) / (own_area - diff(swept, axis))

    def inside(array: Array) -> Array:
        return trim(trim(array, x, HALO), y, HALO)

    (inner_x, q_x), (inner_y, q_y) = inner(x, cx, xfx), inner(y, cy, yfx)
    flux_x = (crossing(xp, q_y, inside(cx), x) + trim(inner_x, y, HALO)) * 0.5 * mfx
    flux_y = (crossing(xp, q_x, inside(cy), y) + trim(inner_y, x, HALO)) * 0.5 * mfy
    mass = dp * inside(area)
    return ((inside(q) * mass - diff(flux_x, x) - diff(flux_y, y)) / (mass - diff(mfx, x) - diff(mfy, y)),)
