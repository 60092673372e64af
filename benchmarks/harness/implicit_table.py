"""The table of an acoustic step that implicit_step derives, beside the same step written out by hand."""

from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Build, Case, Measure, Timing, example, note_on_copy
from .tools import REAL_SIZES, SMALL_SIZE

BY_HAND = "benchmarks/hevi.lua"
FORMS = ((example("hevi"),), (BY_HAND, "change=true"), (BY_HAND, "change=false"))  # a script, and its options


def implicit_table(timings: dict[Build, list[Timing]]) -> Table:
    """For each build, `timings` has one timing for each form of the step."""
    rows = [
        [" ".join(build), f"{derived.ms:.3f}", f"{derived.percent:.1f}"]
        + [cell for other in by_hand for cell in (f"{other.ms:.3f}", f"{derived.ms / other.ms:.2f}")]
        for build, (derived, *by_hand) in timings.items()
    ]
    others = [cell for unknown in ("the change of w", "the new w") for cell in (f"by hand for {unknown}, ms", "ratio")]
    return Table("", ["", "derived, ms", "%", *others], rows)


def hevi(bench: Bench) -> Measure:
    size = SMALL_SIZE if bench.is_small else REAL_SIZES["acoustic"]
    cases = {
        build: [Case(script, size, build[1], (f"layout={build[0]}", *options)) for script, *options in FORMS]
        for build in BUILDS
    }
    every = [case for row in cases.values() for case in row]
    bench.compile(every)

    def measure() -> Section:
        timings = bench.time_all(every)
        table = implicit_table({build: [timings[case]["hevi"] for case in row] for build, row in cases.items()})
        return Section(note_on_copy(timings.values()), [table], bench.is_small)

    return measure
