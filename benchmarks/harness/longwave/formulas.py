"""The formulas of examples/dimensions/longwave.lua, for NumPy, JAX or torch.

Fields are indexed by level and column. The spectral point is the last index of tables and of all that has it, so a
lookup reads whole rows. What does not depend on it is computed once.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Arrays = dict[str, Array]
Pair = tuple[Array, Array]
TABLES = {"k_air": (59, 14), "k_vapour": (59, 14), "planck": (196,), "k_cloud": (), "k_backscatter": ()}
SURFACES, FIELDS, OUTPUTS = ("T_ground", "emissivity"), ("T", "p", "mass", "vapour", "cloud"), ("up", "down", "heating")


def load(folder: Path, dtype: str, columns: int, names: tuple[str, ...] = (*TABLES, *SURFACES, *FIELDS)) -> Arrays:
    """What benchmarks/longwave.c has saved."""

    def shaped(name: str) -> Array:
        values = np.fromfile(folder / name, dtype)
        if name in TABLES:
            return np.ascontiguousarray(values.reshape(-1, *TABLES[name]).T)
        return values if name in SURFACES else values.reshape(-1, columns)

    return {name: shaped(name) for name in names}


def error_of(outputs: Arrays, expected: Arrays) -> float:
    """Of the fluxes, relative to the largest. The heating is their difference."""
    return float(np.max([abs(outputs[name] - expected[name]).max() / expected[name].max() for name in ("up", "down")]))


def blend(near: Array, far: Array, weight: Array) -> Array:
    return near + weight[..., None] * (far - near)


class Formulas:
    def __init__(self, xp: Any, to_index: Callable[[Array], Array]) -> None:
        self.xp, self.to_index = xp, to_index

    def bracket(self, position: Array, size: int) -> Pair:
        inside = self.xp.clip(position, 0, size - 1)
        low = self.xp.clip(self.xp.floor(inside), 0, size - 2)
        return self.to_index(low), inside - low

    def begin(self, given: Arrays) -> tuple[Arrays, Pair]:
        """What each layer needs, and the albedo and the emission of the ground."""
        layers = {"path": 1.66 * given["mass"], "vapour": given["vapour"], "cloud": given["cloud"]}
        layers["temp"], layers["temp_weight"] = self.bracket((given["T"] - 160) * (1 / 15), 14)
        layers["pres"], layers["pres_weight"] = self.bracket((self.xp.log(given["p"]) - 11.6) * -5, 59)
        layers["degree"], layers["degree_weight"] = self.bracket(given["T"] - 160, 196)
        degree, weight = self.bracket(given["T_ground"] - 160, 196)
        emission = given["emissivity"][:, None] * blend(given["planck"][degree], given["planck"][degree + 1], weight)
        return layers, (self.xp.ones_like(emission) - given["emissivity"][:, None], emission)

    def optics(self, tables: Arrays, layer: Arrays) -> tuple[Array, ...]:
        """Of one layer, or of all."""
        i, j, n = layer["temp"], layer["pres"], layer["degree"]

        def gas(k: Array) -> Array:
            near, far = (blend(k[i, row], k[i + 1, row], layer["temp_weight"]) for row in (j, j + 1))
            return blend(near, far, layer["pres_weight"])

        path, vapour, cloud = (layer[name][..., None] for name in ("path", "vapour", "cloud"))
        absorption = path * (gas(tables["k_air"]) + vapour * gas(tables["k_vapour"]) + cloud * tables["k_cloud"])
        source = blend(tables["planck"][n], tables["planck"][n + 1], layer["degree_weight"])
        return absorption, path * cloud * tables["k_backscatter"], source

    def rise(self, below: Pair, optics: tuple[Array, ...]) -> tuple[Pair, tuple[Array, ...]]:
        """The step of the first scan: its states, and what the second needs."""
        (albedo_below, emission_below), (absorption, backscatter, source) = below, optics
        loss = absorption + backscatter
        depth = self.xp.sqrt(self.xp.clip(absorption * (loss + backscatter), 1e-24, None))
        decay = self.xp.expm1(-depth)
        odd = -decay * (2 + decay)
        even = depth * (2 - odd)
        scale = 1 / (even + (loss - backscatter * albedo_below) * odd)
        albedo = scale * (even * albedo_below + (backscatter - loss * albedo_below) * odd)
        gain = scale * 2 * depth * (1 + decay)
        excess = emission_below - (1 - albedo_below) * source
        emission = (1 - albedo) * source + gain * excess
        return (albedo, emission), (albedo, emission, gain, (1 - gain) * source + scale * backscatter * odd * excess)

    def descend(self, above: Array, added: tuple[Array, ...]) -> tuple[Array, Pair]:
        albedo, emission, gain, offset = added
        down = offset + gain * above
        return down, ((emission + albedo * above).sum(-1), down.sum(-1))

    def finish(self, given: Arrays, ground: Pair, up: Array, down: Array) -> Arrays:
        from_ground = ground[1].sum(-1) + (1 - given["emissivity"]) * down[0]
        up, down = self.xp.concatenate([from_ground[None], up]), self.xp.concatenate([down, 0 * down[:1]])
        net = down - up
        return {"up": up, "down": down, "heating": (net[1:] - net[:-1]) / (1004 * given["mass"])}


def layer_by_layer(formulas: Formulas, compiled: Callable[[Any], Any]) -> Callable[[Arrays], Arrays]:
    """With the loops over levels in Python, and each step compiled."""
    xp, (begin, descend, finish) = formulas.xp, map(compiled, (formulas.begin, formulas.descend, formulas.finish))
    rise = compiled(lambda tables, layer, below: formulas.rise(below, formulas.optics(tables, layer)))

    def longwave(given: Arrays) -> Arrays:
        layers, ground = begin(given)
        tables, below, kept, sums = {name: given[name] for name in TABLES}, ground, [], []
        for k in range(len(given["T"])):
            below, added = rise(tables, {name: array[k] for name, array in layers.items()}, below)
            kept.append(added)
        above = xp.zeros_like(ground[0])
        while kept:
            above, fluxes = descend(above, kept.pop())
            sums.append(fluxes)
        return dict(finish(given, ground, *(xp.stack(flux[::-1]) for flux in zip(*sums))))

    return longwave
