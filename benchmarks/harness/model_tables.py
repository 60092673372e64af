"""The tables of whole time steps on a GPU. Each comes from a program that prints JSON."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .results import Section, Table
from .tendril_bench import Bench
from .tools import ROOT, SHARED_LIBRARY, generate, nvcc, on_all_cores, output_of, runtime_library, settings


def nvcc_for(bench: Bench, script: str, folder: Path, *options: str) -> list[str]:
    """Generates the code, and gives the start of a command that compiles it."""
    return [*nvcc(), *generate(bench.tendril, script, folder, "cuda", settings(*options))]


def weather(bench: Bench) -> Section:
    divisions = ("ieee", "fast")
    with tempfile.TemporaryDirectory() as folder:
        script, program = "examples/miniweather/miniweather.lua", f"{folder}/weather"
        libraries = [f"{folder}/{division}.so" for division in divisions]
        shared = [*SHARED_LIBRARY, "-Xlinker", "-Bsymbolic"]
        commands = [
            [*nvcc_for(bench, script, Path(folder, division), f"division={division}"), *shared, "-o", library]
            for division, library in zip(divisions, libraries)
        ]
        exported = ["-Xlinker", f"-E,--whole-archive,{runtime_library(bench.tendril)},--no-whole-archive"]
        host = ["-Iruntime/include", f"-I{folder}/ieee", "benchmarks/miniweather.cu"]
        on_all_cores(output_of, [*commands, [*nvcc(), *host, *exported, "-o", program]])
        report = json.loads(output_of([program, *libraries]))

    def times(of: dict[str, Any]) -> list[str]:
        return [f"{of[name]:.3f}" for name in ("ms", "x_sweep_ms", "z_sweep_ms")]

    rows = [["the plain port", *times(report["port"]), "", "", ""]] + [
        [
            f'`division = "{division}"`',
            *times(ours),
            f"{ours['times_as_fast']:.2f}",
            *(f"{ours[name]:.1e}" if ours[name] else "" for name in ("thermal_from_port", "thermal_from_first")),
        ]
        for division, ours in zip(divisions, report["tendril"])
    ]
    header = ["", "ms a step", "along x", "along z", "times as fast", "from the port", "from `ieee`"]
    return Section(f"{report['hardware']}.", [Table("miniWeather", header, rows)])


def moist(bench: Bench) -> Section:
    variants = {"as written": (), '`fuse = "none"`': ("fuse=none",)}
    host = [*sorted(map(str, (ROOT / "examples/moist").glob("*.c"))), runtime_library(bench.tendril)]
    with tempfile.TemporaryDirectory() as folder:
        programs = [Path(folder, str(n), "moist") for n in range(len(variants))]
        on_all_cores(
            output_of,
            [
                [*nvcc_for(bench, "examples/moist/moist.lua", program.parent, *options), *host, "-o", str(program)]
                for program, options in zip(programs, variants.values())
            ],
        )
        reports = [json.loads(output_of([str(program), "--json"])) for program in programs]
    rows = [
        [
            name,
            f"{report['ms_per_step']:.3f}",
            f"{report['ms_per_step'] / reports[0]['ms_per_step']:.2f}",
            *(f"{abs(report[budget]['error']):.0e}" for budget in ("mass", "water")),
        ]
        for name, report in zip(variants, reports)
    ]
    header = ["", "ms a step", "times as long", "error in mass", "error in water"]
    return Section("", [Table("The moist column model", header, rows)])


def launches(bench: Bench) -> Section:
    with tempfile.TemporaryDirectory() as folder:
        command = nvcc_for(bench, "benchmarks/launches.lua", Path(folder))
        output_of([*command, "benchmarks/launches.cu", runtime_library(bench.tendril), "-o", f"{folder}/launches"])
        report = json.loads(output_of([f"{folder}/launches"]))
    labels = {
        "bare_us": "a bare launch",
        "call_us": "a checked call",
        "step_us": "a step of 20 small kernels, call by call",
        "graph_us": "as a graph",
        "changed_us": "as a graph, with a new `dt` each time",
    }
    rows = [[label, f"{report[name]:.1f}"] for name, label in labels.items()]
    return Section("", [Table("Launches", ["", "µs"], rows)])


SECTIONS: dict[str, Callable[[Bench], Section]] = {section.__name__: section for section in (weather, moist, launches)}
