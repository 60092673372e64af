"""Usage: test_remap.py TENDRIL DEVICE [TEST]...

remap conserves, makes no new extreme, and converges at its order, whatever its layers are.
"""

import math
import unittest
from fractions import Fraction
from itertools import pairwise

from running import VARIANTS, Refused, epsilon_of, np, rounded, run, run_columns

# isort: split
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less

ORDERS = ("order_1", "order_2", "order_3")


def faces(random, nz, columns=24):
    """From 0 to 1. In turn, columns have plain layers, some empty ones, many empty ones, and very thin ones."""
    h = random.uniform(0.2, 1, (columns, 1, nz))
    h[1::4] *= random.random(h[1::4].shape) > 0.3
    h[2::4] *= random.random(h[2::4].shape) > 0.8
    h[3::4] *= 10 ** random.uniform(-18, 0, h[3::4].shape)
    h[np.arange(columns), 0, random.integers(0, nz, columns)] = 1
    h[-1, :, : nz // 2] = np.geomspace(1e-320, 1e-20, nz // 2)
    h[-1, :, -1] = 1
    sums = np.cumsum(np.pad(h, [(0, 0), (0, 0), (1, 0)]), -1)
    return sums / sums[..., -1:]


def problem(nz=20, seed=0):
    random = np.random.default_rng([seed, nz])
    source, target = faces(random, nz), faces(random, nz)
    target[:12] = np.roll(target[:12], seed + 1, 0)
    return {"q": random.uniform(0, 1, (24, 1, nz)) ** 3, "from": source, "to": target}


def masses(q, positions):
    return np.apply_along_axis(math.fsum, -1, q * np.diff(positions))


def exact_means(q, source, target):
    """Of constant layers, in rational arithmetic. An empty target layer gives NaN."""
    source, target = ([Fraction(x) for x in positions] for positions in (source, target))
    layers = list(zip(map(Fraction, q), source, source[1:]))
    return [
        float(sum(mean * max(min(b, top) - max(a, bottom), 0) for mean, bottom, top in layers) / (b - a))
        if b > a
        else np.nan
        for a, b in pairwise(target)
    ]


def column(q, source, target):
    given = {"q": q, "from": source, "to": target}
    found = run("remap.lua", {name: np.array([[values]], float) for name, values in given.items()})
    return [found[name][0, 0] for name in ORDERS]


class Remap(unittest.TestCase):
    def check(self, given, variant, tolerance):
        found = run_columns("remap.lua", given, variant)
        q = np.where(np.diff(given["from"]) > 0, given["q"], np.nan)
        for name in ORDERS:
            assert_allclose(masses(found[name], given["to"]), masses(np.nan_to_num(q), given["from"]), tolerance)
            self.assertTrue((found[name].min(-1) >= np.nanmin(q, -1)).all(), (name, variant))
            self.assertTrue((found[name].max(-1) <= np.nanmax(q, -1)).all(), (name, variant))
        return found

    def test_it_conserves_and_is_bounded(self):
        for nz, seed in [(1, 0), (2, 0), (3, 1), (20, 0), (20, 1), (20, 2), (20, 3), (137, 0)]:
            self.check(problem(nz, seed), {}, 1e-14)

    def test_empty_layers_may_hold_anything_under_every_option(self):
        given = {name: rounded(array) for name, array in problem().items()}
        given["q"][np.diff(given["from"]) == 0] = np.nan
        for variant in VARIANTS:
            self.check(given, variant, 40 * epsilon_of(variant))

    def test_thin_layers_may_hold_most_of_the_mass(self):
        given = problem()
        given["q"] /= np.maximum(np.diff(given["from"]), 1e-30)
        self.check(given, {}, 1e-14)

    def test_thin_layers_keep_their_digits(self):
        given = problem(seed=3)
        found = run("remap.lua", given)["order_1"]
        expected = np.array([[exact_means(*(given[name][i, 0] for name in given))] for i in range(24)])
        assert_allclose(found[~np.isnan(expected)], expected[~np.isnan(expected)], 1e-14)

    def test_a_monotone_column_stays_so(self):
        given = problem()
        for found in run("remap.lua", given | {"q": np.sort(given["q"])}).values():
            assert_array_less(-1e-15, np.diff(found))

    def test_constants_are_exact_though_the_faces_have_been_rounded(self):
        given = problem() | {"q": np.full((24, 1, 20), 0.1)}
        for name in ("from", "to"):
            given[name] *= 1 + np.random.default_rng(len(name)).integers(-2, 3, given[name].shape) * 2.0**-52
        for found in run("remap.lua", given).values():
            assert_array_equal(found, 0.1)

    def test_the_same_faces_change_nothing(self):
        given = problem()
        is_full = np.diff(given["from"]) > 0
        for found in run("remap.lua", given | {"to": given["from"]}).values():
            assert_array_equal(found[is_full], given["q"][is_full])

    def test_both_sets_of_faces_may_fall(self):
        given = problem()
        rising, falling = (
            run("remap.lua", given),
            run("remap.lua", given | {"from": -given["from"], "to": -given["to"]}),
        )
        for name in ORDERS:
            assert_array_equal(falling[name], rising[name])

    def test_it_converges_at_its_order(self):
        """On means of exp(x). The layers beside the walls are constant, so they are left out."""
        errors = []
        for nz in (40, 80, 160):
            s, phase = np.linspace(0, 1, nz + 1), np.linspace(0.5, 1, 8)[:, None, None]
            source, target = s + 0.3 * phase * s * (1 - s), s - 0.1 * phase * np.sin(2 * np.pi * s)
            q, exact = (np.diff(np.exp(x)) / np.diff(x) for x in (source, target))
            found = run("remap.lua", {"q": q, "from": source, "to": target})
            errors.append([abs(found[name] - exact)[..., nz // 5 : -nz // 5].mean() for name in ORDERS])
        rates = np.log2(np.divide(errors[0], errors[2])) / 2
        assert_array_less(np.array([1, 2, 3]) - 0.1, rates)
        assert_array_less(np.diff(errors[0]), 0)

    def test_parabolas_are_exact_on_uneven_layers(self):
        source, target = (np.cumsum(np.random.default_rng(seed).uniform(0.7, 1.3, 21)) + 20 for seed in (1, 2))
        q, exact = (np.diff(x**3) / np.diff(x) for x in (source, target))
        assert_allclose(column(q, source, target)[2][5:-5], exact[5:-5], 1e-13)

    def test_there_is_nothing_beyond_the_source(self):
        for found in column([1, 1, 4, 4], [0, 1, 2, 3, 4], [-3, -1, 1, 3.5, 5.5]):
            assert_allclose(found, [0, 0.5, 2.8, 1], 1e-15)
        for found in column([7, 7], [1, 1, 1], [0, 1, 2]):
            assert_array_equal(found, 0)

    def test_an_empty_target_takes_the_nearest_value(self):
        q, source = [np.nan, 1, 2, 3, 4, 5, np.nan], [0, 0, 1, 2, 3, 4, 5, 5]
        constant, linear, parabolic = column(q, source, [-1, -1, 2.25, 2.25, 5, 5, 6, 6])
        assert_array_equal(constant[::2], [1, 3, 5, 5])
        assert_allclose([linear[::2], parabolic[::2]], [[1, 2.75, 5, 5]] * 2, 1e-15)

    def test_bad_faces_spoil_their_own_column(self):
        good = run("remap.lua", problem())
        for name in ("from", "to"):
            given = problem()
            for i, (level, bad) in enumerate(
                [(0, np.nan), (7, np.nan), (20, np.inf), (0, -np.inf), (9, np.inf), (5, 2)]
            ):
                given[name][i, 0, level] = bad
            given[name][6] = given[name][6, :, ::-1]
            for order, found in run("remap.lua", given).items():
                self.assertTrue(np.isnan(found[:7]).all(), (name, order))
                assert_array_equal(found[7:], good[order][7:])

    def test_debug_names_faces_that_cross(self):
        given = problem()
        given["from"][3, 0, 5] = 2
        with self.assertRaisesRegex(Refused, r"remap.lua:4: remap: remap gives a NaN .* = \(3, 0, "):
            run_columns("remap.lua", given, VARIANTS[1])


class Heights(unittest.TestCase):
    """Each column has its own equal layers, and its tracers fall by whole ones."""

    def test_fall_in_a_loop_and_interpolate_in_a_scan(self):
        random, dz = np.random.default_rng(0), np.array([1.0, 2, 0.5]).reshape(3, 1, 1)
        z_f, q = dz * np.arange(13), rounded(random.uniform(0, 1, (3, 1, 12, 2)))
        rate, start = rounded(0.4 * dz * random.random((3, 1, 12))), 1.75 * dz[..., 0]
        given = {"z_f": z_f, "q": q, "drop": 2 * dz + 0 * z_f, "steps": 3, "rate": rate, "start": start}
        for variant in VARIANTS:
            found = run_columns("heights.lua", given, variant | {"heights": "field"})
            assert_array_equal(found["fallen"], np.pad(q[:, :, 6:], [(0, 0), (0, 0), (0, 6), (0, 0)]))
            assert_array_equal(found["face_below"], 1)
            for i in range(3):
                height = start[i, 0]
                for k in range(12):
                    height += np.interp(height, dz[i, 0] * (np.arange(12) + 0.5), rate[i, 0])
                    assert_allclose(found["climbed"][i, 0, k], height, 50 * epsilon_of(variant))


unittest.main()
