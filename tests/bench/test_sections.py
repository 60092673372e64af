"""Usage: test_sections.py TENDRIL [TEST]...

The parts of scripts/bench that time tendril alone, on the CPU at small sizes. No test depends on a measured time.
"""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path
from unittest import mock

if sys.version_info < (3, 11) or not importlib.util.find_spec("numpy"):
    print("skipped: it needs Python 3.11 and NumPy")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
TENDRIL = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(ROOT / "benchmarks"))

import numpy as np
from harness import (
    cloud_table,
    command,
    cpu_tables,
    derivative_tables,
    everyday_tables,
    implicit_table,
    real_table,
    tendril_bench,
)
from harness.batch import Batch
from harness.builds import Builds
from harness.everyday_tables import Grid, percent_table, scripts_in, spread_table
from harness.results import Cell, Row, Run, Section, load
from harness.tendril_bench import BUILDS, Bench, Case, Measure, Timing
from harness.tools import CC, REAL_SIZES, Failure, output_of

LAPLACIAN = "examples/ordinary/laplacian.lua"


def grid_of(builds: list[tuple[str, str]], **rows: list[float]) -> Grid:
    """Each number is both a time and a percentage."""
    return {
        name: {build: Timing(n, n, n, "", "", 1, "") for build, n in zip(builds, numbers, strict=True)}
        for name, numbers in rows.items()
    }


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.bench = Bench(TENDRIL, "cpu", self.folder, is_small=True)

    def finish(self, measure: Measure) -> Section:
        self.bench.run_builds(2)
        return measure()


class Tables(unittest.TestCase):
    def test_the_means_and_the_worst(self) -> None:
        builds = [("zxy", "f32"), ("zxy", "f64"), ("xyz", "f32"), ("xyz", "f64")]
        table, summary = percent_table(grid_of(builds, one=[10, 40, 80, 80], two=[80, 5, 80, 80]))
        self.assertEqual(table.header, ["kernel", "zxy f32 %", "zxy f64 %", "xyz f32 %", "xyz f64 %"])
        self.assertEqual(table.rows[1], ["`two`", "80.0", "5.0", "80.0", "80.0"])
        self.assertIn("all 8 is **40.0 %** of a copy: 20.0 % in `zxy`, 80.0 % in `xyz`.", summary)
        self.assertIn("The worst is `two`, zxy f64, at 5.0 %.", summary)

    def test_derivatives_beside_their_values_and_their_peers(self) -> None:
        self.assertEqual(derivative_tables.row_of("a", [2, 3, 9], []), ["a", "2.000", "3.000", "9.000", "1.50", "4.50"])
        seconds = {"compile": 1.0, "first call": 1.0}
        forms = (("tendril", 1, 2), ("jax", 9, 1), ("jax", 4, 7))
        cells = [Cell(peer, "", [ms], seconds, peak_bytes=gb * 10**9) for peer, ms, gb in forms]
        table = derivative_tables.peers_table([Row("a", "f64", [], 0, 1, cells, Run("", "", "", {}, 1, False))])
        shown = dict(zip(table.header, table.rows[0], strict=True))
        self.assertEqual(shown["speed-up"], "**4.00**")
        self.assertEqual(
            [shown[f"{peer}, peak GB"] for peer in ("tendril", "JAX", "torch.compile")], ["2.00", "7.00", "–"]
        )

    def test_the_spreads(self) -> None:
        grid = grid_of([("zxy", "f32")], a_interior=[2.1], b_interior=[2], a_halos=[2.5], b_halos=[3])
        rows = [["`a`, with `interior`", "2.000 (+5.0 %)"], ["`a`, with halos", "2.500 (+20.0 %)"]]
        self.assertEqual(spread_table({"a": grid}).rows, rows)

    def test_real_kernels_beside_their_splits(self) -> None:
        ms = {"ocean_uv": 6, "ocean_u": 1, "ocean_v": 4, "ocean_TS": 3, "ocean_T": 2, "ocean_all": 18}
        names = {
            name for splits in real_table.SPLITS.values() for item in splits.items() for name in (item[0], *item[1])
        }
        timings = {
            (name, build): Timing(ms.get(name, 4), 25, 0, "", "", 1, "", launches=3, estimated_ms=4)
            for name in names
            for build in BUILDS
        }
        section = real_table.real_section(timings)
        rows = section.tables[0].rows
        self.assertEqual(rows[0], ["`ocean_uv`, zxy f32", "6.000", "25.0", "3", "4.000", "5.000", "1.20"])
        self.assertEqual([row[5] for row in rows[::4]], ["5.000", "4.000", "9.000", "8.000", "8.000", "8.000"])
        self.assertRegex(section.note, "all 24 is ..25.0 %.*`ocean_all`, .* 2.00 times as long")
        self.assertIn("in 20 of 24 cases (**83 %**), and is from 0.22 to 1.33 times it", section.note)


