"""Kessler's warm rain, with x fastest. The loop turns as often as any column needs, and masks those that are done."""

import operator
from collections.abc import Callable

from .library import Array, Arrays, Library, diff, window


def masked(
    xp: Library,
    theta: Array,
    qv: Array,
    qc: Array,
    qr: Array,
    rho: Array,
    exner: Array,
    z: Array,
    dt: float,
    power: Callable[[Array, float], Array] = operator.pow,
) -> Arrays:
    np, nz = xp.np, z.shape[0]
    r = rho * 0.001
    saturation_scale = 3.8 / (1000 * exner ** (1 / 0.2875))
    thinness = 36.34 * np.sqrt(rho[:1] / rho)
    gap = diff(z, 0)
    inv_depth = 1 / np.concatenate([gap, gap[-1:] / 2], 0)  # nothing falls into the top, which is half as deep

    speed = (r * qr) ** 0.1364 * thinness
    substeps = np.ceil((dt * np.amax(speed[:-1] / (0.8 * gap), 0)[None]).clip(1))
    h, most = dt / substeps, substeps.max()

    def unfinished(turn: Array, *state: Array) -> Array:
        return turn < most

    def substep(turn: Array, theta: Array, qv: Array, qc: Array, qr: Array, precip: Array) -> Arrays:
        flux = r * qr * power(r * qr, 0.1364) * thinness
        sedimentation = h * (window(xp, flux, 0, 1, nz) - flux) * inv_depth / r
        converted = qc - (qc - h * (0.001 * (qc - 0.001)).clip(0)) / (1 + 2.2 * h * power(qr, 0.875))
        cloud, rain = (qc - converted).clip(0), (qr + converted + sedimentation).clip(0)

        T = exner * theta
        saturation = saturation_scale * np.exp(17.27 * (T - 273) / (T - 36))
        excess = (qv - saturation) / (1 + saturation * (237.3 * 17.27 * 2.5e6 / 1003) / (T - 36) ** 2)
        water = r * rain
        ventilation = (1.6 + 124.9 * power(water, 0.2046)) * power(water, 0.525)
        resistance = 2.55e6 * saturation_scale / (3.8 * saturation) + 5.4e5
        possible = h * ventilation / resistance * (saturation - qv).clip(0) / (r * saturation)
        evaporated = np.minimum(np.minimum(possible, (-excess - cloud).clip(0)), rain)
        condensed = np.maximum(excess, -cloud)

        active = turn < substeps
        return (
            turn + 1,
            np.where(active, theta + 2.5e6 * (condensed - evaporated) / (1003 * exner), theta),
            np.where(active, (qv - condensed + evaporated).clip(0), qv),
            np.where(active, cloud + condensed, qc),
            np.where(active, rain - evaporated, qr),
            np.where(active, precip + flux[:1] / substeps, precip),
        )

    # Every column takes the first turn. Outside the loop, it spares a copy of the inputs.
    first = substep(np.zeros_like(most), theta, qv, qc, qr, np.zeros_like(h))
    return xp.while_loop(unfinished, substep, first)[1:]
