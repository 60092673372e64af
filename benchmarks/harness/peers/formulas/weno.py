"""WENO-Z advection, with x fastest. As in tendril, a face has one reconstruction, on differences, with four divisions."""

from .library import Array, Arrays, Library, cut, diff

Z, Y, X = 0, 1, 2
EPSILON = 9.99999993922529e-9
HALO = 3


def weight(ideal: float, tau: Array, roughness: Array) -> Array:
    ratio = tau / (roughness + EPSILON)
    return ideal * (1 + ratio * ratio)


def upwind(xp: Library, velocity: Array, cells: list[Array]) -> list[Array]:
    """Of the cells around a face, those that it uses, in the direction of the flow."""
    forward = velocity > 0
    return [xp.np.where(forward, cells[n], cells[-1 - n]) for n in range(len(cells) - 1)]


def flux3(xp: Library, velocity: Array, cells: list[Array]) -> Array:
    a, b, c = upwind(xp, velocity, cells)
    behind, ahead = b - a, c - b
    tau = abs(ahead * ahead - behind * behind)
    w0, w1 = weight(2 / 3, tau, ahead * ahead), weight(1 / 3, tau, behind * behind)
    return velocity * (b + 0.5 * (w0 * ahead + w1 * behind) / (w0 + w1))


def flux5(xp: Library, velocity: Array, cells: list[Array]) -> Array:
    a, b, c, d, e = upwind(xp, velocity, cells)
    r0, r1, r2, r3 = b - a, c - b, d - c, e - d
    beta0 = 3.25 * (r3 - r2) ** 2 + 0.75 * (r3 - 3 * r2) ** 2
    beta1 = 3.25 * (r2 - r1) ** 2 + 0.75 * (r2 + r1) ** 2
    beta2 = 3.25 * (r1 - r0) ** 2 + 0.75 * (3 * r1 - r0) ** 2
    tau = abs(beta0 - beta2)
    w0, w1, w2 = weight(0.3, tau, beta0), weight(0.6, tau, beta1), weight(0.1, tau, beta2)
    rise = w0 * (4 * r2 - r3) + w1 * (r1 + 2 * r2) + w2 * (5 * r1 - 2 * r0)
    return velocity * (c + rise / (6 * (w0 + w1 + w2)))


def vertical_outflow(xp: Library, c: Array, w: Array) -> Array:
    """The order falls toward the walls, so the faces near them are computed apart. Joining them would be a copy."""
    nz = c.shape[Z]

    def around(first: int, last: int, reach: int) -> list[Array]:
        return [c[first + n : last + 1 + n] for n in range(-reach, reach)]

    def centred(f: int) -> Array:
        return w[f : f + 1] * 0.5 * (c[f - 1 : f] + c[f : f + 1])

    def third(f: int) -> Array:
        return flux3(xp, w[f : f + 1], around(f, f, 2))

    wall, inner = xp.np.zeros_like(w[:1]), flux5(xp, w[3 : nz - 2], around(3, nz - 3, 3))
    low = diff(xp.np.concatenate([wall, centred(1), third(2), wall], Z), Z)
    high = diff(xp.np.concatenate([wall, third(nz - 2), centred(nz - 1), wall], Z), Z)
    return xp.pad(inner, Z, 2, 3) - xp.pad(inner, Z, 3, 2) + xp.pad(low, Z, 0, nz - 3) + xp.pad(high, Z, nz - 3, 0)


def rolled(xp: Library, c: Array, u: Array, v: Array, w: Array, inv_dz_c: Array, dx: float, dy: float) -> Arrays:
    def outflow(velocity: Array, axis: int) -> Array:
        flux = flux5(xp, velocity, [xp.np.roll(c, -n, axis) for n in range(-3, 3)])
        return xp.np.roll(flux, -1, axis) - flux

    return (outflow(u, X) * (-1 / dx) - outflow(v, Y) * (1 / dy) - vertical_outflow(xp, c, w) * inv_dz_c,)


def with_halos(xp: Library, c: Array, u: Array, v: Array, w: Array, inv_dz_c: Array, dx: float, dy: float) -> Arrays:
    """c, u and v come with their periodic halos filled."""

    def outflow(velocity: Array, axis: int, other: int) -> Array:
        faces, lines = w.shape[axis] + 1, cut(c, other, HALO, -HALO)
        velocity = cut(cut(velocity, other, HALO, -HALO), axis, HALO, HALO + faces)
        return diff(flux5(xp, velocity, [cut(lines, axis, n, n + faces) for n in range(6)]), axis)

    vertical = vertical_outflow(xp, c[:, HALO:-HALO, HALO:-HALO], w) * inv_dz_c
    return (outflow(u, X, Y) * (-1 / dx) - outflow(v, Y, X) * (1 / dy) - vertical,)
