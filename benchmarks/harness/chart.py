"""The chart of the peers: run time beside time to first result."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from .results import PEERS, Row

STYLES = {"tendril": ("o", "#009e73"), "cuda": ("s", "#777777"), "jax": ("^", "#0072b2"), "torch": ("D", "#d55e00")}


def draw(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 1.3 + 0.3 * len(rows)), layout="constrained")
    running, starting = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for n, (peer, (marker, color)) in enumerate(STYLES.items()):
        # Each peer is a little lower in its row than the last, so that equal times stay visible.
        timed = [
            (line + 0.14 * (n - 1.5), cell.ms / row.copy_ms, cell.first_result_s)
            for line, row in enumerate(rows)
            if row.copy_ms and (cell := row.best(peer))
        ]
        if timed:
            places, ratios, seconds = zip(*timed)
            running.plot(ratios, places, marker, color=color, markersize=5, label=PEERS[peer])
            starting.plot(seconds, places, marker, color=color, markersize=5)
    running.axvline(1, color="black", linewidth=0.8)
    running.set_yticks(range(len(rows)), [f"{row.workload} {row.precision}" for row in rows])
    running.set_ylim(len(rows) - 0.5, -0.5)
    running.set_xlabel("run time, as a multiple of a copy's")
    starting.set_xlabel("seconds to first result")
    for axes in (running, starting):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="#dddddd")
        for line in range(0, len(rows), 2):
            axes.axhspan(line - 0.5, line + 0.5, color="#f3f3f3", zorder=0)
    figure.legend(loc="outside upper center", ncols=len(STYLES), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tendril"}):  # small, and the same each time
        figure.savefig(path, metadata={"Date": None})