class Processes(InFolder):
    def test_long_builds_go_first_and_a_failure_stays_with_its_build(self) -> None:
        builds, order = Builds(), list[str]()
        broken = builds.add(lambda: output_of(["false"]))
        short = builds.add(lambda: order.append("short"))
        builds.add(lambda: order.append("long"), is_long=True)
        builds.run(1)
        self.assertEqual((order, short.result()), (["long", "short"], None))
        self.assertRaises(Failure, broken.result)

    def test_a_batch_outlives_a_failure_and_a_crash(self) -> None:
        version = output_of([str(TENDRIL), "--version"])
        with closing(Batch(TENDRIL)) as batch:
            self.assertRaisesRegex(Failure, "a b.lua", batch.output_of, ["check", "a b.lua"])
            self.assertEqual(batch.output_of(["--version"]), version)
            assert batch.process
            batch.process.kill()
            batch.process.wait()
            self.assertRaisesRegex(Failure, "ended with -9", batch.output_of, ["--version"])
            self.assertEqual(batch.output_of(["--version"]), version)

    def test_compiling_fills_the_cache_and_timing_shares_one_copy(self) -> None:
        cache = self.folder / "cache"
        self.enterContext(mock.patch.dict("os.environ", TENDRIL_CACHE=str(cache)))
        cases = [Case(LAPLACIAN, size, "f32") for size in ((8, 8, 8), (9, 9, 9))]
        with closing(Batch(TENDRIL, compiles_only=True)) as batch:
            self.assertIn('"ms": nan', self.bench.run_case(batch, cases[0]))
        self.bench.compile(cases)
        self.assertEqual(len(self.bench.builds.waiting), 1)
        self.bench.run_builds(2)
        compiled = sorted(cache.iterdir())
        self.assertEqual(len(compiled), 2)  # the kernel and the copy
        first, second = (timings["laplacian"] for timings in self.bench.time_all(cases).values())
        self.assertEqual(sorted(cache.iterdir()), compiled)
        self.assertEqual(first.copy_gbs, second.copy_gbs)
        self.assertGreater(min(first.ms, second.ms, first.copy_gbs), 0)

    def test_a_part_that_fails_does_not_stop_the_next_and_small_sizes_stay_out_of_the_page(self) -> None:
        page, saved = self.folder / "page.md", self.folder / "results.json"
        page.write_text(original := (ROOT / "docs/performance.md").read_text())
        scripts = {"examples/ordinary": ["missing.lua"], "benchmarks/further": [LAPLACIAN]}
        self.enterContext(mock.patch.object(everyday_tables, "scripts_in", scripts.get))
        self.enterContext(mock.patch.object(everyday_tables, "EVERY_BUILD", [("xzy", "f64")]))
        flags = ["--device", "cpu", "--only", "ordinary,further", "--tendril", TENDRIL, "--json", saved, "--page", page]
        with mock.patch("sys.argv", ["bench", *map(str, flags)]), self.assertRaises(SystemExit) as exit:
            command.main()
        self.assertEqual(exit.exception.code, 1)
        ((name, section),) = load(saved).sections.items()
        self.assertEqual((name, section.tables[0].rows[0][0]), ("further", "`laplacian`"))
        self.assertEqual(page.read_text(), original)


class Baselines(InFolder):
    """Each program fails unless its loops agree with the kernel."""

    def test_the_fused_loops_agree(self) -> None:
        measure = self.bench.against_baseline("nested", "fused_loops.c", "1003", [("zxy", "f32"), ("xyz", "f64")])
        self.bench.run_builds(2)
        self.assertEqual([sorted(kernels) for kernels in measure().values()], [["adv3", "hyper"]] * 2)

    @unittest.skipUnless(shutil.which("gfortran"), "it needs gfortran")
    def test_the_hosts_agree(self) -> None:
        self.enterContext(mock.patch.object(cpu_tables, "HOST_RUNS", 1))
        self.enterContext(mock.patch.object(cpu_tables, "HOSTS", {"blocks": ("{}", (27,)), "tiles": ("{}", (25,))}))
        self.assertEqual([row[0] for row in self.finish(cpu_tables.hosts(self.bench)).tables[0].rows], ["27", "25"])


