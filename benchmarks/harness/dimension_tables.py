"""The tables of dimensions and types: radiation beside JAX and torch.compile, many tracers, and f32 storage."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .longwave.formulas import OUTPUTS, error_of, load
from .peers.job import environment
from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Case, Measure, note_on_copy
from .tools import (
    CC,
    COLUMNS,
    LAYOUTS,
    LEVELS,
    PRECISIONS,
    SMALL_SIZE,
    Failure,
    generate,
    nvcc,
    output_of,
    runtime_library,
    settings,
)

SIZE, SMALL = (65_536, LEVELS, 128), (24, 10, 16)  # columns, levels and spectral points
DTYPES, TOLERANCES = {"f32": "float32", "f64": "float64"}, {"f32": 1e-4, "f64": 1e-12}
FORMS = {
    "jax": "JAX, optics in the scan",
    "jax_optics_first": "JAX, optics first",
    "torch": "torch.compile, a level at a time",
}
LONGEST_TURN = 60  # seconds
Report = dict[str, Any]


class Worker:
    """A peer's process, which starts among the builds and then waits. It ends when its input is closed."""

    def __init__(self, bench: Bench, form: str, precision: str, size: tuple[int, int, int]) -> None:
        folder, words = bench.new_folder(), [form, bench.device, DTYPES[precision], *map(str, size)]
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.longwave.worker", *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=environment(str(folder)),
            )
        assert self.process.stdout
        self.process.stdout.readline()

    def measure(self, inputs: Path) -> Report:
        try:
            said, _ = self.process.communicate(f"{inputs}\n", LONGEST_TURN)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise Failure(f"it held the device for more than {LONGEST_TURN} s") from None
        if self.process.returncode:
            raise Failure(self.log.read_text(errors="replace")[-1500:] or "its process died")
        return dict(json.loads(said.splitlines()[-1]))


def build_host(bench: Bench, layout: str, precision: str) -> str:
    folder, flags = bench.new_folder(), settings(f"layout={layout}", f"precision={precision}")
    words = [*(nvcc() if bench.device == "cuda" else CC), "-Iexamples/dimensions", "benchmarks/longwave.c"]
    for script in ("longwave", "sky"):
        words += generate(bench.tendril, f"examples/dimensions/{script}.lua", folder, bench.device, flags)
    output_of([*words, runtime_library(bench.tendril), "-lm", "-o", f"{folder}/program"])
    return f"{folder}/program"


def radiation_table(precision: str, ours: dict[str, Report], theirs: dict[str, Report]) -> Table:
    best = min((report["ms"] for report in theirs.values()), default=None)
    rows = [
        [
            name,
            f"{report['ms']:.2f}",
            f"{best / report['ms']:.2f}" if best and "error" in report else "",
            f"{report['bytes'] / 1e6:,.0f}",
            f"{report['error']:.0e}" if report.get("error") else "",
        ]
        for name, report in (ours | theirs).items()
    ]
    return Table(f"In {precision}", ["", "ms", "times as fast as the best peer", "memory, MB", "difference"], rows)


def radiation(bench: Bench) -> Measure:
    size = columns, levels, points = SMALL if bench.is_small else SIZE
    forms = [form for form in FORMS if importlib.util.find_spec(form.split("_")[0])]
    workers = {
        (form, precision): bench.builds.add(partial(Worker, bench, form, precision, size), is_long=True)
        for form in forms
        for precision in PRECISIONS
    }
    programs = {
        (layout, precision): bench.builds.add(partial(build_host, bench, layout, precision), is_long=True)
        for layout in LAYOUTS
        for precision in PRECISIONS
    }

    def run_tendril(precision: str, folders: dict[str, Path]) -> dict[str, Report]:
        reports, outputs = {}, {}
        for layout, folder in folders.items():
            command = [programs[layout, precision].result(), str(columns), str(levels)]
            report = json.loads(output_of([*command, str(points), str(folder)]))
            outputs[layout] = load(folder, DTYPES[precision], columns, OUTPUTS)
            reports[f"tendril, `{layout}`"] = report | {"error": error_of(outputs[layout], outputs[LAYOUTS[0]])}
            reports[f"tendril, `{layout}`, {2 * points} points"] = json.loads(output_of([*command, str(2 * points)]))
        return reports

    def measure() -> Section:
        section, facts = Section("", [], bench.is_small), dict[str, None]()
        for precision in PRECISIONS:
            folders = {layout: bench.new_folder() for layout in LAYOUTS}
            ours, theirs = run_tendril(precision, folders), {}
            facts[next(iter(ours.values()))["hardware"]] = None
            for form in forms:
                try:
                    theirs[FORMS[form]] = report = workers[form, precision].result().measure(folders[LAYOUTS[0]])
                    facts[f"{FORMS[form].split(',')[0]} {report['version']}"] = None
                except Failure as failure:
                    section.failures.append(f"{FORMS[form]}, {precision}: {failure}")
            section.tables.append(radiation_table(precision, ours, theirs))
            section.failures += [
                f"{name}, {precision}: its fluxes differ by {report['error']:.1e}"
                for name, report in (ours | theirs).items()
                if not report.get("error", 0) < TOLERANCES[precision]
            ]
        missing = dict.fromkeys(f"{FORMS[form].split(',')[0]} is not installed" for form in FORMS if form not in forms)
        section.note = "; ".join([*facts, *missing]) + f". {columns:,} columns, {levels} levels, {points} points."
        return section

    return measure


def many_tracers(bench: Bench) -> Measure:
    size = SMALL_SIZE if bench.is_small else (COLUMNS, 1, LEVELS)
    cases = {
        (layout, precision): Case(
            "benchmarks/many_tracers.lua", size, precision, (f"layout={layout}",), extents="tracer=30"
        )
        for layout, precision in BUILDS
    }
    bench.compile(cases.values())

    def measure() -> Section:
        timings = bench.time_all(cases.values())
        rows = [
            [" ".join(build), f"{timing.ms:.3f}", f"{timing.percent:.1f}", f"`{timing.schedule}`"]
            for build, case in cases.items()
            for timing in timings[case].values()
        ]
        return Section(note_on_copy(timings.values()), [Table("", ["", "ms", "%", "schedule"], rows)], bench.is_small)

    return measure


def single_storage(bench: Bench) -> Measure:
    size = SMALL_SIZE if bench.is_small else (COLUMNS, 1, LEVELS)
    cases = {layout: Case("benchmarks/single_storage.lua", size, "f64", (f"layout={layout}",)) for layout in LAYOUTS}
    bench.compile(cases.values())

    def measure() -> Section:
        timings, rows = bench.time_all(cases.values()), []
        for layout, case in cases.items():
            double, single = timings[case]["tracer_f64"], timings[case]["tracer_f32"]
            rows.append([layout, f"{double.ms:.3f}", f"{single.ms:.3f}", f"{double.ms / single.ms:.2f}"])
        heads = ["", "f64 fields, ms", "f32 fields, ms", "times as fast"]
        return Section(note_on_copy(timings.values()), [Table("", heads, rows)], bench.is_small)

    return measure


SECTIONS: dict[str, Callable[[Bench], Measure]] = {
    section.__name__: section for section in (radiation, many_tracers, single_storage)
}
