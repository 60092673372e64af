"""The tables of kernels as modellers write them, with no option chosen for speed."""

from collections.abc import Callable
from statistics import geometric_mean

from .estimates import accuracy
from .implicit_table import hevi
from .real_table import real
from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Build, Case, Measure, Timing, note_on_copy
from .tools import EVERYDAY_SIZE, PRECISIONS, ROOT, SMALL_SIZE

EVERY_BUILD: list[Build] = [(layout, precision) for layout in ("zxy", "xyz", "xzy") for precision in PRECISIONS]
Grid = dict[str, dict[Build, Timing]]  # by kernel


def percent_table(grid: Grid) -> tuple[Table, str]:
    """Gives the table, and its summary."""
    builds = list(next(iter(grid.values())))
    cells = {(name, build): timing.percent for name, row in grid.items() for build, timing in row.items()}
    rows = [[f"`{name}`", *(f"{cells[name, build]:.1f}" for build in builds)] for name in grid]
    means = [
        f"{geometric_mean(percent for (_, build), percent in cells.items() if build[0] == layout):.1f} % in `{layout}`"
        for layout in dict.fromkeys(build[0] for build in builds)
    ]
    (name, build), least = min(cells.items(), key=lambda cell: cell[1])
    summary = (
        f"The geometric mean of all {len(cells)} is **{geometric_mean(cells.values()):.1f} %** of a copy: "
        f"{', '.join(means)}.\nThe worst is `{name}`, {' '.join(build)}, at {least:.1f} %."
    )
    return Table("", ["kernel", *(f"{' '.join(build)} %" for build in builds)], rows), summary


def spread_table(grids: dict[str, Grid]) -> Table:
    """For each stencil and kind of edge: the time of its fastest spelling, and how much longer its slowest takes."""
    rows = []
    for stencil, grid in grids.items():
        builds = list(next(iter(grid.values())))
        for label, ending in (("`interior`", "_interior"), ("halos", "_halos")):
            columns = [[row[build].ms for name, row in grid.items() if name.endswith(ending)] for build in builds]
            cells = [f"{min(ms):.3f} (+{100 * (max(ms) / min(ms) - 1):.1f} %)" for ms in columns]
            rows.append([f"`{stencil}`, with {label}", *cells])
    return Table("", ["stencil", *(f"{' '.join(build)} ms" for build in builds)], rows)


def timed(bench: Bench, scripts: list[str], builds: list[Build]) -> Callable[[], tuple[list[Grid], str]]:
    """Queues the builds, and returns a function that gives a grid for each script, and a note on the machine."""
    size = SMALL_SIZE if bench.is_small else EVERYDAY_SIZE
    cases = [{build: Case(script, size, build[1], (f"layout={build[0]}",)) for build in builds} for script in scripts]
    every = [case for row in cases for case in row.values()]
    bench.compile(every)

    def measure() -> tuple[list[Grid], str]:
        timings = bench.time_all(every)
        grids = [
            {name: {build: timings[case][name] for build, case in row.items()} for name in timings[row[builds[0]]]}
            for row in cases
        ]
        return grids, note_on_copy(timings.values())

    return measure


def scripts_in(folder: str) -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in (ROOT / folder).glob("*.lua"))


def whole_folder(bench: Bench, folder: str, builds: list[Build] = EVERY_BUILD) -> Measure:
    measure = timed(bench, scripts_in(folder), builds)

    def section() -> Section:
        grids, note = measure()
        table, summary = percent_table({name: row for grid in grids for name, row in grid.items()})
        estimates = accuracy(timing for grid in grids for row in grid.values() for timing in row.values())
        return Section(f"{summary}\n{estimates}\n{note}", [table], bench.is_small)

    return section


def ordinary(bench: Bench) -> Measure:
    return whole_folder(bench, "examples/ordinary")


def further(bench: Bench) -> Measure:
    return whole_folder(bench, "benchmarks/further")


def dynamics(bench: Bench) -> Measure:
    return whole_folder(bench, "benchmarks/dynamics", BUILDS)


def spellings(bench: Bench) -> Measure:
    stencils = ("laplacian", "diffusion")
    measure = timed(bench, [f"benchmarks/spellings/{name}.lua" for name in stencils], BUILDS)

    def section() -> Section:
        grids, note = measure()
        return Section(note, [spread_table(dict(zip(stencils, grids)))], bench.is_small)

    return section


SECTIONS: dict[str, Callable[[Bench], Measure]] = {
    part.__name__: part for part in (ordinary, further, spellings, real, dynamics, hevi)
}