class Scripts(InFolder):
    def test_every_everyday_script_is_accepted_without_a_word(self) -> None:
        scripts = scripts_in("examples/ordinary") + scripts_in("benchmarks/further") + scripts_in("benchmarks/dynamics")
        self.assertEqual(len(scripts), 25)
        for script in scripts:
            for layout in ("zxy", "xyz", "xzy"):
                words = [str(TENDRIL), "check", script, "--set", f"layout={layout}"]
                result = subprocess.run(words, capture_output=True, text=True, check=False, cwd=ROOT)
                self.assertEqual((result.returncode, result.stderr), (0, ""), script)

    def test_the_real_table_names_the_kernels_and_sizes_of_its_scripts(self) -> None:
        self.assertEqual(scripts_in("examples/real"), sorted(f"examples/real/{name}.lua" for name in real_table.SPLITS))
        for name, splits in real_table.SPLITS.items():
            text = (ROOT / f"examples/real/{name}.lua").read_text()
            self.assertIn(f"--size {','.join(map(str, REAL_SIZES[name]))}.", text)
            self.assertEqual(
                set(re.findall(r'^kernel "(\w+)"', text, re.MULTILINE)), set(splits).union(*splits.values())
            )

    def test_a_real_kernel_is_timed_beside_its_split(self) -> None:
        few = {"SPLITS": {"hydro": real_table.SPLITS["hydro"]}, "BUILDS": [("xyz", "f32")]}
        self.enterContext(mock.patch.multiple(real_table, **few))
        section = self.finish(real_table.real(self.bench))
        ((label, *figures),) = section.tables[0].rows
        self.assertEqual((label, section.is_small), ("`hydro`, xyz f32", True))
        self.assertGreater(float(figures[-1]), 0)
        self.assertRegex(section.note, "of the time in [01] of 1 cases")

    def test_the_derived_step_is_timed_beside_the_one_by_hand(self) -> None:
        self.enterContext(mock.patch.object(implicit_table, "BUILDS", [("xyz", "f32")]))
        section = self.finish(implicit_table.hevi(self.bench))
        self.assertEqual(([row[0] for row in section.tables[0].rows], section.is_small), (["xyz f32"], True))
        forms = [Timing(ms, 60 / ms, 0, "", "", 1, "") for ms in (3, 4, 2)]
        (row,) = implicit_table.implicit_table({("zxy", "f64"): forms}).rows
        self.assertEqual(row, ["zxy f64", "3.000", "20.0", "4.000", "0.75", "2.000", "1.50"])

    def spelled(self, script: str, spacings: str, edges: str) -> np.ndarray:
        scalars = {
            "grid": {"dx": 2, "dy": 3, "hz": 5},
            "scalars": {"hx": 2, "hy": 3, "hz": 5},
            "reciprocals": {"inv_hx2": 1 / 4, "inv_hy2": 1 / 9, "inv_hz2": 1 / 25},
        }[spacings]
        words = ["run", script, "--kernel", f"{spacings}_{edges}", "--device", "reference"]
        words += [f"--scalar={name}={value}" for name, value in scalars.items()]
        output_of([str(TENDRIL), *words, "--in", str(self.folder), "--out", str(self.folder / "out")])
        out = np.load(self.folder / "out/out.npy")
        return out if edges == "halos" else out[1:-1, 1:-1, 1:-1]

    def test_the_spellings_compute_the_same(self) -> None:
        for name, values in zip(("q", "K"), np.random.default_rng(0).uniform(1, 2, (2, 5, 6, 7)), strict=True):
            np.save(self.folder / f"{name}.npy", values)
        for script in ("benchmarks/spellings/laplacian.lua", "benchmarks/spellings/diffusion.lua"):
            spellings = [(s, edges) for s in ("grid", "scalars", "reciprocals") for edges in ("interior", "halos")]
            first, *others = (self.spelled(script, *spelling) for spelling in spellings)
            self.assertGreater(np.abs(first).min(), 0)
            for other in others:
                np.testing.assert_allclose(other, first, rtol=1e-14, equal_nan=False)


class Cloud(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.object(tendril_bench, "CC", [*CC, "-O0"]))  # it compiles ten times as fast
        few = {"OWN_SAMPLES": 7, "LAYOUTS": ("xzy",), "SMALL_COLUMNS": 16, "SMALL_BLOCK": 4}
        self.enterContext(mock.patch.multiple(cloud_table, **few, VARIANTS={"plain": (), "broken": ("layout=no",)}))

    def test_its_own_columns_agree_with_the_reference_beside_a_case_that_fails(self) -> None:
        section = self.finish(cloud_table.cloud(self.bench, None))
        right, broken = section.tables[0].rows
        self.assertLess(float(right[3]), 1e-11)
        self.assertEqual((broken[1], len(section.failures)), ("failed", 1))
        self.assertIn("The 7 columns of 137 levels are those of `atmosphere.lua`", section.note)

    def test_a_folder_of_data_is_compared_point_by_point(self) -> None:
        data = cloud_table.own_data(TENDRIL, self.folder / "data")
        rainfall = np.load(data / "expected/rainfall.npy")
        rainfall[6, 0, 0] = 1e-6 * rainfall.max()  # nothing falls in at the top
        np.save(data / "expected/rainfall.npy", np.asfortranarray(rainfall[:, 0]))
        section = self.finish(cloud_table.cloud(self.bench, data))
        self.assertEqual(section.tables[0].rows[0][3], "**1.0e-06, too large**")
        self.assertIn("'rainfall' is off by 1.0e-06", section.failures[0])
        self.assertIn("`--cloud-data`", section.note)

        (data / "expected/snowfall.npy").unlink()
        with self.assertRaisesRegex(Failure, "the data has no expected/snowfall"):
            self.finish(cloud_table.cloud(self.bench, data))


if __name__ == "__main__":
    unittest.main()
