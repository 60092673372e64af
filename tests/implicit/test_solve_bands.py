"""Usage: test_solve_bands.py TENDRIL DEVICE [TEST]...

solve_bands gives what a dense solve does, from one level up. Entries that point beyond a wall are NaN.
"""

import tempfile
import unittest
from itertools import product
from pathlib import Path

from running import DEVICE, epsilon_of, np, rounded, run_columns

# isort: split
from numpy.testing import assert_allclose

COLUMNS = 3
NEAR, HALVES = (-1, 0, 1), (-0.5, 0.5)

# Each is the bands of its blocks, by row and column. An unknown whose name starts with f is at faces.
SYSTEMS = {
    "tridiagonal": {"c": {"c": NEAR}},
    "wide": {"f": {"f": (-2, -1, 0, 1, 2)}},
    "wave": {"c": {"c": (0,), "f": HALVES}, "f": {"f": (0,), "c": HALVES}},
    "mixed": {"c": {"c": NEAR, "f": (-1.5, -0.5, 0.5, 1.5)}, "f": {"f": NEAR, "c": (-1.5, 0.5)}},
    "saddle": {"a": {"b": (0,)}, "b": {"a": (0,), "b": NEAR}},
}
if DEVICE == "reference":
    SYSTEMS |= {
        "diagonal": {"c": {"c": (0,)}},
        "lopsided": {"c": {"c": (-3, 0, 1)}},
        "downward": {"c": {"c": (0, 2)}},
        "upward": {"f": {"f": (-2, 0)}},
        "pointwise": {row: dict.fromkeys("abc", (0,)) for row in "abc"},
        "blocks": {row: dict.fromkeys("abc", NEAR) for row in "abc"},
        "triangular": {"a": {"a": NEAR, "f": HALVES}, "b": {"b": NEAR}, "f": {"f": NEAR, "b": (0.5, 2.5)}},
    }


def random_system(random):
    names = [random.choice(["c", "f"]) + str(n) for n in range(random.integers(1, 5))]
    system = {row: {} for row in names}
    for row, column in product(names, names):
        distances = [-2, -1, 0, 1, 2] if row[0] == column[0] else [-1.5, -0.5, 0.5, 1.5]
        chosen = random.choice(distances, random.integers(0, 3))
        system[row][column] = {float(d) for d in chosen} | ({0} if row == column else set())
    return system


def entries(system):
    return [(row, column, d) for row, blocks in system.items() for column, bands in blocks.items() for d in bands]


def entry_name(name, row, column, d):
    return f"{name}_{row}_{column}_{2 * d + 8:.0f}"


def script_of(systems):
    def declared(name, row):
        return f'{"face" if row[0] == "f" else "center"} "{name}"'

    lines = ["local outputs = {}"]
    for name, system in systems.items():
        lines.append("do local A, r = {}, {}")
        for row, blocks in system.items():
            empty = ", ".join(f"{column} = {{}}" for column in blocks)
            lines.append(f"A.{row}, r.{row} = {{ {empty} }}, {declared(f'{name}_{row}_right', row)}")
        for row, column, d in entries(system):
            lines.append(f"A.{row}.{column}[{d}] = {declared(entry_name(name, row, column, d), row)}")
        if len(system) == 1:
            lines.append(f"outputs.{name}_{row} = solve_bands(A.{row}.{row}, r.{row}) end")
        else:
            lines.append(
                f'for row, solution in pairs(solve_bands(A, r)) do outputs["{name}_" .. row] = solution end end'
            )
    return "\n".join([*lines, 'kernel "solve" (outputs)'])


def problem(name, system, nz, random):
    """The inputs, and the dense solution. The matrix is dominant, but for the saddle's."""
    heights = {row: np.arange(nz + 1.0) if row[0] == "f" else np.arange(nz) + 0.5 for row in system}
    inputs = {f"{name}_{row}_right": rounded(random.normal(size=(COLUMNS, 1, len(z)))) for row, z in heights.items()}
    right = np.concatenate(list(inputs.values()), -1)
    dense = {(i, j): np.zeros((COLUMNS, 1, len(heights[i]), len(heights[j]))) for i, j in product(system, system)}
    for row, column, d in entries(system):
        reads = heights[row][:, None] + d == heights[column]
        entry = rounded(random.uniform(0.5, 1, (COLUMNS, 1, len(reads))) * random.choice([-1, 1], len(reads)))
        entry *= 16 if d == 0 and (row == column or name == "saddle") else 1
        dense[row, column] += entry[..., None] * reads
        inputs[entry_name(name, row, column, d)] = np.where(reads.any(-1), entry, np.nan)
    solution = np.linalg.solve(np.block([[dense[i, j] for j in system] for i in system]), right[..., None])[..., 0]
    parts = np.split(solution, np.cumsum([len(z) for z in heights.values()]), -1)
    return inputs, {f"{name}_{row}": part for row, part in zip(system, parts)}


class SolveBands(unittest.TestCase):
    def compare(self, systems, variant, sizes):
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "systems.lua")
            script.write_text(script_of(systems))
            for nz in sizes:
                inputs, expected = {}, {}
                for name, system in systems.items():
                    own, solution = problem(name, system, nz, np.random.default_rng(nz))
                    inputs, expected = inputs | own, expected | solution
                found = run_columns(script, inputs, variant)
                self.assertEqual(found.keys(), expected.keys())
                for name, solution in expected.items():
                    tolerance = 100 * epsilon_of(variant) * abs(solution).max()
                    assert_allclose(found[name], solution, 0, tolerance, False, f"{name}, nz = {nz}, {variant}")

    def test_each_kind_of_system(self):
        for variant in [{}, {"levels": "top_down", "layout": "xyz", "precision": "f32"}]:
            self.compare(SYSTEMS, variant, (1, 2, 3, 4, 37))

    @unittest.skipUnless(DEVICE == "reference", "compiling them is slow")
    def test_random_systems(self):
        for seed in range(5):
            random = np.random.default_rng(seed)
            self.compare({f"s{n}": random_system(random) for n in range(5)}, {}, (1, 2, 3, 9))


unittest.main()
