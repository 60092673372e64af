"""The tables of tangents and adjoints, in f64: beside their values, and beside JAX's and torch.compile's adjoints."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from . import cloud_table, report
from .peers import run
from .peers.workloads import ADJOINTS
from .results import PEERS, Cell, Row, Section, Table
from .tendril_bench import Bench, Case, Measure, example, note_on_copy
from .tools import COLUMNS, CUBE, LEVELS, SMALL_SIZE, Failure, output_of, settings

SUFFIXES = ("", "_tl", "_ad")
CLOUD_STATE = ("T", "vapour", "cover", "liquid", "ice", "rain", "snow")
CLOUD_OPTIONS = ("layout=xzy", f"derivatives={','.join(CLOUD_STATE)}")
CLOUD_TOLERANCE = 1e-9
UNFUSED = {"cuda": "-fmad=false", "cpu": "-ffp-contract=off"}
COMPARED = ("tendril", "jax", "torch")


def row_of(label: str, ms: list[float], percents: list[str]) -> list[str]:
    """A row of the table. Each list has three items: for the value, the tangent and the adjoint."""
    return [label, *(f"{time:.3f}" for time in ms), *(f"{time / ms[0]:.2f}" for time in ms[1:]), *percents]


def stencil_cases(is_small: bool) -> dict[str, list[Case]]:
    """Each kernel is a case of its own, so that all compile at once."""
    stencils = (
        ("the README's tracer", "tracer", "tracer", (COLUMNS, 1, LEVELS), ()),
        ("WENO5", "weno", "weno_advection", CUBE, ("division=ieee",)),
        ("WENO5, fast division", "weno", "weno_advection", CUBE, ()),
    )
    return {
        label: [
            Case(
                example(name),
                SMALL_SIZE if is_small else size,
                "f64",
                ("derivatives=true", *options),
                kernel=kernel + end,
            )
            for end in SUFFIXES
        ]
        for label, name, kernel, size, options in stencils
    }


def cloud_samples(bench: Bench, data: Path | None) -> list[cloud_table.Samples]:
    """Samples for the value, the tangent and the adjoint. The reference computes the expected derivatives."""
    data = data or cloud_table.own_data(bench.tendril, bench.new_folder())
    samples, random = [cloud_table.convert(data, bench.new_folder())], np.random.default_rng(0)
    inputs = {path.stem: np.load(path) for path in (data / "in").glob("*.npy")}
    inputs |= {f"{name}_tl": inputs[name] * random.uniform(-1, 1, inputs[name].shape) for name in CLOUD_STATE}
    for path in (data / "expected").glob("*.npy"):
        output = np.load(path)
        inputs[f"{path.stem}_ad"] = random.uniform(-1, 1, output.shape) / (np.abs(output).max() or 1)

    def expected_of(end: str) -> cloud_table.Samples:
        folder = bench.new_folder()
        (folder / "in").mkdir()
        for name, values in inputs.items():
            np.save(folder / "in" / name, values)
        flags = ["--kernel", f"cloud_scheme{end}", "--scalar", f"dt={cloud_table.DT}", *settings(*CLOUD_OPTIONS)]
        flags += ["--device", "reference", "--in", f"{folder}/in", "--out", f"{folder}/expected"]
        output_of([str(bench.tendril), "run", cloud_table.SCRIPT, *flags])
        return cloud_table.convert(folder, bench.new_folder())

    return samples + [expected_of(end) for end in SUFFIXES[1:]]


def cloud_row(bench: Bench, data: Path | None) -> Callable[[list[str]], list[str]]:
    """Queues the builds, and returns a function that measures the row and adds any failures to its argument."""
    samples = bench.builds.add(lambda: cloud_samples(bench, data), is_long=True)

    def program(name: str, *flags: str) -> Future[str]:
        host = [f"-DINFO={name}_info", *flags, *cloud_table.host(bench)]
        return bench.program(cloud_table.SCRIPT, CLOUD_OPTIONS, host, True, name)

    # The scheme has kinks at which a fused multiply-add takes the other side, and so gives another derivative.
    timed = {name: program(name) for name in (f"cloud_scheme{end}" for end in SUFFIXES)}
    checked = timed | {name: program(name, UNFUSED[bench.device]) for name in list(timed)[1:]}

    def measure(failures: list[str]) -> list[str]:
        times = []
        for name, own in zip(timed, samples.result()):
            times.append(cloud_table.time_program(timed[name].result(), own, bench.is_small)["ms"])
            found = cloud_table.time_program(checked[name].result(), own, is_small=True)
            print(f"{name}: {times[-1]:.4g} ms; worst error {found['error']:.1e}", file=sys.stderr)
            if not found["error"] <= CLOUD_TOLERANCE:
                failures.append(f"{name}: '{found['worst']}' is off by {found['error']:.1e}")
        return row_of("the cloud scheme", times, ["–"] * len(SUFFIXES))

    return measure


def peers_table(rows: list[Row]) -> Table:
    def gigabytes(cell: Cell | None) -> str:
        return f"{cell.peak_bytes / 1e9:.2f}" if cell and cell.peak_bytes else "–"

    table = report.peers_table(rows, {peer: PEERS[peer] for peer in COMPARED})
    header = [*table.header, *(f"{PEERS[peer]}, peak GB" for peer in COMPARED)]
    cells = [[*line, *(gigabytes(row.best(peer)) for peer in COMPARED)] for line, row in zip(table.rows, rows)]
    return Table("Adjoints beside JAX and torch.compile", header, cells)


def derivatives(shared: Bench, data: Path | None, request: Callable[[list[str]], run.Request]) -> Measure:
    """This part has its own queue of builds, so that they run while the peers compile, which takes the longest."""
    bench = Bench(shared.tendril, shared.device, shared.folder, shared.is_small)
    cloud, stencils = cloud_row(bench, data), stencil_cases(bench.is_small)
    cases = [case for three in stencils.values() for case in three]
    bench.compile(cases)

    def section() -> Section:
        wanted, saved = request(list(ADJOINTS)), list[list[Row]]()
        with ThreadPoolExecutor(1) as pool:
            building = pool.submit(bench.run_builds, wanted.jobs)
            run.measure(wanted, bench.tendril, bench.device, saved.append)
            building.result()
        compared, timings, rows = saved[-1], bench.time_all(cases), []
        for label, three in stencils.items():
            own = [timings[case][case.kernel] for case in three]
            rows.append(row_of(label, [timing.ms for timing in own], [f"{timing.percent:.1f}" for timing in own]))
        failures = report.failures(compared)
        try:
            rows.append(cloud(failures))
        except Failure as failure:
            failures.append(f"the cloud scheme: {failure}")
        kinds = ("value", "tangent", "adjoint")
        header = ["", *(f"{kind}, ms" for kind in kinds), *(f"{kind} / value" for kind in kinds[1:])]
        header += [f"{kind}, % of a copy" for kind in kinds]
        notes = [report.summary(compared), report.provenance(compared), note_on_copy(timings.values())]
        tables = [Table("Derivatives beside their values", header, rows), peers_table(compared)]
        return Section("\n".join(notes), tables, bench.is_small, failures)

    return section
