"""Runs tendril's own bench command, and the programs that time an example beside a baseline."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .tools import (
    CC,
    COLUMNS,
    CUBE,
    LEVELS,
    PRECISIONS,
    REAL,
    generate,
    nvcc,
    on_all_cores,
    output_of,
    runtime_library,
    settings,
)

LAYOUTS = ("zxy", "xyz")
Build = tuple[str, ...]  # a layout, a precision, and other options
BUILDS: list[Build] = [(layout, precision) for layout in LAYOUTS for precision in PRECISIONS]
REPRODUCIBLE = (("tracer", (COLUMNS, 1, LEVELS)), ("implicit", (COLUMNS, 1, LEVELS)), ("weno", CUBE))


@dataclass(frozen=True)
class Case:
    """One run of tendril bench."""

    example: str
    size: tuple[int, int, int]
    precision: str
    options: tuple[str, ...] = ()
    tunes: bool = False


@dataclass(frozen=True)
class Timing:
    ms: float
    percent: float
    best_ms: float
    schedule: str
    best_schedule: str
    copy_gbs: float
    hardware: str


Timings = dict[str, Timing]


@dataclass(frozen=True)
class Bench:
    tendril: Path
    device: str

    def time(self, case: Case) -> Timings:
        """Times each kernel of an example."""
        flags = ["--device", self.device, "--json", "--size", ",".join(map(str, case.size))]
        flags += settings(f"precision={case.precision}", *case.options) + (["--tune"] if case.tunes else [])
        report = json.loads(output_of([str(self.tendril), "bench", f"examples/{case.example}.lua", *flags]))
        return {
            kernel["name"]: Timing(
                kernel["ms"],
                100 * kernel["fraction_of_copy"],
                min(candidate["ms"] for candidate in kernel.get("candidates", [kernel])),
                kernel["schedule"],
                kernel.get("best", kernel["schedule"]),
                kernel["copy_gbs"],
                report["hardware"],
            )
            for kernel in report["kernels"]
        }

    def compile(self, cases: Iterable[Case]) -> None:
        """Fills the cache of compiled kernels, on all cores. The times are not used."""
        tiny = dict.fromkeys(replace(case, size=(8, 8, 8)) for case in cases)
        on_all_cores(self.time, tiny)

    def against_baseline(self, example: str, baseline: str, argument: str, cases: list[Build]) -> dict[Build, Any]:
        """Builds a program of benchmarks/ with an example's code, and gives what it prints in each case."""
        with tempfile.TemporaryDirectory() as temporary:

            def build(case: Build) -> str:
                layout, precision, *options = case
                folder = Path(temporary, "_".join(case))
                flags = settings(f"layout={layout}", f"precision={precision}", *options)
                code = generate(self.tendril, f"examples/{example}.lua", folder, self.device, flags)
                compiler = nvcc() if self.device == "cuda" else [*CC, REAL[precision]]
                host = [f"benchmarks/{baseline}", runtime_library(self.tendril)]
                output_of([*compiler, *code, *host, "-lm", "-o", f"{folder}/baseline"])
                return f"{folder}/baseline"

            programs = on_all_cores(build, cases)
            return {case: json.loads(output_of([program, argument])) for case, program in zip(cases, programs)}
