"""The tables of whole time steps on a GPU. Each comes from a program that prints JSON."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from .results import Section, Table
from .tendril_bench import Bench, Measure
from .tools import ROOT, SHARED_LIBRARY, generate, hardware, nvcc, output_of, runtime_library, settings

DIVISIONS = ("ieee", "fast")
MOIST_VARIANTS = {"as written": (), '`fuse = "none"`': ("fuse=none",)}


def weather(bench: Bench) -> Measure:
    script = "examples/miniweather/miniweather.lua"

    def build_library(division: str) -> str:
        folder = bench.new_folder()
        code = generate(bench.tendril, script, folder, "cuda", settings(f"division={division}"))
        output_of([*nvcc(), *code, *SHARED_LIBRARY, "-Xlinker", "-Bsymbolic", "-o", f"{folder}/{division}.so"])
        return f"{folder}/{division}.so"

    def build_host() -> str:
        folder = bench.new_folder()
        *includes, _ = generate(bench.tendril, script, folder, "cuda", [])
        exported = ["-Xlinker", f"-E,--whole-archive,{runtime_library(bench.tendril)},--no-whole-archive"]
        output_of([*nvcc(), *includes, "benchmarks/miniweather.cu", *exported, "-o", f"{folder}/weather"])
        return f"{folder}/weather"

    works: list[Callable[[], str]] = [build_host, *(partial(build_library, division) for division in DIVISIONS)]
    files = [bench.builds.add(work, is_long=True) for work in works]
    return lambda: weather_section(json.loads(output_of([file.result() for file in files])))


def weather_section(report: dict[str, Any]) -> Section:
    def times(of: dict[str, Any]) -> list[str]:
        return [f"{of[name]:.3f}" for name in ("ms", "x_sweep_ms", "z_sweep_ms")]

    rows = [["the plain port", *times(report["port"]), "", "", ""]] + [
        [
            f'`division = "{division}"`',
            *times(ours),
            f"{ours['times_as_fast']:.2f}",
            *(f"{ours[name]:.1e}" if ours[name] else "" for name in ("thermal_from_port", "thermal_from_first")),
        ]
        for division, ours in zip(DIVISIONS, report["tendril"])
    ]
    header = ["", "ms a step", "along x", "along z", "times as fast", "from the port", "from `ieee`"]
    return Section(f"{report['hardware']}.", [Table("", header, rows)])


def moist(bench: Bench) -> Measure:
    host = sorted(map(str, (ROOT / "examples/moist").glob("*.c")))
    script = "examples/moist/moist.lua"
    programs = [bench.program(script, options, host, is_long=True) for options in MOIST_VARIANTS.values()]
    return lambda: moist_section([json.loads(output_of([program.result(), "--json"])) for program in programs])


def moist_section(reports: list[dict[str, Any]]) -> Section:
    rows = [
        [
            name,
            f"{report['ms_per_step']:.3f}",
            f"{report['ms_per_step'] / reports[0]['ms_per_step']:.2f}",
            *(f"{abs(report[budget]['error']):.0e}" for budget in ("mass", "water")),
        ]
        for name, report in zip(MOIST_VARIANTS, reports)
    ]
    header = ["", "ms a step", "times as long", "error in mass", "error in water"]
    return Section(f"{hardware('cuda')[0]}.", [Table("", header, rows)])


def launches(bench: Bench) -> Measure:
    program = bench.program("benchmarks/launches.lua", [], ["benchmarks/launches.cu"])
    return lambda: launches_section(json.loads(output_of([program.result()])))


def launches_section(report: dict[str, float]) -> Section:
    labels = {
        "bare_us": "a bare launch",
        "call_us": "a checked call",
        "step_us": "a step of 20 small kernels, call by call",
        "graph_us": "as a graph",
        "changed_us": "as a graph, with a new `dt` each time",
    }
    rows = [[label, f"{report[name]:.1f}"] for name, label in labels.items()]
    return Section(f"{hardware('cuda')[0]}.", [Table("", ["", "µs"], rows)])


SECTIONS: dict[str, Callable[[Bench], Measure]] = {section.__name__: section for section in (weather, moist, launches)}
