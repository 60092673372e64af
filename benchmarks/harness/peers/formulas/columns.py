"""Column stencils, with z fastest.

A staged form computes each flux once, as an array. A recomputed form shifts only its inputs, so it does more arithmetic,
but the compiler can make one kernel of it. In those, f(n) is f at n levels above each cell or its lower face.
"""

from collections.abc import Callable

from .library import Array, Arrays, Library, diff, window

Z = 2


def above(xp: Library, array: Array, nz: int) -> Callable[[int], Array]:
    return lambda n: window(xp, array, Z, n, nz)


def tracer_staged(
    xp: Library, rho: Array, q: Array, w: Array, K: Array, evap: Array, inv_dz_c: Array, inv_dz_f: Array
) -> Arrays:
    a, b, c = q[..., :-2], q[..., 1:-1], q[..., 2:]
    from_below = xp.np.concatenate([q[..., :1], (5 * b - a + 2 * c) * (1 / 6)], Z)
    from_above = xp.np.concatenate([(2 * a + 5 * b - c) * (1 / 6), q[..., -1:]], Z)
    w = w[..., 1:-1]
    advective = 0.5 * (rho[..., :-1] + rho[..., 1:]) * w * xp.np.where(w > 0, from_below, from_above)
    inner = advective - K[..., 1:-1] * diff(q, Z) * inv_dz_f[..., 1:-1]
    flux = xp.np.concatenate([evap, inner, xp.np.zeros_like(evap)], Z)
    return (-diff(flux, Z) * inv_dz_c / rho,)


def tracer_recomputed(
    xp: Library, rho: Array, q: Array, w: Array, K: Array, evap: Array, inv_dz_c: Array, inv_dz_f: Array
) -> Arrays:
    nz, k, where = q.shape[Z], xp.indices(q, Z), xp.np.where
    rho_at, q_at, w_at, K_at, inv_dz_at = (above(xp, array, nz) for array in (rho, q, w, K, inv_dz_f))

    def flux(n: int) -> Array:
        a, b, c, d = q_at(n - 2), q_at(n - 1), q_at(n), q_at(n + 1)
        from_below = where(k == 1 - n, b, (5 * b - a + 2 * c) * (1 / 6))
        from_above = where(k == nz - 1 - n, c, (2 * b + 5 * c - d) * (1 / 6))
        advective = 0.5 * (rho_at(n - 1) + rho_at(n)) * w_at(n) * where(w_at(n) > 0, from_below, from_above)
        return advective - K_at(n) * (c - b) * inv_dz_at(n)

    return ((where(k == 0, evap, flux(0)) - where(k == nz - 1, 0.0, flux(1))) * inv_dz_c / rho,)


def hyper_staged(xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array) -> Arrays:
    def grad(centers: Array) -> Array:
        return diff(centers, Z) * inv_dz_f[..., 1:-1]

    def div(inner_faces: Array) -> Array:
        return diff(xp.pad(inner_faces, Z, 1, 1), Z) * inv_dz_c

    return (-div(K[..., 1:-1] * grad(div(grad(q)))),)


def hyper_recomputed(xp: Library, q: Array, K: Array, inv_dz_c: Array, inv_dz_f: Array) -> Arrays:
    nz = q.shape[Z]
    q_at, K_at, inv_dz_c_at = (above(xp, array, nz) for array in (q, K, inv_dz_c))
    inner = above(xp, inv_dz_f[..., 1:-1], nz)  # its zeros close the walls
    gradient = {n: (q_at(n) - q_at(n - 1)) * inner(n - 1) for n in (-1, 0, 1, 2)}
    laplacian = {n: (gradient[n + 1] - gradient[n]) * inv_dz_c_at(n) for n in (-1, 0, 1)}
    flux = {n: K_at(n) * (laplacian[n] - laplacian[n - 1]) * inner(n - 1) for n in (0, 1)}
    return ((flux[0] - flux[1]) * inv_dz_c,)
