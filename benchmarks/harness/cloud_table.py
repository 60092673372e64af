"""The table of examples/cloud: some columns, repeated, timed, and compared with what they should give."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .results import Section, Table
from .tendril_bench import Bench, Measure
from .tools import Failure, output_of

SCRIPT, ATMOSPHERE = "examples/cloud/cloud_scheme.lua", "examples/cloud/atmosphere.lua"
COLUMNS, BLOCK = 163_840, 128
SMALL_COLUMNS, SMALL_BLOCK = 256, 32
OWN_SAMPLES, OWN_LEVELS, DT = 100, 137, 3600
TOLERANCE = 1e-11
LAYOUTS = ("xzy", "xyz", "zxy")
VARIANTS = {"as written": (), "fast division and powers": ("division=fast", "power=fast")}


@dataclass(frozen=True)
class Samples:
    """A folder of sample columns. Its files in/NAME and expected/NAME hold raw doubles, a column at a time."""

    folder: Path
    columns: int
    levels: int


def own_data(tendril: Path, folder: Path) -> Path:
    run = [str(tendril), "run", "--device", "reference"]
    output_of(
        [*run, ATMOSPHERE, "--size", f"{OWN_SAMPLES},1,{OWN_LEVELS}", "--scalar", "dx=1", "--out", f"{folder}/in"]
    )
    output_of([*run, SCRIPT, "--in", f"{folder}/in", "--scalar", f"dt={DT}", "--out", f"{folder}/expected"])
    return folder


def convert(data: Path, folder: Path) -> Samples:
    """Writes the data as a folder of samples. The host program checks that no file is missing or short."""
    try:
        shape = np.load(data / "in/T.npy").shape
        for part in ("in", "expected"):
            (folder / part).mkdir()
            for path in (data / part).glob("*.npy"):
                np.load(path).astype(float).tofile(folder / part / path.stem)
    except (OSError, ValueError) as error:
        raise Failure(f"cannot read the cloud scheme's data in {data}: {error}") from None
    if len(shape) < 2:
        raise Failure(f"{data}/in/T.npy must have columns and levels, but its shape is {shape}")
    return Samples(folder, int(np.prod(shape[:-1])), shape[-1])


def host(bench: Bench) -> list[str]:
    source = "benchmarks/cloud.cu"
    return [source] if bench.device == "cuda" else ["-x", "c++", source, "-x", "none", "-lstdc++"]


def time_program(program: str, samples: Samples, is_small: bool) -> dict[str, Any]:
    sizes = [samples.columns, samples.levels, *((SMALL_COLUMNS, SMALL_BLOCK) if is_small else (COLUMNS, BLOCK)), DT]
    report: dict[str, Any] = json.loads(output_of([program, str(samples.folder), *map(str, sizes)]))
    return report


def cloud(bench: Bench, data: Path | None) -> Measure:
    """A case that fails, or is wrong, keeps its row, and does not stop the others."""
    samples = bench.builds.add(
        lambda: convert(data or own_data(bench.tendril, bench.new_folder()), bench.new_folder()), is_long=True
    )
    programs = {
        f"`{layout}`, {variant}": bench.program(SCRIPT, [f"layout={layout}", *options], host(bench), is_long=True)
        for layout in LAYOUTS
        for variant, options in VARIANTS.items()
    }

    def section() -> Section:
        found, rows, failures, hardware = samples.result(), [], [], set()
        for label, program in programs.items():
            try:
                report = time_program(program.result(), found, bench.is_small)
            except Failure as failure:
                failures.append(f"{label}: {failure}")
                rows.append([label, "failed", "–", "–"])
                continue
            hardware.add(report["hardware"])
            error, is_right = f"{report['error']:.1e}", report["error"] <= TOLERANCE
            if not is_right:
                failures.append(f"{label}: '{report['worst']}' is off by {error}")
            gbs = report["bytes"] / report["ms"] / 1e6
            rows.append([label, f"{report['ms']:.2f}", f"{gbs:,.0f}", error if is_right else f"**{error}, too large**"])
            print(f"cloud: {', '.join(rows[-1])}", file=sys.stderr)
        if not hardware:
            raise Failure("\n".join(failures))
        source = (
            "of the folder given by `--cloud-data`, and errors are against its expected results"
            if data
            else "of `atmosphere.lua`, and errors are against the reference device"
        )
        note = f"{hardware.pop()}. The {found.columns} columns of {found.levels} levels are those {source}."
        table = Table("", ["", "ms", "GB/s", "worst error"], rows)
        return Section(note, [table], bench.is_small, failures)

    return section
