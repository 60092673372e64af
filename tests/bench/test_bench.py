"""Usage: test_bench.py TENDRIL [TEST]...

The harness of scripts/bench on the CPU, and the page that it writes from JSON. No test depends on a measured time.
"""

import importlib.util
import re
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

if sys.version_info < (3, 11) or not all(map(importlib.util.find_spec, ("numpy", "matplotlib"))):
    print("skipped: it needs Python 3.11, NumPy and matplotlib")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
TENDRIL = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(ROOT / "benchmarks"))

import numpy as np
from harness import command, report
from harness.peers.everyday import EVERYDAY
from harness.peers.formulas.library import Array, Library
from harness.peers.job import Job, Outcome, supervise
from harness.peers.peer import Setting
from harness.peers.run import cell_of, difference
from harness.peers.turns import Turns, Use
from harness.peers.workloads import WORKLOADS, small
from harness.results import CUT_OFF, Cell, Results, Row, Run, Section, Table, load
from harness.tools import Failure

NUMPY: Library = Library(
    np,
    lambda array, axis, before, after: np.pad(array, [(before, after) if n == axis else (0, 0) for n in range(3)]),
    lambda array, axis: np.indices(array.shape, sparse=True)[axis],
    lambda condition, body, state: NUMPY.while_loop(condition, body, body(*state)) if condition(*state) else state,
)
RUN = Run("2000-01-01 00:00 UTC", "cuda", "A card", {"cuda": None, "jax": "1.0", "torch": "2.0"}, 4, is_small=False)


def job_of(workload: str, peer: str = "tendril", form: str = "generated") -> Job:
    return Job(workload, "f64", small(WORKLOADS[workload].size), peer, form)


def sampled(job: Job, outputs: Iterable[Array]) -> list[Array]:
    problem = job.problem()
    pairs = zip(problem.workload.outputs, outputs)
    return [problem.in_xyz_order(array[np.ix_(*problem.sampled(of, array.shape))]) for of, array in pairs]


def in_numpy(job: Job) -> list[Array]:
    """The samples that JAX or torch would give."""
    problem = job.problem()
    assert problem.form.function
    inputs = [tile[np.ix_(*along)] for tile, along in map(problem.tile, problem.workload.inputs)]
    return sampled(job, problem.form.function(NUMPY, *inputs, *problem.workload.scalars.values()))


def row(workload: str, *cells: Cell, run: Run = RUN) -> Row:
    return Row(workload, "f32", [8, 8, 8], 4096, 0.5, list(cells), run)


