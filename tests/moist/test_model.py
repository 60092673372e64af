"""Usage: test_model.py FUSED UNFUSED OTHER

An hour of the moist model, on whatever device FUSED was built for. OTHER is a build for another device, or FUSED again.
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FUSED, UNFUSED, OTHER = sys.argv[1:4]
del sys.argv[1:4]

COLUMNS = 11
WATER = ["rho_qv", "rho_qc", "rho_qr"]
STATE = ["rho", "rho_theta", *WATER]


class Run:
    """A step this long makes rain fall in several sub-steps."""

    def __init__(self, program, *flags):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "state.csv")
            command = [program, "--columns", str(COLUMNS), "--steps", "120", "--dt", "30", "--json", "--csv", path]
            self.report = json.loads(subprocess.run([*command, *flags], check=True, stdout=subprocess.PIPE).stdout)
            self.text = path.read_text()
        self.cells = [{name: float(text) for name, text in row.items()} for row in csv.DictReader(self.text.split())]

    def stored(self, names):
        return math.fsum(cell[name] * cell["dz"] for cell in self.cells for name in names) / COLUMNS


class Model(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.hour = Run(FUSED)

    def test_budgets_close_on_the_state_that_is_written(self):
        for name, parts in ("mass", ["rho", *WATER]), ("water", WATER):
            budget = self.hour.report[name]
            entered = [budget["from_" + source] for source in ("surface", "sides", "subsidence", "sponge")]
            expected = budget["first"] + math.fsum(entered) - budget["fallen"]
            self.assertLess(abs(self.hour.stored(parts) / expected - 1), 1e-13, name)

    def test_every_term_takes_part(self):
        water = self.hour.report["water"]
        self.assertGreater(water["from_surface"], 0.05)
        self.assertGreater(water["from_sides"], 1)
        self.assertLess(water["from_subsidence"], -0.05)
        self.assertGreater(abs(water["from_sponge"]), 1e-6)

    def test_clouds_form_and_rain_reaches_the_ground(self):
        self.assertGreater(self.hour.stored(["rho_qc"]), 0.5)
        self.assertGreater(self.hour.report["water"]["fallen"], 0.5)

    def test_the_state_is_that_of_an_atmosphere(self):
        for cell in self.hour.cells:
            self.assertTrue(0.1 < cell["rho"] < 1.25 and 290 < cell["rho_theta"] / cell["rho"] < 460, cell)
            for name in WATER:
                self.assertTrue(0 <= cell[name] / cell["rho"] < 0.025, cell)

    def test_columns_differ(self):
        lowest = [cell for cell in self.hour.cells if cell["z"] < 100]
        self.assertEqual(len({cell["rho_qv"] for cell in lowest}), COLUMNS)
        self.assertEqual({cell["rho_qr"] > 1e-6 for cell in lowest}, {True, False})

    def test_the_graph_gives_the_bits_of_plain_calls(self):
        plain = Run(FUSED, "--no-graph")
        self.assertEqual((self.hour.report["graph"], plain.report["graph"]), (True, False))
        self.assertTrue(plain.text == self.hour.text)
        self.assertEqual(plain.report["water"], self.hour.report["water"])

    def assert_close(self, other):
        self.assertEqual(len(other.cells), len(self.hour.cells))
        for name in STATE:
            error = max(abs(a[name] - b[name]) for a, b in zip(self.hour.cells, other.cells))
            self.assertLess(error, 1e-9 * max(cell[name] for cell in self.hour.cells), name)
        self.assertLess(abs(other.report["checksum"] / self.hour.report["checksum"] - 1), 1e-11)

    def test_fusion_changes_only_rounding(self):
        self.assert_close(Run(UNFUSED))

    @unittest.skipIf(OTHER == FUSED, "there is only one device")
    def test_devices_agree(self):
        self.assert_close(Run(OTHER))


unittest.main()
