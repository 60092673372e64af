"""miniWeather's dry Euler equations, periodic in x and between walls in z.

The state is four arrays [z, x] with no halo: the departure of density from its background, the two momenta, and the
departure of density times potential temperature. Backgrounds are [z, 1].
"""

import numpy

from .library import Array, Arrays, Library, cut, diff

Z, X = 0, 1
WIDTH, HEIGHT = 20_000, 10_000
GRAVITY, CP, CV, R, P0, THETA0 = 9.8, 1004, 717, 287, 1e5, 300
GAMMA = CP / CV
C0 = R**GAMMA * P0 ** (-R / CV)
VISCOSITY = 0.05


def backgrounds(nz: int) -> Arrays:
    """In NumPy: density at centers with a halo of 2; and at faces, density and pressure."""

    def density(levels: Array) -> Array:
        pressure = P0 * (1 - GRAVITY * levels[:, None] * (HEIGHT / nz) / (CP * THETA0)) ** (CP / R)
        return (pressure / C0) ** (1 / GAMMA) / THETA0

    at_faces = density(numpy.arange(nz + 1))
    return density(numpy.arange(-2, nz + 2) + 0.5), at_faces, C0 * (THETA0 * at_faces) ** GAMMA


def at_faces(cells: list[Array]) -> tuple[Array, Array]:
    """The value and the third difference, from the four cells around each face."""
    a, b, c, d = cells
    return (7 * (b + c) - (a + d)) * (1 / 12), d - a - 3 * (c - b)


def tendencies_x(xp: Library, state: Arrays, background: Arrays, h: float) -> Arrays:
    dx, density = WIDTH / state[0].shape[X], background[0][2:-2]
    values, thirds = zip(*[at_faces([xp.np.roll(q, n, X) for n in (2, 1, 0, -1)]) for q in state])
    rho_u, rho_theta = values[1], values[3] + THETA0 * density
    u = rho_u / (values[0] + density)
    carried = rho_u, rho_u * u + C0 * rho_theta**GAMMA, values[2] * u, rho_theta * u
    fluxes = [flux + VISCOSITY * dx / (16 * h) * third for flux, third in zip(carried, thirds)]
    return tuple((flux - xp.np.roll(flux, -1, X)) * (1 / dx) for flux in fluxes)


def tendencies_z(xp: Library, state: Arrays, background: Arrays, h: float) -> Arrays:
    nz, (centers, density, pressure) = state[0].shape[Z], background
    dz, nx = HEIGHT / nz, state[0].shape[X]

    def with_halo(q: Array, below: Array, above: Array) -> Array:
        ends = [xp.np.broadcast_to(end, (2, nx)) for end in (q[:1] * below, q[-1:] * above)]
        return xp.np.concatenate([ends[0], q, ends[1]], Z)

    padded = [
        with_halo(state[0], 1, 1),
        with_halo(state[1], centers[:2] / centers[2], centers[-2:] / centers[-3]),
        xp.pad(state[2], Z, 2, 2),
        with_halo(state[3], 1, 1),
    ]
    values, thirds = zip(*[at_faces([cut(q, Z, n, n + nz + 1) for n in range(4)]) for q in padded])
    face = xp.indices(values[0], Z)
    is_inner = (face > 0) & (face < nz)
    rho_w, rho_theta = xp.np.where(is_inner, values[2], 0.0), values[3] + THETA0 * density
    w = rho_w / (values[0] + density)
    carried = rho_w, values[1] * w, rho_w * w + C0 * rho_theta**GAMMA - pressure, rho_theta * w
    thirds = xp.np.where(is_inner, thirds[0], 0.0), *thirds[1:]
    rates = [diff(flux + VISCOSITY * dz / (16 * h) * third, Z) * (-1 / dz) for flux, third in zip(carried, thirds)]
    return rates[0], rates[1], rates[2] - GRAVITY * state[0], rates[3]


def step(xp: Library, state: Arrays, background: Arrays, is_x_first: bool) -> Arrays:
    """The first step of a run has x first, and then they alternate."""
    nz, nx = state[0].shape
    dt = min(WIDTH / nx, HEIGHT / nz) / 450 * 1.5
    for tendencies in (tendencies_x, tendencies_z) if is_x_first else (tendencies_z, tendencies_x):
        stage = state
        for h in (dt / 3, dt / 2, dt):
            stage = tuple(q + h * rate for q, rate in zip(state, tendencies(xp, stage, background, h)))
        state = stage
    return state