def cell(peer: str, ms: float, form: str = "one", failure: str = "") -> Cell:
    return Cell(peer, form, [9 * ms, ms, 2 * ms], {"compile": 2 * ms, "first call": 1, "import": 9}, failure=failure)


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page, self.original = self.folder / "page.md", (ROOT / "docs/performance.md").read_text()
        self.page.write_text(self.original)

    def bench(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        words = [sys.executable, ROOT / "scripts/bench", "--page", self.page, *arguments]
        return subprocess.run(words, capture_output=True, text=True, check=False)


class Harness(InFolder):
    def supervised(self, job: Job, limit: float = 100) -> Outcome:
        turns = Turns()
        outcome = supervise(job, Setting("cpu", TENDRIL, self.folder, ""), turns, limit, lambda: False)
        self.assertEqual(turns.users, [])
        return outcome

    def test_a_run_saves_its_row_and_shows_a_missing_peer(self) -> None:
        saved = self.folder / "results.json"
        flags = ["--device", "cpu", "--only", "hdiff", "--precisions", "f32", "--peers", "cuda"]
        result = self.bench("--tendril", TENDRIL, "--json", saved, *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"\| `hdiff` f32 \| [\d.]+ \| [\d.]+ \| missing \| not run \| not run \|")
        (measured,) = load(saved).peers
        self.assertEqual(measured.bytes, 4 * 9 * (26 * 21 + 2 * 22 * 17))
        self.assertEqual([(c.peer, len(c.batches_ms), c.failure) for c in measured.cells], [("tendril", 7, "")])
        self.assertEqual(self.page.read_text(), self.original)

    def test_a_formula_in_another_layout_agrees_with_tendril_and_a_wrong_answer_does_not_count(self) -> None:
        ours, theirs = self.supervised(job_of("implicit")), job_of("implicit", "jax", "unrolled")
        self.assertEqual(ours.failure, "", ours.log)
        samples = in_numpy(theirs)
        self.assertEqual(cell_of(theirs, Outcome(samples=samples), ours).failure, "")
        for factor, reason in ((1 + 1e-8, "differs from tendril"), (np.nan, "not finite")):
            samples[0][-1, 0, -1] *= factor
            self.assertIn(reason, cell_of(theirs, Outcome(samples=samples), ours).failure)

    def test_the_forms_of_a_workload_agree(self) -> None:
        for name in ("tracer", "hyper", "laplacian", "heat", "hdiff", "weno"):
            one, other = (in_numpy(job_of(name, "jax", form.name)) for form in WORKLOADS[name].forms if form.function)
            self.assertLess(difference(one, other), 1e-13, name)

    def test_the_everyday_formulas_agree_with_tendril_in_both_layouts(self) -> None:
        names = [name.removesuffix("_xyz") for name in EVERYDAY if name.endswith("_xyz")]
        ordinary = [path.stem for path in (ROOT / "examples/ordinary").glob("*.lua")]
        self.assertCountEqual(names, [*ordinary, "ppm"])
        for name in names:
            ours = self.supervised(job_of(f"{name}_xyz"))
            self.assertEqual(ours.failure, "", ours.log)
            for layout in ("zxy", "xyz"):
                theirs = in_numpy(job_of(f"{name}_{layout}", "jax", "staged"))
                self.assertLess(difference(theirs, ours.samples), 1e-12, f"{name} in {layout}")

    def test_a_step_of_several_kernels_agrees_with_its_formula(self) -> None:
        ours = self.supervised(job_of("miniweather"))
        self.assertEqual(ours.failure, "", ours.log)
        self.assertLess(difference(in_numpy(job_of("miniweather", "jax", "staged")), ours.samples), 1e-11)

    def test_kessler_gives_the_published_answer(self) -> None:
        job = replace(job_of("kessler", "jax", "masked"), size=(64, 1, 30))
        data = ROOT / "tests/data/kessler"
        fields = [*np.load(data / "state_out.npy"), np.load(data / "precip.npy")[None]]
        self.assertLess(difference(in_numpy(job), sampled(job, [field[:, None] for field in fields])), 1e-12)

    def test_a_job_that_fails_gives_its_reason(self) -> None:
        self.assertIn("it took more than", self.supervised(job_of("hdiff"), limit=0).failure)
        outcome = self.supervised(replace(job_of("hdiff"), precision="f16"))
        self.assertIn("f16", outcome.failure)
        self.assertIn("Traceback", outcome.log)

    def test_whoever_has_the_device_alone_meets_nobody(self) -> None:
        turns, present = Turns(), list[Use]()

        def visit(_: int) -> list[Use]:
            for held, use in ((Use.NONE, Use.SHARED), (Use.SHARED, Use.ALONE)):
                turns.change(held, use)
                present.append(use)
                time.sleep(0.001)  # lets the others run
                met = list(present)
                present.remove(use)
            turns.change(Use.ALONE, Use.NONE)
            return met

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(visit, range(40))), [[Use.ALONE]] * 40)


