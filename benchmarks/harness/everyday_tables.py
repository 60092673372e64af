"""The tables of kernels as modellers write them, with no option chosen for speed."""

from collections.abc import Callable
from statistics import geometric_mean

from .estimates import accuracy, ratios_of
from .implicit_table import hevi
from .real_table import real
from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Build, Case, Measure, Timing, note_on_copy
from .tools import EVERYDAY_SIZE, PRECISIONS, ROOT, SMALL_SIZE

EVERY_BUILD: list[Build] = [(layout, precision) for layout in ("zxy", "xyz", "xzy") for precision in PRECISIONS]
Grid = dict[str, dict[Build, Timing]]  # by kernel


def percent_table(title: str, grid: Grid) -> tuple[Table, str]:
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
    return Table(title, ["kernel", *(f"{' '.join(build)} %" for build in builds)], rows), summary


def spread_table(title: str, grid: Grid) -> Table:
    builds = list(next(iter(grid.values())))
    rows = [[f"`{name}`", *(f"{row[build].ms:.3f}" for build in builds)] for name, row in grid.items()]
    for label, ending in (("with `interior`", "_interior"), ("with halos", "_halos"), ("of all", "")):
        columns = [[row[build].ms for name, row in grid.items() if name.endswith(ending)] for build in builds]
        rows.append([f"spread {label}, %", *(f"{100 * (max(ms) / min(ms) - 1):.1f}" for ms in columns)])
    return Table(title, ["spelling", *(f"{' '.join(build)} ms" for build in builds)], rows)


def timed(bench: Bench, scripts: list[str], builds: list[Build]) -> Callable[[], tuple[list[Grid], str]]:
    """The function gives a grid for each script, and a note on the machine."""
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


def whole_folder(bench: Bench, title: str, folder: str, builds: list[Build] = EVERY_BUILD) -> Measure:
    measure = timed(bench, scripts_in(folder), builds)

    def section() -> Section:
        grids, note = measure()
        table, summary = percent_table(title, {name: row for grid in grids for name, row in grid.items()})
        ratios = ratios_of(timing for grid in grids for row in grid.values() for timing in row.values())
        return Section(f"{summary}\n{accuracy(ratios)}\n{note}", [table], bench.is_small, estimate_ratios=ratios)

    return section


def ordinary(bench: Bench) -> Measure:
    return whole_folder(bench, "Ordinary kernels", "examples/ordinary")


def further(bench: Bench) -> Measure:
    return whole_folder(bench, "Further kernels", "benchmarks/further")


def dynamics(bench: Bench) -> Measure:
    return whole_folder(bench, "Further dynamics", "benchmarks/dynamics", BUILDS)


def spellings(bench: Bench) -> Measure:
    titles = {"laplacian": "Spellings of a Laplacian", "diffusion": "Spellings of a diffusion"}
    measure = timed(bench, [f"benchmarks/spellings/{name}.lua" for name in titles], BUILDS)

    def section() -> Section:
        grids, note = measure()
        return Section(note, list(map(spread_table, titles.values(), grids)), bench.is_small)

    return section


SECTIONS: dict[str, Callable[[Bench], Measure]] = {
    part.__name__: part for part in (ordinary, further, spellings, real, dynamics, hevi)
}
