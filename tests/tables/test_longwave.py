"""Usage: test_longwave.py TENDRIL DEVICE [TEST]...

The radiation example, beside limits with known answers, and a solution that shares none of its formulas.
"""

import unittest

from running import EXAMPLES, np, run

# isort: split
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator, interp1d
from scipy.linalg import solve_banded

SIGMA, DIFFUSIVITY, POINTS, NZ = 5.670374419e-8, 1.66, 128, 30
TEMP, LOG_P, DEGREES = 160 + 15 * np.arange(14), 11.6 - 0.2 * np.arange(59), 160 + np.arange(196)
SKY = EXAMPLES / "dimensions/sky.lua"
TABLES = run(SKY, {}, "--kernel", "tables", "--size", "1,1,1", "--extent", f"g={POINTS}", device="reference")
AIR = run(SKY, {}, "--kernel", "atmosphere", "--size", f"3,2,{NZ}", device="reference")


def longwave(precision="f64", **changes):
    """A number fills its array."""
    given = {name: np.broadcast_to(changes.get(name, array), array.shape) for name, array in (TABLES | AIR).items()}
    return run(EXAMPLES / "dimensions/longwave.lua", given, precision=precision)


def layer_by_modes(absorption, backscatter):
    """The reflectance and the transmittance, from the eigenvectors of d(down, up) / d(depth)."""
    loss = absorption + backscatter
    rates, modes = np.linalg.eig([[-loss, backscatter], [-backscatter, loss]])
    at_top, at_bottom = modes * np.exp(-np.maximum(rates, 0)), modes * np.exp(np.minimum(rates, 0))
    amounts = np.linalg.solve([at_top[0], at_bottom[1]], [1, 0])
    return at_top[1] @ amounts, at_bottom[0] @ amounts


def fluxes_by_matrix(reflected, transmitted, source, emissivity, ground):
    """The unknowns are up and down at face 0, then at face 1, and so on."""
    bands, known = np.zeros((5, 2 * NZ + 2)), np.zeros(2 * NZ + 2)
    bands[2], bands[1, 1], known[0] = 1, emissivity - 1, emissivity * ground
    bands[3, :-2:2] = bands[1, 3::2] = -reflected
    bands[0, 3::2] = bands[4, :-2:2] = -transmitted
    known[1:-1:2] = known[2::2] = (1 - reflected - transmitted) * source
    return solve_banded((2, 2), bands, known).reshape(-1, 2).T


def fluxes_by_numpy(air):
    state = np.stack([air["T"], np.log(air["p"])], -1)
    k_air, k_vapour = (RegularGridInterpolator((TEMP, LOG_P), TABLES[name])(state).T for name in ("k_air", "k_vapour"))
    planck, path = interp1d(DEGREES, TABLES["planck"].T), DIFFUSIVITY * air["mass"]
    absorption = path * (k_air + air["vapour"] * k_vapour + np.outer(TABLES["k_cloud"], air["cloud"]))
    backscatter = path * np.outer(TABLES["k_backscatter"], air["cloud"])
    layers = zip(*np.vectorize(layer_by_modes)(absorption, backscatter), planck(air["T"]))
    return sum(
        fluxes_by_matrix(*layer, air["emissivity"], ground) for layer, ground in zip(layers, planck(air["T_ground"]))
    )


class Longwave(unittest.TestCase):
    def test_it_agrees_with_numpy(self):
        self.assertGreater(AIR["cloud"].max(), 5e-5)
        double, single = longwave(), longwave("f32")
        for at in np.ndindex(3, 2):
            up, down = fluxes_by_numpy({name: array[at] for name, array in AIR.items()})
            for found, tolerance in ((double, 1e-10), (single, 1e-3)):
                assert_allclose([found["up"][at], found["down"][at]], [up, down], 0, tolerance)
            assert_allclose(double["heating"][at] * 1004 * AIR["mass"][at], np.diff(down - up), 0, 1e-10)

    def test_a_transparent_sky_passes_what_the_ground_emits(self):
        found = longwave(k_air=0, k_vapour=0, cloud=0, T_ground=290, emissivity=0.9)
        assert_allclose(found["up"], 0.9 * SIGMA * 290**4, 1e-13)
        assert_allclose(found["down"], 0, 0, 1e-11)

    def test_deep_in_an_isothermal_cloud_both_streams_are_those_of_a_black_body(self):
        found = longwave(T=270, T_ground=270, cloud=1e-3)
        assert_allclose([found["up"][..., :15], found["down"][..., :15]], SIGMA * 270**4, 1e-13)

    def test_a_grey_isothermal_sky_follows_beers_law(self):
        found = longwave(k_air=1e-4, k_vapour=0, cloud=0, T=250, T_ground=300, emissivity=1)
        depth = DIFFUSIVITY * 1e-4 * np.cumsum(np.pad(AIR["mass"], [(0, 0), (0, 0), (1, 0)]), -1)
        assert_allclose(found["up"], SIGMA * (250**4 + (300**4 - 250**4) * np.exp(-depth)), 1e-13)
        assert_allclose(found["down"], -SIGMA * 250**4 * np.expm1(depth - depth[..., -1:]), 0, 1e-11)

    def test_a_cloud_that_only_scatters_passes_one_over_one_plus_its_depth(self):
        found = longwave(k_air=0, k_vapour=0, k_cloud=0, k_backscatter=5, cloud=2e-5, T_ground=300, emissivity=1)
        depth = DIFFUSIVITY * 1e-4 * AIR["mass"].sum(-1, keepdims=True)
        assert_allclose((found["up"] - found["down"]) * (1 + depth), SIGMA * 300**4, 1e-13)


unittest.main()
