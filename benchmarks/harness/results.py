"""What was measured, and its JSON. The tables and the chart are made from this alone."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .tools import Failure

PEERS = {"tendril": "tendril", "cuda": "plain CUDA", "jax": "JAX", "torch": "torch.compile"}
CUT_OFF = "the run ended before it did"  # the failure of a job that the deadline or a signal stopped


@dataclass
class Run:
    began: str
    device: str
    hardware: str
    versions: dict[str, str | None]  # of the peers that were asked for; None if one is missing
    jobs: int  # at a time
    is_small: bool


@dataclass
class Cell:
    """The measurement of one peer on one form of a workload. It counts only if it has no failure."""

    peer: str
    form: str
    batches_ms: list[float] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # of each phase of its job
    error: float | None = None  # against tendril
    failure: str = ""
    log: str = ""  # the end of what a failed job printed
    peak_bytes: int | None = None  # of the device's memory in a call, with its inputs and outputs

    @property
    def ms(self) -> float:
        return min(self.batches_ms)

    @property
    def first_result_s(self) -> float:
        return self.seconds["compile"] + self.seconds["first call"]


@dataclass
class Row:
    """The measurements of a workload in one precision, which all come from one run."""

    workload: str
    precision: str
    size: list[int]
    bytes: int
    copy_ms: float | None
    cells: list[Cell]
    run: Run

    def best(self, *peers: str) -> Cell | None:
        cells = [cell for cell in self.cells if cell.peer in peers and not cell.failure]
        return min(cells, key=lambda cell: cell.ms, default=None)

    def is_finished(self) -> bool:
        return all(cell.failure != CUT_OFF for cell in self.cells)

    def speed_up(self) -> float | None:
        ours, theirs = self.best("tendril"), self.best("jax", "torch")
        return theirs.ms / ours.ms if ours and theirs else None


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


@dataclass
class Section:
    """The tables of one part of scripts/bench, other than the two parts that only compare tendril with its peers."""

    note: str
    tables: list[Table]
    is_small: bool = False  # it was measured at tiny sizes, so it does not go in the page
    failures: list[str] = field(default_factory=list)  # the rows that have no time, or a wrong result


@dataclass
class Results:
    peers: list[Row] = field(default_factory=list)
    sections: dict[str, Section] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so a run that is killed leaves the results that it last saved."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_text(json.dumps(asdict(self), indent=1) + "\n")
        partial.replace(path)

    def merge(self, later: "Results") -> None:
        """Later rows and sections replace earlier ones whole, so no comparison spans two runs.

        A row that was cut off does not replace a finished one.
        """
        rows = self.peers + later.peers
        if len({(row.run.hardware, row.run.is_small) for row in rows}) > 1:
            raise Failure("these results are from different hardware or sizes, so they cannot share a table")
        kept: dict[tuple[str, str], Row] = {}
        for row in rows:
            earlier = kept.setdefault((row.workload, row.precision), row)
            if row.is_finished() or not earlier.is_finished():
                kept[row.workload, row.precision] = row
        self.peers = list(kept.values())
        self.sections |= later.sections


def load(path: Path) -> Results:
    try:
        saved = json.loads(path.read_text())
        rows = [
            Row(**row | {"cells": [Cell(**cell) for cell in row["cells"]], "run": Run(**row["run"])})
            for row in saved["peers"]
        ]
        sections = {
            name: Section(**section | {"tables": [Table(**table) for table in section["tables"]]})
            for name, section in saved["sections"].items()
        }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Failure(f"cannot read results from {path}: {error}") from None
    return Results(rows, sections)
