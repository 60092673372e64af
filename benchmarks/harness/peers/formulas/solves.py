"""Tridiagonal solves. Sweeps have x fastest, so that a level is contiguous, and form each row as they reach it."""

from collections.abc import Callable

from .library import Array, Arrays, Library

SCAN_UNROLL = 8
VADV_RATE = 3 / 20


def eliminate(below: Arrays, row: Arrays) -> Arrays:
    """The upward step of Thomas's algorithm."""
    lower, diagonal, upper, right = row
    pivot = 1 / (diagonal - lower * below[0])
    return pivot * upper, pivot * (right - lower * below[1])


def sweep_unrolled(rows: list[Arrays]) -> list[Array]:
    eliminated: list[Arrays] = [(0.0, 0.0)]
    for row in rows:
        eliminated.append(eliminate(eliminated[-1], row))
    solution = [eliminated[-1][1]]
    for upper, right in eliminated[-2:0:-1]:
        solution.append(right - upper * solution[-1])
    return solution[::-1]


def implicit_row(q: Array, below: Array, above: Array, scale: Array) -> Arrays:
    lower, upper = scale * below, scale * above
    return lower, 1 - lower - upper, upper, q


def implicit_unrolled(xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array, dt: float) -> Arrays:
    nz, scale = q.shape[0], -dt * inv_dz_c
    conductance = [0.0, *(K[k] * inv_dz_f[k] for k in range(1, nz)), 0.0]
    rows = [implicit_row(q[k], conductance[k], conductance[k + 1], scale[k]) for k in range(nz)]
    return (xp.np.stack(sweep_unrolled(rows)),)


def vadv_row(tendency: Array, below: Array, above: Array, rise_below: Array, rise_above: Array) -> Arrays:
    """The unknown is the new tendency itself, which spares a pass after the solve. The rises are those of v + u."""
    return -below, VADV_RATE + below - above, above, VADV_RATE * (tendency - below * rise_below - above * rise_above)


def vadv_unrolled(xp: Library, v: Array, u: Array, g: Array, s: Array, w: Array) -> Arrays:
    nz = v.shape[0]
    mixing = [0.0, *((w[k, :, :-1] + w[k, :, 1:]) * 0.125 for k in range(1, nz)), 0.0]
    both = [v[k] + u[k] for k in range(nz)]
    rise = [0.0, *(both[k] - both[k - 1] for k in range(1, nz)), 0.0]
    rows = [vadv_row(g[k] + s[k], mixing[k], mixing[k + 1], rise[k], rise[k + 1]) for k in range(nz)]
    return (xp.np.stack(sweep_unrolled(rows)),)


# The rest is for JAX alone.


def sweep_scanned(row_at: Callable[[Array], Arrays], like: Array) -> Array:
    from jax import lax, numpy

    def up(below: Arrays, k: Array) -> tuple[Arrays, Arrays]:
        eliminated = eliminate(below, row_at(k))
        return eliminated, eliminated

    def down(above: Array, eliminated: Arrays) -> Arrays:
        level = eliminated[1] - eliminated[0] * above
        return level, level

    zero = numpy.zeros_like(like[0])
    _, eliminated = lax.scan(up, (zero, zero), numpy.arange(like.shape[0]), unroll=SCAN_UNROLL)
    return lax.scan(down, zero, eliminated, reverse=True, unroll=SCAN_UNROLL)[1]


def implicit_scanned(xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array, dt: float) -> Arrays:
    closed = xp.pad(inv_dz_f[1:-1], 0, 1, 1)

    def row_at(k: Array) -> Arrays:
        return implicit_row(q[k], K[k] * closed[k], K[k + 1] * closed[k + 1], -dt * inv_dz_c[k])

    return (sweep_scanned(row_at, q),)


def implicit_primitive(xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array, dt: float) -> Arrays:
    """With z fastest, as cuSPARSE wants it."""
    from jax.lax.linalg import tridiagonal_solve

    conductance = K * xp.pad(inv_dz_f[..., 1:-1], 2, 1, 1)
    lower, diagonal, upper, _ = implicit_row(q, conductance[..., :-1], conductance[..., 1:], -dt * inv_dz_c)
    return (tridiagonal_solve(lower, diagonal, upper, q[..., None])[..., 0],)


def vadv_scanned(xp: Library, v: Array, u: Array, g: Array, s: Array, w: Array) -> Arrays:
    top = v.shape[0] - 1

    def row_at(k: Array) -> Arrays:
        under, over = xp.np.maximum(k - 1, 0), xp.np.minimum(k + 1, top)
        below = xp.np.where(k > 0, (w[k][:, :-1] + w[k][:, 1:]) * 0.125, 0.0)
        above = xp.np.where(k < top, (w[over][:, :-1] + w[over][:, 1:]) * 0.125, 0.0)
        here = v[k] + u[k]
        return vadv_row(g[k] + s[k], below, above, here - (v[under] + u[under]), v[over] + u[over] - here)

    return (sweep_scanned(row_at, v),)
