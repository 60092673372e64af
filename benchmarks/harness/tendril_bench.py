"""Runs tendril's own bench command, and the programs that time an example beside a baseline.

A section has two phases. It first asks a Bench for its builds, and returns a function that measures. That is called
once the builds of every section have run.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from .batch import Batch
from .builds import Builds
from .results import Section
from .tools import (
    BARE_SOLVE,
    CC,
    COLUMNS,
    CUBE,
    LAYOUTS,
    LEVELS,
    PRECISIONS,
    REAL,
    Failure,
    generate,
    nvcc,
    output_of,
    runtime_library,
    settings,
)

Build = tuple[str, ...]  # a layout, a precision, and other options
BUILDS: list[Build] = [(layout, precision) for layout in LAYOUTS for precision in PRECISIONS]
REPRODUCIBLE = (("tracer", (COLUMNS, 1, LEVELS)), (BARE_SOLVE, (COLUMNS, 1, LEVELS)), ("weno", CUBE))
MODULES_WHEN_TUNING = 20
TUNINGS_AT_A_TIME = 2  # each compiles on all cores; the second fills those that the first leaves idle at its end
Measure = Callable[[], Section]


def example(name: str) -> str:
    return f"examples/{name}.lua"


@dataclass(frozen=True)
class Case:
    """One run of tendril bench."""

    script: str
    size: tuple[int, int, int]
    precision: str
    options: tuple[str, ...] = ()
    tunes: bool = False
    kernel: str = ""  # or else all of the script's
    extents: str = ""  # such as tracer=30

    def __str__(self) -> str:
        return " ".join([self.script, "×".join(map(str, self.size)), self.precision, *self.options])


@dataclass(frozen=True)
class Timing:
    ms: float
    percent: float
    best_ms: float
    schedule: str
    best_schedule: str
    copy_gbs: float
    hardware: str
    launches: int = 1
    estimated_ms: float | None = None  # an earlier release gives none

    def __str__(self) -> str:
        launches = f" (the first of {self.launches} launches)" if self.launches > 1 else ""
        estimate = f"; estimated at {self.estimated_ms:.4g} ms" if self.estimated_ms else ""
        return f"{self.schedule}{launches}, {self.ms:.4g} ms, {self.percent:.1f} %{estimate}"


Timings = dict[str, Timing]


def best_of(kernel: dict[str, Any]) -> str:
    fuse = kernel.get("best_options", {}).get("fuse")
    return f"fuse={fuse}" if fuse else str(kernel.get("best", kernel["schedule"]))


def timings_in(report: dict[str, Any]) -> Timings:
    return {
        kernel["name"]: Timing(
            kernel["ms"],
            100 * kernel["fraction_of_copy"],
            min(candidate["ms"] for candidate in kernel.get("candidates", [kernel])),
            kernel["schedule"],
            best_of(kernel),
            kernel["copy_gbs"],
            report["hardware"],
            kernel["launches"],
            kernel.get("estimated_ms"),
        )
        for kernel in report["kernels"]
    }


def note_on_copy(timings: Iterable[Timings]) -> str:
    every = [timing for kernels in timings for timing in kernels.values()]
    speeds = dict.fromkeys(f"{extreme(timing.copy_gbs for timing in every):,.0f}" for extreme in (min, max))
    return f"{every[0].hardware}; the copy ran at {' to '.join(speeds)} GB/s."


class Bench:
    def __init__(self, tendril: Path, device: str, folder: Path, is_small: bool = False) -> None:
        self.tendril, self.device, self.folder, self.is_small = tendril, device, folder, is_small
        self.builds, self.tunings = Builds(), Builds()
        self.compiled: set[Case] = set()
        self.idle_compilers: list[Batch] = []

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def run_case(self, batch: Batch, case: Case) -> str:
        flags = ["--device", self.device, "--json", "--size", ",".join(map(str, case.size))]
        flags += settings(f"precision={case.precision}", *case.options) + (["--tune"] if case.tunes else [])
        flags += ["--kernel", case.kernel] if case.kernel else []
        flags += ["--extent", case.extents] if case.extents else []
        return batch.output_of(["bench", case.script, *flags], MODULES_WHEN_TUNING if case.tunes else 1)

    def compile_now(self, case: Case) -> None:
        try:
            batch = self.idle_compilers.pop()
        except IndexError:
            batch = Batch(self.tendril, compiles_only=True)
        try:
            self.run_case(batch, case)
        finally:
            self.idle_compilers.append(batch)

    def compile(self, cases: Iterable[Case], are_long: bool = False) -> None:
        """Adds builds that fill the cache of compiled kernels. One that fails does so again when it is timed."""
        for case in cases:
            code = replace(case, size=(0, 0, 0))
            if code not in self.compiled:
                self.compiled.add(code)
                (self.tunings if case.tunes else self.builds).add(partial(self.compile_now, case), are_long)

    def run_builds(self, jobs: int) -> None:
        try:
            self.builds.run(jobs)
            self.tunings.run(min(jobs, TUNINGS_AT_A_TIME))
        finally:
            while self.idle_compilers:
                self.idle_compilers.pop().close()

    def time_all(self, cases: Iterable[Case]) -> dict[Case, Timings]:
        """Times each kernel of each case. Every time is also printed, and a failure waits for the other cases."""
        timings, failures = {}, []
        with closing(Batch(self.tendril)) as batch:
            for case in dict.fromkeys(cases):
                try:
                    timings[case] = timings_in(json.loads(self.run_case(batch, case)))
                except Failure as failure:
                    failures.append(f"{case}: {failure}")
                for name, t in timings.get(case, {}).items():
                    print(f"{case}: {name}, {t}", file=sys.stderr)
        if failures:
            raise Failure("\n".join(failures))
        return timings

    def time(self, case: Case) -> Timings:
        """Times a case in a new process, which also times the copy again."""
        return self.time_all([case])[case]

    def program(
        self, script: str, options: Iterable[str], host: list[str], is_long: bool = False, kernel: str = ""
    ) -> Future[str]:
        """Adds the build of a host with a script's code, and gives the program's path."""

        def build() -> str:
            folder = self.new_folder()
            code = generate(
                self.tendril,
                script,
                folder,
                self.device,
                [*settings(*options), *(["--kernel", kernel] if kernel else [])],
            )
            compiler = nvcc() if self.device == "cuda" else CC
            output_of([*compiler, *code, *host, runtime_library(self.tendril), "-lm", "-o", f"{folder}/program"])
            return f"{folder}/program"

        return self.builds.add(build, is_long)

    def against_baseline(
        self, name: str, baseline: str, argument: str, cases: list[Build]
    ) -> Callable[[], dict[Build, Any]]:
        """Queues builds of a program of benchmarks/. Returns a function that gives what each build prints."""
        programs = {}
        for case in cases:
            layout, precision, *options = case
            host = [f"benchmarks/{baseline}", *([] if self.device == "cuda" else [REAL[precision]])]
            programs[case] = self.program(example(name), [f"layout={layout}", f"precision={precision}", *options], host)
        return lambda: {case: json.loads(output_of([program.result(), argument])) for case, program in programs.items()}
