"""Usage: test_lookup.py TENDRIL DEVICE [TEST]...

lookup, search and interpolate, beside SciPy and NumPy.
"""

import unittest

from running import VARIANTS, Refused, epsilon_of, np, rounded, run, run_columns

# isort: split
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RegularGridInterpolator, interp1d
from scipy.ndimage import map_coordinates

GRID = (5, 2, 9)
COLUMNS = list(np.ndindex(GRID[:2]))


def on_indices(table, *positions, **options):
    axes = [np.arange(n) for n in table.shape[: len(positions)]]
    return RegularGridInterpolator(axes, table, **options)(np.stack(np.broadcast_arrays(*positions), -1))


def tables(a=7, b=4, **changes):
    random = np.random.default_rng(a)
    knots = np.sort(random.uniform(0, 9, a))
    inputs = {
        "k": random.uniform(-1, 1, (a, b, 3)),
        "line": random.uniform(-1, 1, a),
        "knots": knots,
        "targets": random.uniform(-1, 10, 6),
        "s": random.uniform(-2, a + 1, GRID),
        "t": random.uniform(0, b - 1, GRID),
        "free": random.uniform(0, max(a - 1, 0), GRID),
        "v": random.uniform(-1, 10, GRID),
        "inside": random.uniform(*knots[[0, -1]], GRID) if a else np.zeros(GRID),
    }
    return {name: rounded(array) for name, array in inputs.items()} | changes


def filled(*values):
    return np.resize(np.array(values, float), GRID)


class AlongDimensions(unittest.TestCase):
    def test_agrees_with_scipy(self):
        given = tables()
        k, s, t, knots = given["k"], np.clip(given["s"], 0, 6), given["t"], given["knots"]
        expected = {
            "clamped": on_indices(k, s, t),
            "extrapolated": on_indices(k, given["free"], t),
            "bounded": on_indices(k, given["free"], t),
            "trilinear": on_indices(k, s, t, 0.75),
            "linear": on_indices(given["line"], s),
            "found": np.searchsorted(knots, given["v"], "right") - 1,
            "found_own": np.arange(7),
            "found_targets": np.searchsorted(knots, given["targets"], "right") - 1,
            "between_knots": interp1d(knots, given["line"])(given["inside"]),
        }
        for variant in VARIANTS:
            found = run("along_dimensions.lua", given, **variant)
            for name, values in expected.items():
                assert_allclose(found[name], values, 0, 8 * epsilon_of(variant), err_msg=f"{name} {variant}")

    def test_outside(self):
        given = tables(free=filled(-3.5, -1e-9, 0, 2.5, 6, 6 + 1e-9, 11), s=filled(-np.inf, np.inf, -1e300, 1e300))
        found, arguments = run("along_dimensions.lua", given), (given["k"], given["free"], given["t"])
        assert_allclose(found["extrapolated"], on_indices(*arguments, bounds_error=False, fill_value=None), 0, 1e-14)
        assert_allclose(found["bounded"], on_indices(*arguments, bounds_error=False), 0, 1e-15)
        assert_array_equal(found["linear"], filled(*given["line"][[0, -1]]))

    def test_nan_gives_nan(self):
        found = run("along_dimensions.lua", tables(**dict.fromkeys(["s", "free", "v", "inside"], filled(np.nan))))
        for name in found.keys() - {"found_own", "found_targets"}:
            self.assertTrue(np.isnan(found[name]).all(), name)

    def test_whole_positions_are_exact_beside_anything(self):
        line, whole = np.array([0.1, np.nan, 1e-30, np.inf, -1e308, 1e308, 0.7]), filled(*range(7))
        k = np.stack([np.roll(line, n) for n in range(12)], 1).reshape(7, 4, 3)
        given = tables(line=line, k=k, s=whole, free=whole, t=filled(*range(4)))
        found = run("along_dimensions.lua", given | {"inside": given["knots"][whole.astype(int)]})
        for name in ("linear", "between_knots"):
            assert_array_equal(found[name], line[whole.astype(int)])
        for name in ("clamped", "extrapolated", "bounded"):
            assert_array_equal(found[name], k[whole.astype(int), given["t"].astype(int)])

    def test_debug_passes_what_reaches_no_output(self):
        given = tables(s=filled(-np.inf, 0, 2, np.inf), v=filled(-np.inf, np.inf))
        given["line"][[1, 3, 5]] = np.nan
        found = run("along_dimensions.lua", given | {"inside": filled(given["knots"][2])}, **VARIANTS[1])
        assert_array_equal(found["linear"], filled(*given["line"][[0, 0, 2, 6]]))
        assert_array_equal(found["found"], filled(-1, 6))

    def test_debug_names_the_line(self):
        with self.assertRaisesRegex(Refused, r"along_dimensions.lua:8: tables: lookup gives a NaN"):
            run("along_dimensions.lua", tables(free=filled(7)), **VARIANTS[1])

    def test_one_entry(self):
        given = tables(1, 1, free=filled(-np.inf, -2, 0, 0.5, np.inf))
        found = run("along_dimensions.lua", given)
        for name in ("clamped", "extrapolated"):
            assert_array_equal(found[name], np.broadcast_to(given["k"][0, 0], (*GRID, 3)))
        assert_array_equal(found["bounded"][..., 0], np.where(given["free"] == 0, given["k"][0, 0, 0], np.nan))
        assert_array_equal(found["between_knots"], filled(given["line"][0]))

    def test_no_entry(self):
        found = run("along_dimensions.lua", tables(0))
        assert_array_equal(found["found"], filled(-1))
        for name in ("clamped", "extrapolated", "bounded", "linear", "between_knots"):
            self.assertTrue(np.isnan(found[name]).all(), name)

    def test_search_at_every_size_with_ties(self):
        for size in (1, 2, 3, 4, 5, 8, 9, 31, 32, 33, 1024, 1025):
            knots = np.sort(np.random.default_rng(size).integers(0, size, size)).astype(float)
            targets = np.concatenate([[-np.inf, np.inf], np.arange(-1, size + 1, 0.5)])
            found = run("along_dimensions.lua", tables(size, knots=knots, targets=targets))
            assert_array_equal(found["found_own"], np.searchsorted(knots, knots, "right") - 1)
            assert_array_equal(found["found_targets"], np.searchsorted(knots, targets, "right") - 1)


