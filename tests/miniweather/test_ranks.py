"""Usage: test_ranks.py PROGRAM PROGRAM_FOR_MPI LAUNCHER...

Any number of ranks writes the very bytes that one process does, and they fail together. The launcher takes their number.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ALONE, SPLIT, LAUNCHER = os.path.abspath(sys.argv[1]), os.path.abspath(sys.argv[2]), sys.argv[3:]


def run(command: list[str], flags: list[str]) -> tuple[subprocess.CompletedProcess[str], dict[str, bytes]]:
    """Also gives the files that it wrote."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True, check=False)
        return result, {path.name: path.read_bytes() for path in Path(folder).iterdir()}


class Ranks(unittest.TestCase):
    def test_same_bytes(self) -> None:
        # Sound has time to cross every border, and three ranks have unequal parts.
        flags = ["--case", "collision", "--size", "20,10", "--time", "101", "--npy", "q.npy"]
        if run([ALONE], ["--steps", "0", "--netcdf", "q.nc"])[1]:
            flags += ["--netcdf", "q.nc"]
        alone, expected = run([ALONE], flags)
        self.assertIn("q.npy", expected)
        for count in ("1", "2", "3"):
            with self.subTest(count):
                result, files = run([*LAUNCHER, count, SPLIT], flags)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertTrue(files == expected)
                self.assertEqual(result.stdout.splitlines()[1:14], alone.stdout.splitlines()[1:14])

    def test_only_the_first_rank_writes_but_all_fail(self) -> None:
        result, files = run([*LAUNCHER, "2", SPLIT], ["--npy", "no/such.npy"])
        self.assertEqual((result.returncode, result.stderr.count("cannot write no/such.npy"), files), (1, 1, {}))


unittest.main(argv=sys.argv[:1])