class Page(InFolder):
    def test_the_table_and_the_chart_come_from_json_alone(self) -> None:
        ahead = [cell("tendril", 1), cell("jax", 9), cell("jax", 8, "two"), cell("torch", 0.1, failure="it is wrong")]
        level = row("level", cell("tendril", 1.02), cell("jax", 3), cell("torch", 1))
        first = Results([row("ahead", *ahead), level, row("behind", cell("tendril", 1, failure="it died"))])
        first.sections["tuning"] = Section("A note.", [Table("A title", ["a", "b"], [["c", "d"]])], failures=["e:\nf"])
        first.save(self.folder / "first.json")
        again = replace(RUN, began="2000-01-02 00:00 UTC")
        later = Results([row("behind", cell("tendril", 2), cell("jax", 1), cell("torch", 4), run=again)])
        later.save(self.folder / "later.json")

        result = self.bench("--from", self.folder / "first.json", self.folder / "later.json")
        self.assertEqual(result.returncode, 0, result.stderr)
        text = self.page.read_text()
        for expected in (
            "| `ahead` f32 | 0.500 | 1.000 | missing | 8.000 | failed | **8.00** | 3.0 | – | 17.0 | – |",
            f"is **{(8 / 1.02 / 2) ** (1 / 3):.2f}**",
            "more than 3 % behind: `behind` f32 (100 % longer).",
            "only one of the two: `ahead` f32.",
            "2000-01-02 00:00 UTC; JAX 1.0; torch.compile 2.0; 4 jobs at a time: `behind` f32.",
            "- `ahead` f32, torch.compile, one: it is wrong",
            f"{report.BEGIN.format('tuning')}\n\n### A title\n\n| a | b |\n| --- | --: |\n| c | d |\n\nA note.\n\n",
            "A note.\n\nThese have no time, or a wrong result:\n\n- e: f\n\n<!--",
        ):
            self.assertIn(expected, text)
        self.assertNotIn("it died", text)
        untouched = report.BEGIN.format("cpu")
        self.assertEqual(text.split(untouched)[1], self.original.split(untouched)[1])
        self.assertIn("behind f32", (self.folder / report.CHART).read_text())

    def test_everyday_peers_have_a_table_of_their_finished_rows(self) -> None:
        done, cut = (
            [cell("tendril", 1), cell("jax", 4), cell("torch", 3)],
            [cell("tendril", 2), cell("jax", 1, failure=CUT_OFF)],
        )
        Results([row("ppm_xyz", *done), row("ppm_zxy", *cut), row("sponge_zxy", *cut)]).save(self.folder / "first.json")
        Results([row("ppm_xyz", *cut), row("ppm_zxy", *done)]).save(self.folder / "later.json")
        result = self.bench("--from", self.folder / "first.json", self.folder / "later.json")
        self.assertEqual(result.returncode, 0, result.stderr)
        before, text = self.page.read_text().split(report.BEGIN.format("everyday_peers"))
        self.assertTrue(self.original.startswith(before))
        text = text.split(report.END)[0]
        for name in "ppm_xyz", "ppm_zxy":
            self.assertIn(f"| `{name}` f32 | 0.500 | 1.000 | 4.000 | 3.000 | **3.00** |", text)
        self.assertNotIn("sponge", text)
        self.assertIn("before 1 more of its rows", text)

    def test_results_of_different_hardware_do_not_merge(self) -> None:
        with self.assertRaisesRegex(Failure, "different hardware"):
            Results([row("one")]).merge(Results([row("two", run=replace(RUN, hardware="Another card"))]))

    def test_the_page_has_a_place_for_every_section(self) -> None:
        parts = [*command.TABLES, *command.SECTIONS["cuda"], *command.SECTIONS["cpu"]]
        self.assertCountEqual(re.findall(report.BEGIN.format(r"(\w+)"), self.original), parts)

    def test_every_figure_of_the_page_is_one_that_a_run_rewrites(self) -> None:
        prose = re.sub(report.BEGIN.format(r"\w+") + f".*?{report.END}", "", self.original, flags=re.DOTALL)
        self.assertEqual(re.findall(r".*(?:\d (?:%|µs|[MG]B)|\d\.\d+ (?:ms|times)).*", prose), [])


if __name__ == "__main__":
    unittest.main()
