"""The Laplacian, heat and hdiff, with x fastest. Staged and recomputed mean what they do in columns.py."""

from .library import Array, Arrays, Library, diff, window

Z, Y, X = 0, 1, 2


def laplacian_interior(xp: Library, u: Array, inv_hx2: float, inv_hy2: float, inv_hz2: float) -> Arrays:
    """Returns a smaller array."""
    along_x = (u[1:-1, 1:-1, :-2] + u[1:-1, 1:-1, 2:]) * inv_hx2
    along_y = (u[1:-1, :-2, 1:-1] + u[1:-1, 2:, 1:-1]) * inv_hy2
    along_z = (u[:-2, 1:-1, 1:-1] + u[2:, 1:-1, 1:-1]) * inv_hz2
    return (along_x + along_y + along_z - u[1:-1, 1:-1, 1:-1] * (2 * (inv_hx2 + inv_hy2 + inv_hz2)),)


def laplacian_whole(xp: Library, u: Array, inv_hx2: float, inv_hy2: float, inv_hz2: float) -> Arrays:
    """Also writes the outer layer, with values that mean nothing, so that rows stay aligned."""

    def pair(axis: int) -> Array:
        return window(xp, u, axis, -1, u.shape[axis]) + window(xp, u, axis, 1, u.shape[axis])

    return (pair(X) * inv_hx2 + pair(Y) * inv_hy2 + pair(Z) * inv_hz2 - u * (2 * (inv_hx2 + inv_hy2 + inv_hz2)),)


def heat_interior(xp: Library, T: Array, C: Array, dt: float, conductivity: float, *inv_h2: float) -> Arrays:
    return (T[1:-1, 1:-1, 1:-1] + dt * conductivity * C[1:-1, 1:-1, 1:-1] * laplacian_interior(xp, T, *inv_h2)[0],)


def heat_whole(xp: Library, T: Array, C: Array, dt: float, conductivity: float, *inv_h2: float) -> Arrays:
    return (T + dt * conductivity * C * laplacian_whole(xp, T, *inv_h2)[0],)


def limited(xp: Library, flux: Array, rise: Array) -> Array:
    return xp.np.where(flux * rise > 0, 0.0, flux)


def hdiff_staged(xp: Library, phi: Array, kappa: Array) -> Arrays:
    laplacian = 4 * phi[:, 1:-1, 1:-1] - (phi[:, 1:-1, 2:] + phi[:, 1:-1, :-2] + phi[:, 2:, 1:-1] + phi[:, :-2, 1:-1])
    flux_x = limited(xp, diff(laplacian[:, 1:-1], X), diff(phi[:, 2:-2, 1:-1], X))
    flux_y = limited(xp, diff(laplacian[:, :, 1:-1], Y), diff(phi[:, 1:-1, 2:-2], Y))
    return (phi[:, 2:-2, 2:-2] - kappa * (diff(flux_x, X) + diff(flux_y, Y)),)


def hdiff_recomputed(xp: Library, phi: Array, kappa: Array) -> Arrays:
    _, ny, nx = kappa.shape

    def at(i: int, j: int) -> Array:
        return phi[:, 2 + j : 2 + j + ny, 2 + i : 2 + i + nx]

    def laplacian(i: int, j: int) -> Array:
        return 4 * at(i, j) - (at(i + 1, j) + at(i - 1, j) + at(i, j + 1) + at(i, j - 1))

    here = laplacian(0, 0)

    def outflow(i: int, j: int) -> Array:
        return limited(xp, laplacian(i, j) - here, at(i, j) - at(0, 0))

    return (at(0, 0) - kappa * (outflow(1, 0) + outflow(-1, 0) + outflow(0, 1) + outflow(0, -1)),)
