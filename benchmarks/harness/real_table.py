"""The table of examples/real: each whole kernel, beside its split by hand."""

from statistics import geometric_mean

from .estimates import accuracy
from .results import Section, Table
from .tendril_bench import BUILDS, Bench, Build, Case, Measure, Timing, example, note_on_copy
from .tools import REAL_SIZES, SMALL_SIZE

# By script, each whole kernel and the calls that do the same work.
SPLITS = {
    "ocean": {
        "ocean_uv": ("ocean_u", "ocean_v"),
        "ocean_TS": ("ocean_T", "ocean_T"),
        "ocean_all": ("ocean_uv", "ocean_TS"),
    },
    "ppm": {"ppm": ("ppm_inner", "ppm_outer")},
    "acoustic": {"acoustic": ("acoustic_uv", "acoustic_w")},
    "hydro": {"hydro": ("hydro_scan", "hydro_grad")},
}


def cells_of(whole: Timing, by_hand: float) -> list[str]:
    estimate = f"{whole.estimated_ms:.3f}" if whole.estimated_ms else "–"
    own = [f"{whole.ms:.3f}", f"{whole.percent:.1f}", str(whole.launches), estimate]
    return [*own, f"{by_hand:.3f}", f"{whole.ms / by_hand:.2f}"]


def real_section(timings: dict[tuple[str, Build], Timing]) -> Section:
    """The timings are by kernel and build."""
    wholes = {
        (f"`{whole}`, {' '.join(build)}", sum(timings[part, build].ms for part in parts)): timings[whole, build]
        for splits in SPLITS.values()
        for whole, parts in splits.items()
        for build in BUILDS
    }
    rows = [[label, *cells_of(timing, by_hand)] for (label, by_hand), timing in wholes.items()]
    header = ["kernel", "ms", "%", "launches", "estimate, ms", "split by hand, ms", "times as long as that"]
    worst, worst_label = max((t.ms / by_hand, label) for (label, by_hand), t in wholes.items())
    mean = geometric_mean(t.percent for t in wholes.values())
    note = (
        f"The geometric mean of all {len(rows)} is **{mean:.1f} %** of a copy. Beside its split by hand, the worst is "
        f"{worst_label}, which takes {worst:.2f} times as long.\n{accuracy(wholes.values())}"
    )
    return Section(note, [Table("", header, rows)])


def real(bench: Bench) -> Measure:
    """Each kernel is a case of its own, so that those of a long script compile side by side."""
    cases = {
        (kernel, build): Case(
            example(f"real/{script}"),
            SMALL_SIZE if bench.is_small else REAL_SIZES[script],
            build[1],
            (f"layout={build[0]}",),
            kernel=kernel,
        )
        for script, splits in SPLITS.items()
        for whole, parts in splits.items()
        for kernel in (whole, *parts)
        for build in BUILDS
    }
    bench.compile(cases.values(), are_long=True)

    def measure() -> Section:
        timings = bench.time_all(cases.values())
        section = real_section({key: timings[case][case.kernel] for key, case in cases.items()})
        section.note += f"\n{note_on_copy(timings.values())}"
        section.is_small = bench.is_small
        return section

    return measure
