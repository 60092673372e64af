"""Usage: test_capacity.py TENDRIL

The capacity of fct_zalesak, which keeps the moist model's tracers within bounds.
"""

import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TENDRIL = sys.argv.pop(1)
SCRIPT = Path(__file__).with_name("capacity.lua")


def limited(form):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--device", "reference", "--size", "40,1,50", "--scalar", "dx=1", "--set", f"form={form}"]
        subprocess.run([TENDRIL, "run", SCRIPT, "--in", folder, "--out", folder, *flags], check=True)
        return {path.stem: struct.unpack("<d", path.read_bytes()[-8:])[0] for path in Path(folder).glob("*.npy")}


class Capacity(unittest.TestCase):
    def test_it_makes_the_bounds_exact(self):
        found = limited("capacity")
        self.assertLess(abs(found["overshoot"]), 1e-14)
        self.assertGreater(found["allowed"], 0.1 * found["offered"])
        self.assertLess(found["allowed"], 0.9 * found["offered"])

    def test_a_spacing_does_not(self):
        self.assertGreater(limited("spacing")["overshoot"], 0.1)

    def test_in_equal_cells_they_are_the_same(self):
        self.assertEqual(limited("unit_capacity"), limited("spacing"))

    def test_mistakes(self):
        for form, line, message in [
            ("capacity_at_faces", 24, "argument 4 of fct_zalesak must be at centers"),
            ("both", 25, "fct_zalesak was given both a capacity and a spacing"),
        ]:
            done = subprocess.run([TENDRIL, "check", SCRIPT, "--set", f"form={form}"], capture_output=True, text=True)
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"capacity.lua:{line}: error: {message}", done.stderr)


unittest.main()
