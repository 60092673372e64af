"""How near the planner's estimates are to the clock."""

from collections.abc import Iterable

from .tendril_bench import Timing

FACTOR = 1.5


def accuracy(timings: Iterable[Timing]) -> str:
    """A sentence on the ratios of the estimated times to the measured ones."""
    ratios = [timing.estimated_ms / timing.ms for timing in timings if timing.estimated_ms]
    if not ratios:
        return "This tendril gives no estimates."
    near = sum(1 / FACTOR <= ratio <= FACTOR for ratio in ratios)
    return (
        f"The estimate is within a factor of {FACTOR} of the time in {near} of {len(ratios)} cases "
        f"(**{100 * near / len(ratios):.0f} %**), and is from {min(ratios):.2f} to {max(ratios):.2f} times it."
    )
