"""miniWeather's dry Euler equations, periodic in x and between walls in z.

The state is four arrays with no halo: the departure of density from its background, the two momenta, and the
departure of density times potential temperature. x is fastest.
"""

import numpy

from .library import Array, Arrays, Library, diff, window

Z, X = 0, 2
WIDTH, HEIGHT = 20_000, 10_000
GRAVITY, CP, CV, R, P0, THETA0 = 9.8, 1004, 717, 287, 1e5, 300
GAMMA = CP / CV
C0 = R**GAMMA * P0 ** (-R / CV)
VISCOSITY = 0.05


def backgrounds(nz: int) -> dict[str, Array]:
    """In NumPy: the profiles of examples/miniweather."""

    def density(levels: Array) -> Array:
        pressure = P0 * (1 - GRAVITY * levels * (HEIGHT / nz) / (CP * THETA0)) ** (CP / R)
        return (pressure / C0) ** (1 / GAMMA) / THETA0

    centers, outward = numpy.arange(nz) + 0.5, numpy.where(numpy.arange(nz) == 0, -1, 1)
    D_c, D_f = density(centers), density(numpy.arange(nz + 1))
    beyond1, beyond2 = (density(centers + n * outward) / D_c for n in (1, 2))
    return {"D_c": D_c, "D_f": D_f, "P_f": C0 * (THETA0 * D_f) ** GAMMA, "beyond1": beyond1, "beyond2": beyond2}


def at_faces(cells: list[Array]) -> tuple[Array, Array]:
    """The value and the third difference, from the four cells around each face."""
    a, b, c, d = cells
    return (7 * (b + c) - (a + d)) * (1 / 12), d - a - 3 * (c - b)


def tendencies_x(xp: Library, state: Arrays, background: Arrays, h: float) -> Arrays:
    dx, density = WIDTH / state[0].shape[X], background[0]
    values, thirds = zip(*[at_faces([xp.np.roll(q, n, X) for n in (2, 1, 0, -1)]) for q in state])
    rho_u, rho_theta = values[1], values[3] + THETA0 * density
    u = rho_u / (values[0] + density)
    carried = rho_u, rho_u * u + C0 * rho_theta**GAMMA, values[2] * u, rho_theta * u
    fluxes = [flux + VISCOSITY * dx / (16 * h) * third for flux, third in zip(carried, thirds)]
    return tuple((flux - xp.np.roll(flux, -1, X)) * (1 / dx) for flux in fluxes)


def tendencies_z(xp: Library, state: Arrays, background: Arrays, h: float) -> Arrays:
    nz, (_, density, pressure, beyond1, beyond2) = state[0].shape[Z], background
    dz, face = HEIGHT / nz, xp.indices(density, Z)

    def around_faces(q: Array, near: Array, far: Array) -> list[Array]:
        """`near` and `far` are the values one and two cells past the walls. Joining them to q would be a copy."""
        a, b, c, d = (window(xp, q, Z, n, nz + 1) for n in range(-2, 2))
        where = xp.np.where
        a, b = where(face == 0, far[:1], where(face == 1, near[:1], a)), where(face == 0, near[:1], b)
        c, d = where(face == nz, near[-1:], c), where(face == nz, far[-1:], where(face == nz - 1, near[-1:], d))
        return [a, b, c, d]

    cells = [
        around_faces(state[0], state[0], state[0]),
        around_faces(state[1], state[1] * beyond1, state[1] * beyond2),
        [window(xp, state[2], Z, n, nz + 1) for n in range(-2, 2)],
        around_faces(state[3], state[3], state[3]),
    ]
    values, thirds = zip(*[at_faces(four) for four in cells])
    is_inner = (face > 0) & (face < nz)
    rho_w, rho_theta = xp.np.where(is_inner, values[2], 0.0), values[3] + THETA0 * density
    w = rho_w / (values[0] + density)
    carried = rho_w, values[1] * w, rho_w * w + C0 * rho_theta**GAMMA - pressure, rho_theta * w
    thirds = xp.np.where(is_inner, thirds[0], 0.0), *thirds[1:]
    rates = [diff(flux + VISCOSITY * dz / (16 * h) * third, Z) * (-1 / dz) for flux, third in zip(carried, thirds)]
    return rates[0], rates[1], rates[2] - GRAVITY * state[0], rates[3]


def step(xp: Library, *arrays: Array, is_x_first: bool = True) -> Arrays:
    """Takes the state and then the backgrounds. The first step of a run has x first, and then they alternate."""
    state, background = arrays[:4], arrays[4:]
    nz, _, nx = state[0].shape
    dt = min(WIDTH / nx, HEIGHT / nz) / 450 * 1.5
    for tendencies in (tendencies_x, tendencies_z) if is_x_first else (tendencies_z, tendencies_x):
        stage = state
        for h in (dt / 3, dt / 2, dt):
            stage = tuple(q + h * rate for q, rate in zip(state, tendencies(xp, stage, background, h)))
        state = stage
    return state
