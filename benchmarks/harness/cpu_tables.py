"""The tables of the CPU back end."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .results import Section, Table
from .tendril_bench import BUILDS, REPRODUCIBLE, Bench, Build, Case, Measure, example
from .tools import CC, LEVELS, PRECISIONS, generate, hardware, output_of, runtime_library

COLUMNS = 250_000
FC = ["gfortran", "-O3", "-march=native", "-fopenmp"]
HOSTS = {"blocks": ("IFS, blocks of {} columns", (16, 32, 128)), "tiles": ("WRF, tiles of {} rows", (24,))}
HOST_RUNS = 5


def note_on_machine() -> str:
    compiler = output_of([CC[0], "--version"]).splitlines()[0]
    return f"{hardware('cpu')[0]}; {compiler}; `OMP_NUM_THREADS` is {os.environ.get('OMP_NUM_THREADS', 'not set')}."


def against_fused_loops(bench: Bench, loops: dict[Build, Any]) -> Table:
    rows = []
    for (layout, precision), kernels in loops.items():
        case = Case(example("nested"), (COLUMNS, 1, LEVELS), precision, (f"layout={layout}",))
        runs = [bench.time(case) for _ in range(5)]
        for name, times in kernels.items():
            percents = sorted(run[name].percent for run in runs)
            spread = f"{percents[2]:.0f} ({percents[0]:.0f} to {percents[-1]:.0f})"
            rows.append([f"`{name}`, `{layout}`, {precision}", spread, f"{times['loops_ms'] / times['ms']:.2f}"])
    return Table("", ["", "% of copy: median of 5 (range)", "times as fast as fused loops"], sorted(rows))


def cost_of_reproducible(bench: Bench) -> Table:
    rows = []
    for name, (_, ny, _) in REPRODUCIBLE:
        size = (COLUMNS, 1, LEVELS) if ny == 1 else (256, 256, 128)
        cases = [Case(example(name), size, p, options) for p in PRECISIONS for options in (("reproducible=true",), ())]
        runs = [[sum(timing.ms for timing in bench.time(case).values()) for case in cases] for _ in range(3)]
        ms = [min(column) for column in zip(*runs)]
        rows.append([f"`{Path(example(name)).name}`", f"{ms[0] / ms[1]:.2f}", f"{ms[2] / ms[3]:.2f}"])
    return Table("", ["times as long when reproducible: best of 3", *PRECISIONS], rows)


def cpu(bench: Bench) -> Measure:
    """The speed of a CPU's copy drifts, so each run of tendril bench times the copy again."""
    loops = bench.against_baseline("nested", "fused_loops.c", str(COLUMNS), BUILDS)
    return lambda: Section(note_on_machine(), [against_fused_loops(bench, loops()), cost_of_reproducible(bench)])


def build_host(bench: Bench, name: str) -> str:
    """Gives the program of benchmarks/hosts/NAME.f90."""
    folder = bench.new_folder()
    code = generate(bench.tendril, f"benchmarks/hosts/{name}.lua", folder, "cpu", ["--fortran"])
    output_of([*CC, *code, "-c", "-o", f"{folder}/kernels.o"])
    sources = ["fortran/tendril.f90", f"{folder}/{name}.f90", f"benchmarks/hosts/{name}.f90", f"{folder}/kernels.o"]
    output_of([*FC, f"-J{folder}", *sources, runtime_library(bench.tendril), "-ldl", "-o", f"{folder}/program"])
    return f"{folder}/program"


def hosts(bench: Bench) -> Measure:
    programs = {name: bench.builds.add(partial(build_host, bench, name)) for name in HOSTS}

    def section() -> Section:
        rows = []
        for name, (label, sizes) in HOSTS.items():
            for size in sizes:
                runs = [json.loads(output_of([programs[name].result(), str(size)])) for _ in range(HOST_RUNS)]
                runs.sort(key=lambda run: run["loops_ms"] / run["ms"])
                ratios, middle = [run["loops_ms"] / run["ms"] for run in runs], runs[HOST_RUNS // 2]
                spread = f"{ratios[HOST_RUNS // 2]:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
                rows.append([label.format(size), f"{middle['loops_ms']:.2f}", f"{middle['ms']:.2f}", spread])
        header = ["", "loops, ms", "kernel, ms", f"times as fast: median of {HOST_RUNS} (range)"]
        return Section(note_on_machine(), [Table("", header, rows)])

    return section


SECTIONS: dict[str, Callable[[Bench], Measure]] = {"cpu": cpu, "hosts": hosts}