def columns(nz=9, **changes):
    """Every coordinate goes from 0 to 10."""
    random = np.random.default_rng(nz)
    centers, faces = (*GRID[:2], nz), (*GRID[:2], nz + 1)
    c, c_f = np.sort(random.uniform(0, 10, centers)), np.sort(random.uniform(0, 10, faces))
    c[..., -1], c_f[..., -1], c[..., 0], c_f[..., 0] = 10, 10, 0, 0
    inputs = {
        "q": random.uniform(-1, 1, centers),
        "w": random.uniform(-1, 1, faces),
        "tracers": random.uniform(-1, 1, (*centers, 4)),
        "c": c,
        "c_f": c_f,
        "target": random.uniform(0, 10, GRID[:2]),
        "targets": random.uniform(0, 10, faces),
        "levels": [0, 3.3, 10, 7.1],
        "v": random.uniform(-1, 11, faces),
        "place": random.uniform(-1, nz + 1, faces),
    }
    return {name: rounded(array) for name, array in inputs.items()} | changes


def expected_in_column(given, at):
    own = {name: array[at] for name, array in given.items() if name != "levels"}
    q, c, place = interp1d(own["c"], own["q"], bounds_error=False), own["c"], own["place"]
    return {
        "at_surface": q(own["target"]),
        "at_faces": q(own["targets"]),
        "flat_levels": q(given["levels"]),
        "from_faces": interp1d(own["c_f"], own["w"], bounds_error=False)(c),
        "found": np.searchsorted(c, own["v"], "right") - 1,
        "found_face": np.searchsorted(own["c_f"], own["v"][-1], "right") - 1,
        "looked_up": map_coordinates(own["q"], [place], order=1, mode="nearest"),
        "looked_up_faces": map_coordinates(2 * own["w"], [place], order=1, mode="nearest"),
        "both": map_coordinates(own["tracers"], [place, 0 * place + 0.5], order=1, mode="nearest"),
    }


class AlongZ(unittest.TestCase):
    def compare(self, given, variant, names=None):
        found = run_columns("along_z.lua", given, variant)
        for at in COLUMNS:
            expected = expected_in_column(given, at)
            for name in names or expected:
                assert_allclose(
                    found[name][at], expected[name], 0, 16 * epsilon_of(variant), err_msg=f"{name} {variant}"
                )

    def test_agrees_with_scipy(self):
        for variant in VARIANTS:
            self.compare(columns(), variant)
        for nz in (2, 16, 70):
            self.compare(columns(nz), {})

    def test_a_coordinate_may_fall(self):
        given = columns()
        for name in ("c", "c_f"):
            given[name][::2] = given[name][::2, :, ::-1]
        self.compare(given, {}, ["at_surface", "at_faces", "flat_levels", "from_faces"])

    def test_ends_are_exact_and_beyond_them_is_nan(self):
        for sign in (1, -1):
            given = columns(levels=sign * np.array([-1e-300, 0, 10, np.nextafter(10, 11)]))
            given |= {"c": sign * given["c"], "targets": np.resize([np.inf, -np.inf, np.nan], given["w"].shape)}
            found = run("along_z.lua", given)
            assert_array_equal(found["flat_levels"][..., 1:3], given["q"][..., [0, -1]])
            self.assertTrue(np.isnan(found["flat_levels"][..., [0, 3]]).all() and np.isnan(found["at_faces"]).all())

    def test_the_highest_of_repeated_coordinates_counts(self):
        given = columns(c=filled(0, 0, 2, 4, 4, 4, 6, 10, 10), levels=np.array([0, 4, 10, 3]))
        for variant in VARIANTS:
            found, q = run_columns("along_z.lua", given, variant)["flat_levels"], given["q"]
            assert_array_equal(found[..., :3], q[..., [1, 5, 8]])
            assert_allclose(found[..., 3], (q[..., 2] + q[..., 3]) / 2, 0, 2 * epsilon_of(variant))

    def test_one_level(self):
        given = columns(1)
        found = run("along_z.lua", given)
        assert_array_equal(found["flat_levels"], np.where(given["levels"] == 0, given["q"], np.nan))
        assert_array_equal(found["looked_up"], given["q"][..., [0, 0]])

    def test_a_periodic_column_has_no_top_face(self):
        given = columns()
        given |= {name: given[name][..., :-1] for name in ("w", "c_f", "targets", "v", "place")}
        self.compare(given, {"z": "periodic"})


unittest.main()
