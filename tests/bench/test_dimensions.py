"""Usage: test_dimensions.py TENDRIL [TEST]...

The parts of scripts/bench whose kernels have dimensions, on the CPU at small sizes. No test depends on a measured time.
"""

import importlib.util
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

if sys.version_info < (3, 11) or not importlib.util.find_spec("numpy"):
    print("skipped: it needs Python 3.11 and NumPy")
    sys.exit(77)

TENDRIL = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))

import numpy as np
from harness import dimension_tables
from harness.longwave import formulas
from harness.tendril_bench import Bench
from harness.tools import CC


class Dimensions(unittest.TestCase):
    def setUp(self) -> None:
        self.bench = Bench(TENDRIL, "cpu", Path(self.enterContext(tempfile.TemporaryDirectory())), is_small=True)

    def test_the_peers_formulas_give_the_examples_results(self) -> None:
        self.enterContext(mock.patch.multiple(dimension_tables, CC=[*CC, "-O0"], PRECISIONS=["f64"], FORMS={}))
        measure = dimension_tables.radiation(self.bench)
        self.bench.run_builds(2)
        section = measure()
        self.assertEqual((len(section.tables[0].rows), section.failures), (4, []))
        folder, columns = next(self.bench.folder.glob("*/heating")).parent, dimension_tables.SMALL[0]
        longwave = formulas.layer_by_layer(formulas.Formulas(np, lambda array: array.astype(int)), lambda step: step)
        found = longwave(formulas.load(folder, "float64", columns))
        for name, expected in formulas.load(folder, "float64", columns, formulas.OUTPUTS).items():
            np.testing.assert_allclose(found[name], expected, 0, 1e-12 * abs(expected).max())

    def test_radiation_is_compared_with_the_best_peer(self) -> None:
        ours, theirs = {"ours": 2}, {"slow": 9, "fast": 7}
        reports = ({name: {"ms": ms, "bytes": 3e9, "error": 0} for name, ms in of.items()} for of in (ours, theirs))
        self.assertEqual(
            dimension_tables.radiation_table("f64", *reports).rows[0], ["ours", "2.00", "3.50", "3,000", ""]
        )

    def test_tracers_have_a_row_for_each_build(self) -> None:
        self.enterContext(mock.patch.object(dimension_tables, "BUILDS", [("xyz", "f32")]))
        measure = dimension_tables.many_tracers(self.bench)
        self.bench.run_builds(2)
        self.assertEqual([row[0] for row in measure().tables[0].rows], ["xyz f32"])

    def test_storage_has_a_row_for_each_layout(self) -> None:
        self.enterContext(mock.patch.object(dimension_tables, "LAYOUTS", ["zxy"]))
        measure = dimension_tables.single_storage(self.bench)
        self.bench.run_builds(2)
        self.assertEqual([row[0] for row in measure().tables[0].rows], ["zxy"])


unittest.main()
