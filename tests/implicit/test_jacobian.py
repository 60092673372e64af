"""Usage: test_jacobian.py TENDRIL DEVICE [TEST]...

The bands of a Jacobian are the dense matrix of finite differences, wall rows included.
"""

import unittest
from pathlib import Path

from running import DEVICE, np, run_columns

# isort: split
from numpy.testing import assert_allclose, assert_array_equal

SCRIPT = Path(__file__).with_name("jacobians.lua").resolve()
STEP, LEVELS_FOR_ALL = 1e-6, 3
CASES = {} if DEVICE == "reference" else {"cases": "third_order,drag,overlapping"}  # compiling them all is slow


def heights(array, nz):
    return np.arange(array.shape[-1]) + (0.5 if array.shape[-1] == nz else 0)


def perturbed(nz):
    """In plane 1 along y, each column has one point raised; in plane 2 it is lowered. Also gives each field's columns."""
    random, count = np.random.default_rng(nz), 3 * nz + 1
    sizes = {"q": nz, "T": nz, "w": nz + 1, "K": nz + 1}
    inputs = {name: np.tile(random.uniform(0.5, 1.5, size), (count, 3, 1)) for name, size in sizes.items()}
    columns = dict(zip("qTw", np.split(np.arange(count), [nz, 2 * nz])))
    for name, own in columns.items():
        inputs[name][own, 1:, np.arange(len(own))] += [STEP, -STEP]
    return inputs | {"z_f": np.cumsum(random.uniform(0.5, 1.5, nz + 1))}, columns


class Jacobians(unittest.TestCase):
    def compare(self, nz, variant):
        """Gives the largest entry of each band."""
        inputs, columns = perturbed(nz)
        if variant.get("levels") == "top_down":
            inputs["z_f"] = inputs["z_f"][::-1]
        found = run_columns(SCRIPT, inputs, variant | CASES | {"levels_allowed": min(nz, LEVELS_FOR_ALL)})
        cases = [name for name in found if "__" not in name]
        self.assertGreaterEqual(len(cases), 3 if CASES else 12)
        for case in cases:
            for column, own in columns.items():
                differences = (found[case][own, 1] - found[case][own, 2]).T / (2 * STEP)
                distances = heights(inputs[column], nz) - heights(found[case], nz)[:, None]
                dense = np.zeros_like(differences)
                for name in (name for name in found if name.startswith(f"{case}__{column}__")):
                    reads, band = distances == int(name.split("__")[2]) / 2 - 10, found[name][0, 0]
                    assert_array_equal(band[~reads.any(1)], 0, f"{name} beyond a wall, nz = {nz}")
                    dense += band[:, None] * reads
                assert_allclose(dense, differences, 1e-6, 1e-7, False, f"{case} by {column}, nz = {nz}, {variant}")
        return {name: abs(band).max() for name, band in found.items() if "__" in name}

    def test_every_size_from_the_least(self):
        sizes = range(1 if DEVICE == "reference" else LEVELS_FOR_ALL, 7)
        largest = [self.compare(nz, {}) for nz in (*sizes, 35)]
        self.assertEqual([name for name in largest[-1] if not any(sizes.get(name) for sizes in largest)], [])

    def test_levels_from_the_top(self):
        for nz in (LEVELS_FOR_ALL, 8) if CASES else (4,):
            self.compare(nz, {"levels": "top_down", "layout": "xyz"})

    @unittest.skipUnless(DEVICE == "reference", "compiling them is slow")
    def test_random_bands_multiply_as_tangents_do(self):
        for seed, nz in enumerate((1, 2, 3, 9) * 2):
            random = np.random.default_rng(seed)
            variant = {"seed": seed, "z": "periodic" if seed % 5 == 3 else "bounded"}
            faces = nz + (variant["z"] == "bounded")
            sizes = {"q": nz, "dq": nz, "w": faces, "dw": faces}
            inputs = {name: random.normal(size=(3, 1, size)) for name, size in sizes.items()}
            inputs["z_f"] = np.cumsum(random.uniform(0.5, 1.5, nz + 1))
            found = run_columns(SCRIPT.with_name("random_jacobians.lua"), inputs, variant)
            for n in range(1, 13):
                assert_allclose(found[f"product_{n}"], found[f"tangent_{n}"], 1e-11, 1e-11, False, f"{n}, {variant}")


unittest.main()
