"""The table of an acoustic step that implicit_step derives, beside the same step written out by hand."""

from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Build, Case, Measure, Timing, example, note_on_copy
from .tools import REAL_SIZES, SMALL_SIZE

SCRIPTS = (example("hevi"), "benchmarks/hevi.lua")


def implicit_section(pairs: dict[Build, list[Timing]], note: str) -> Section:
    """Each pair is the derived step and then the one by hand."""
    ratios = {build: derived.ms / by_hand.ms for build, (derived, by_hand) in pairs.items()}
    rows = [
        [" ".join(build), *(cell for t in pair for cell in (f"{t.ms:.3f}", f"{t.percent:.1f}")), f"{ratios[build]:.2f}"]
        for build, pair in pairs.items()
    ]
    header = ["", "derived, ms", "%", "by hand, ms", "%", "times as long as by hand"]
    return Section(
        f"At worst the derived step takes **{max(ratios.values()):.2f}** times as long.\n{note}",
        [Table("", header, rows)],
    )


def hevi(bench: Bench) -> Measure:
    size = SMALL_SIZE if bench.is_small else REAL_SIZES["acoustic"]
    cases = {build: [Case(script, size, build[1], (f"layout={build[0]}",)) for script in SCRIPTS] for build in BUILDS}
    every = [case for pair in cases.values() for case in pair]
    bench.compile(every)

    def measure() -> Section:
        timings = bench.time_all(every)
        pairs = {build: [timings[case]["hevi"] for case in pair] for build, pair in cases.items()}
        section = implicit_section(pairs, note_on_copy(timings.values()))
        section.is_small = bench.is_small
        return section

    return measure
