"""The tables of tendril's kernels on a GPU."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .results import Section, Table
from .tendril_bench import BUILDS, REPRODUCIBLE, Bench, Case, Measure, Timing, Timings, example, note_on_copy
from .tools import BARE_SOLVE, COLUMNS, CUBE, LAYOUTS, LEVELS, PLANE, PRECISIONS, SLAB, hardware

USUAL = (COLUMNS, 1, LEVELS)
VARIANTS: dict[str, tuple[str, ...]] = {"": (), "inline ": ("schedule=inline",), "xyz ": ("layout=xyz",)}
OTHER_LEVELS = (10, 5000)
STENCILS = ("tracer", "tracers", "nested", "tendencies", "operators")
TUNED = (("diffusion", CUBE), ("hdiff", SLAB), ("vadv", SLAB), ("weno", CUBE), ("shallow_water", PLANE))
# The examples and sizes that the table of peers lacks. Its WENO divides exactly in f64, and this one does not.
IN_THREE_DIMENSIONS = (
    ("weno", CUBE),
    ("shallow_water", PLANE),
    ("diffusion", (511, 511, 511)),
    ("diffusion", (1024, 1024, 1024)),
    ("hdiff", (1023, 1023, 79)),
)
MS, PERCENT = [f"{p} ms" for p in PRECISIONS], [f"{p} %" for p in PRECISIONS]


@dataclass(frozen=True)
class TableSpec:
    """The cases that make up a table. A script with several kernels makes a row for each kernel."""

    header: list[str]
    rows: list[tuple[str, list[Case]]]  # the text after the kernel's name, and the cases that fill the row
    cells: Callable[[list[Timing]], list[str]]


def both(name: str, size: tuple[int, int, int], *options: str, tunes: bool = False) -> list[Case]:
    return [Case(example(name), size, precision, options, tunes) for precision in PRECISIONS]


def boxes(examples: Iterable[tuple[str, tuple[int, int, int]]], tunes: bool = False) -> list[tuple[str, list[Case]]]:
    return [(f", {' × '.join(map(str, size))}", both(name, size, tunes=tunes)) for name, size in examples]


def percents(timings: list[Timing]) -> list[str]:
    return [f"{timing.percent:.1f}" for timing in timings]


def times(timings: list[Timing]) -> list[str]:
    return [f"{timing.ms:.3f}" for timing in timings]


def against_the_best(timings: list[Timing]) -> list[str]:
    return [
        f"`{t.schedule}`, +{100 * (t.ms / t.best_ms - 1):.1f} % on `{t.best_schedule}`"
        if t.ms > t.best_ms
        else f"`{t.schedule}`, the best"
        for t in timings
    ]


def measured(bench: Bench, *specs: TableSpec) -> Measure:
    cases = [case for spec in specs for _, row in spec.rows for case in row]
    bench.compile(cases)

    def table(spec: TableSpec, timings: dict[Case, Timings]) -> Table:
        rows = [
            [f"`{name}`{suffix}", *spec.cells([timings[case][name] for case in row])]
            for suffix, row in spec.rows
            for name in timings[row[0]]
        ]
        return Table("", ["kernel", *spec.header], rows)

    def section() -> Section:
        timings = bench.time_all(cases)
        return Section(note_on_copy(timings.values()), [table(spec, timings) for spec in specs])

    return section


def operators(bench: Bench) -> Measure:
    stencils = TableSpec(
        MS + [variant + heading for variant in VARIANTS for heading in PERCENT],
        [("", [case for options in VARIANTS.values() for case in both(name, USUAL, *options)]) for name in STENCILS],
        lambda timings: times(timings[:2]) + percents(timings),
    )
    heights = [(f", {nz:,} levels", both("nested", (COLUMNS * LEVELS // nz, 1, nz))) for nz in OTHER_LEVELS]
    return measured(bench, stencils, TableSpec(PERCENT, heights, percents))


def schedules(bench: Bench) -> Measure:
    columns = [
        (f", {size[2]} levels", both(name, size) + both(name, size, "layout=xyz"))
        for size in (USUAL, (655_360, 1, 137))
        for name in (BARE_SOLVE, "radiation")
    ]
    return measured(
        bench,
        TableSpec([f"{layout} {heading}" for layout in LAYOUTS for heading in PERCENT], columns, percents),
        TableSpec(MS + PERCENT, boxes(IN_THREE_DIMENSIONS), lambda t: times(t) + percents(t)),
    )


def tuning(bench: Bench) -> Measure:
    return measured(bench, TableSpec(list(PRECISIONS), boxes(TUNED, tunes=True), against_the_best))


def reproducible(bench: Bench) -> Measure:
    spec = TableSpec(
        [f"{heading}, reproducible" for heading in MS] + [f"{p}, times as long" for p in PRECISIONS],
        [("", both(name, size, "reproducible=true") + both(name, size)) for name, size in REPRODUCIBLE],
        lambda t: times(t[:2]) + [f"{exact.ms / usual.ms:.2f}" for exact, usual in zip(t[:2], t[2:])],
    )
    return measured(bench, spec)


def port(bench: Bench) -> Measure:
    builds = BUILDS + [("zxy", precision, "reproducible=true") for precision in PRECISIONS]
    reports = bench.against_baseline("kessler", "kessler.cu", "tests/data/kessler", builds)

    def section() -> Section:
        rows = [
            [", ".join(case), f"{t['ms']:.2f}", f"{t['port_ms']:.2f}", f"{t['port_ms'] / t['ms']:.1f}"]
            for case, t in reports().items()
        ]
        return Section(f"{hardware('cuda')[0]}.", [Table("", ["", "ms", "direct port, ms", "times as fast"], rows)])

    return section


SECTIONS: dict[str, Callable[[Bench], Measure]] = {
    section.__name__: section for section in (operators, schedules, tuning, reproducible, port)
}
