"""Results as Markdown, and their places in docs/performance.md."""

import statistics
from pathlib import Path

from .results import PEERS, Row, Run, Section, Table
from .tools import Failure

BEGIN, END = "<!-- scripts/bench writes {} from here -->", "<!-- to here -->"
CHART = "peers.svg"
BEHIND = 1.03


def markdown(table: Table) -> str:
    rule = ["---"] + ["--:"] * (len(table.header) - 1)
    lines = [f"| {' | '.join(row)} |" for row in [table.header, rule, *table.rows]]
    return "\n".join([f"### {table.title}", "", *lines] if table.title else lines)


def failures_text(failed: list[str]) -> str:
    items = "\n".join(f"- {' '.join(failure.split())}" for failure in failed)
    return items and f"These have no time, or a wrong result:\n\n{items}"


def section_text(section: Section) -> str:
    return "\n\n".join(filter(None, [*map(markdown, section.tables), section.note, failures_text(section.failures)]))


def label(row: Row) -> str:
    return f"`{row.workload}` {row.precision}"


def absence(row: Row, peer: str) -> str:
    if any(cell.peer == peer for cell in row.cells):
        return "failed"
    return "missing" if row.run.versions.get(peer, "") is None else "not run"


def peers_table(rows: list[Row], peers: dict[str, str]) -> Table:
    def cells(row: Row) -> list[str]:
        best, speed_up = {peer: row.best(peer) for peer in peers}, row.speed_up()
        return [
            label(row),
            f"{row.copy_ms:.3f}" if row.copy_ms else "–",
            *(f"{cell.ms:.3f}" if cell else absence(row, peer) for peer, cell in best.items()),
            f"**{speed_up:.2f}**" if speed_up else "–",
            *(f"{cell.first_result_s:.1f}" if cell else "–" for cell in best.values()),
        ]

    run_times = [f"{name}, ms" for name in ("copy", *peers.values())]
    first_results = [f"{name}, s to first result" for name in peers.values()]
    return Table("", ["", *run_times, "speed-up", *first_results], [cells(row) for row in rows])


def summary(rows: list[Row]) -> str:
    compared = [(row, speed_up) for row in rows if (speed_up := row.speed_up())]
    if not compared:
        return "No row has a time from both tendril and JAX or torch.compile."
    mean = statistics.geometric_mean(speed_up for _, speed_up in compared)
    behind = [f"{label(row)} ({100 * (1 / s - 1):.0f} % longer)" for row, s in compared if 1 / s > BEHIND]
    lone = [label(row) for row, _ in compared if not (row.best("jax") and row.best("torch"))]
    return (
        f"Over {len(compared)} of {len(rows)} rows, the geometric mean of tendril's speed-up over the better of JAX and "
        f"torch.compile is **{mean:.2f}**.\nRows more than {100 * (BEHIND - 1):.0f} % behind: "
        f"{', '.join(behind) or 'none'}." + (f"\nRows with only one of the two: {', '.join(lone)}." if lone else "")
    )


def provenance(rows: list[Row]) -> str:
    """A line for each run. Where there are several, each names its rows."""
    runs: list[Run] = []
    for row in rows:
        if row.run not in runs:
            runs.append(row.run)
    lines = []
    for run in runs:
        versions = [f"{PEERS[peer]} {version}" for peer, version in run.versions.items() if version]
        facts = [run.hardware, run.began, *versions, f"{run.jobs} jobs at a time", *["small sizes"] * run.is_small]
        own = ", ".join(label(row) for row in rows if row.run == run)
        lines.append("; ".join(facts) + (f": {own}." if len(runs) > 1 else "."))
    return "\n".join(lines)


def failures(rows: list[Row]) -> list[str]:
    return [
        f"{label(row)}, {PEERS[cell.peer]}, {cell.form}: {cell.failure}"
        for row in rows
        for cell in row.cells
        if cell.failure
    ]


def peers_text(rows: list[Row], has_chart: bool, peers: dict[str, str] = PEERS) -> str:
    chart = f"![Run time and time to first result of each workload]({CHART})" if has_chart else ""
    parts = [summary(rows), chart, markdown(peers_table(rows, peers)), provenance(rows)]
    return "\n\n".join(filter(None, [*parts, failures_text(failures(rows))]))


def everyday_peers_text(rows: list[Row]) -> str:
    """Shows only the rows that were finished. These workloads have no version in plain CUDA."""
    finished = [row for row in rows if row.is_finished()]
    if not finished:
        return ""
    text = peers_text(finished, False, {peer: name for peer, name in PEERS.items() if peer != "cuda"})
    left = len(rows) - len(finished)
    return text + (f"\n\nThe run ended before {left} more of its rows were finished." if left else "")


def rewrite(page: Path, texts: dict[str, str]) -> None:
    """Replaces what is between the markers of each section."""
    text = page.read_text()
    for name, new in texts.items():
        before, begin, rest = text.partition(BEGIN.format(name))
        if END not in rest:
            raise Failure(f"{page} has no markers for {name}")
        text = f"{before}{begin}\n\n{new}\n\n{rest[rest.index(END) :]}"
    page.write_text(text)
