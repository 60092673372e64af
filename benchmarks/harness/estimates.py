"""How near the planner's estimates are to the clock."""

from collections.abc import Iterable

from .results import Section
from .tendril_bench import Timing

FACTOR = 1.5
JUDGED = ("ordinary", "further", "real")


def ratios_of(timings: Iterable[Timing]) -> list[float]:
    """Each estimate over its time."""
    return [timing.estimated_ms / timing.ms for timing in timings if timing.estimated_ms]


def accuracy(ratios: list[float]) -> str:
    if not ratios:
        return "This tendril gives no estimates."
    near = sum(1 / FACTOR <= ratio <= FACTOR for ratio in ratios)
    return (
        f"The estimate is within a factor of {FACTOR} of the time in {near} of {len(ratios)} cases "
        f"(**{100 * near / len(ratios):.0f} %**), and is from {min(ratios):.2f} to {max(ratios):.2f} times it."
    )


def overall_accuracy(sections: dict[str, Section]) -> str:
    """Empty unless all the judged sections are there."""
    ratios = [sections[name].estimate_ratios if name in sections else [] for name in JUDGED]
    return accuracy([ratio for some in ratios for ratio in some]) if all(ratios) else ""
