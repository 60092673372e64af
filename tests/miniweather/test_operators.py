"""Usage: test_operators.py TENDRIL [TEST]...

interp4 and diff3, against their formulas on arrays that really have ghost cells.
"""

import os
import random
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from arrays import load, save

TENDRIL = os.path.abspath(sys.argv.pop(1))
FORMULAS: dict[str, Callable[..., float]] = {
    "interp4": lambda a, b, c, d: (-a + 7 * b + 7 * c - d) / 12,
    "diff3": lambda a, b, c, d: -a + 3 * b - 3 * c + d,
}


class Operators(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        random.seed(1)

    def tendril(self, expression: str, *arguments: str, location: str = "--c") -> subprocess.CompletedProcess[str]:
        script = f'local q = field("q", "{location}")\nkernel "k" {{ out = {expression} }}\n'
        (self.folder / "k.lua").write_text(script)
        return subprocess.run(
            [TENDRIL, *arguments, "k.lua"], cwd=self.folder, capture_output=True, text=True, check=False
        )

    def evaluate(self, expression: str, q: list[float], *flags: str, location: str = "--c") -> list[float]:
        save(self.folder / "q.npy", (len(q),), q)
        run = ["run", "--device", "reference", "--in", ".", "--out", "out", *flags]
        result = self.tendril(expression, *run, location=location)
        self.assertEqual(result.returncode, 0, result.stderr)
        return load(self.folder / "out" / "out.npy")[1]

    def assert_close(self, found: list[float], expected: list[float]) -> None:
        self.assertEqual(len(found), len(expected))
        for a, b in zip(found, expected):
            self.assertAlmostEqual(a, b, delta=1e-13)

    def test_ghost_cells(self) -> None:
        for cells in (2, 3, 7):
            q = [random.uniform(1, 2) for _ in range(cells)]
            cases = {
                "LOW = extrapolate, HIGH = ghosts(3, 4)": [q[0], q[0], *q, 3, 4],
                "LOW = ghosts(2 * q, 5), HIGH = extrapolate": [5, 2 * q[0], *q, q[-1], q[-1]],
                "LOW = ghosts(-q, -AXIS.shift(q, 1)), HIGH = ghosts(q, AXIS.shift(q, -1))": [
                    *[-q[1], -q[0]],
                    *q,
                    *[q[-1], q[-2]],
                ],
            }
            for axis, location, low, high in (("z", "--c", "bottom", "top"), ("x", "c--", "west", "east")):
                for walls, padded in cases.items():
                    table = walls.replace("LOW", low).replace("HIGH", high).replace("AXIS", axis)
                    for name, formula in FORMULAS.items():
                        with self.subTest(name=name, walls=table, cells=cells):
                            found = self.evaluate(f"{axis}.{name}(q, {{ {table} }})", q, location=location)
                            self.assert_close(found, [formula(*padded[f : f + 4]) for f in range(cells + 1)])

    def test_periodic(self) -> None:
        q = [random.uniform(1, 2) for _ in range(5)]
        for name, formula in FORMULAS.items():
            expected = [formula(q[f - 2], q[f - 1], q[f], q[(f + 1) % 5]) for f in range(5)]
            self.assert_close(self.evaluate(f"{name}(q)", q, "--set", "z=periodic"), expected)

    def test_exact_for_a_cubic(self) -> None:
        means = [((k + 1) ** 4 - k**4) / 4 for k in range(6)]
        self.assert_close(self.evaluate("interior(interp4(q))", means)[2:5], [8, 27, 64])
        self.assert_close(self.evaluate("interior(diff3(q))", means)[2:5], [6, 6, 6])

    def test_mistakes(self) -> None:
        for expression, message in {
            "interp4(q, { bottom = extrapolate })": "give interp4 ghost cells there, such as { top = extrapolate }",
            "diff3(q, { top = value(0) })": "use extrapolate or ghosts",
            "diff3(q, { top = ghosts(0) })": "ghosts takes 2 arguments, but was given 1",
            "diff3(q, { top = ghosts(0, z_f) })": "ghost 2 at the top of diff3 is at faces",
            "diff3(z_f)": "argument 1 of diff3 must be at centers",
            "interp(q, { top = ghosts(0, 0) })": "does not accept ghosts at the top",
        }.items():
            with self.subTest(expression):
                result = self.tendril(expression, "check")
                self.assertEqual(result.returncode, 1)
                self.assertIn("k.lua:2: error:", result.stderr)
                self.assertIn(message, result.stderr)


unittest.main()
