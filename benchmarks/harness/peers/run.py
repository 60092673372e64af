"""Runs the jobs side by side, compares their answers with tendril's, and makes rows of them."""

import importlib.metadata
import importlib.util
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ..results import CUT_OFF, Cell, Row, Run
from ..tools import Failure, hardware, nvcc, output_of, package_folder
from .everyday import EVERYDAY
from .job import Job, Outcome, supervise
from .peer import Setting
from .problem import Numbers
from .turns import Turns
from .workloads import WORKLOADS, small

TOLERANCES = {"f32": 1e-3, "f64": 1e-10}
MOST_TUNING = 4  # jobs at a time; it bounds the memory that they take
WAVES = (("zxy", "f64"), ("xyz", "f32"), ("xyz", "f64"), ("zxy", "f32"))  # the first two have one of each


@dataclass(frozen=True)
class Request:
    workloads: list[str]
    precisions: list[str]
    peers: list[str]  # besides tendril
    is_small: bool
    jobs: int  # at a time
    limit: float  # seconds, for each job
    deadline: float  # and for all


def installed(peer: str, device: str) -> str | None:
    """Its version."""
    if peer == "cuda":
        compiler = nvcc()[0]
        found = device == "cuda" and shutil.which(compiler)
        release = re.search(r"release ([\d.]+)", output_of([compiler, "--version"])) if found else None
        return release[1] if release else None
    try:
        return importlib.metadata.version(peer)
    except importlib.metadata.PackageNotFoundError:
        return None


def difference(found: list[Numbers], expected: list[Numbers]) -> float:
    """The greatest over the outputs, each as a part of its largest value. A NaN on either side gives NaN."""
    return float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in zip(found, expected, strict=True)]))


def cell_of(job: Job, outcome: Outcome, reference: Outcome) -> Cell:
    cell = Cell(job.peer, job.form, failure=outcome.failure, log=outcome.log, seconds=outcome.seconds)
    if outcome.failure:
        return cell
    cell.batches_ms = [round(ms, 6) for ms in outcome.batches_ms]
    cell.peak_bytes = outcome.peak_bytes
    if reference.failure:
        cell.failure = "there is no answer from tendril to compare with"
        return cell
    error = difference(outcome.samples, reference.samples)
    if not np.isfinite(error):
        cell.failure = "its answer, or tendril's, is not finite"
    elif error > TOLERANCES[job.precision]:
        cell.failure = f"it differs from tendril by {error:.1e}"
    else:
        cell.error = error
    return cell


def rows_of(outcomes: dict[Job, Outcome], run: Run) -> list[Row]:
    rows = []
    for ours in (job for job in outcomes if job.peer == "tendril"):
        jobs = [job for job in outcomes if (job.workload, job.precision) == (ours.workload, ours.precision)]
        cells = [cell_of(job, outcomes[job], outcomes[ours]) for job in jobs]
        copies = outcomes[ours].copy_batches_ms
        copy_ms = round(min(copies), 6) if copies else None
        traffic = ours.problem().compulsory_bytes()
        rows.append(Row(ours.workload, ours.precision, list(ours.size), traffic, copy_ms, cells, run))
    return rows


def jobs_of(request: Request, peers: list[str]) -> list[Job]:
    return [
        Job(workload.name, precision, small(workload.size) if request.is_small else workload.size, peer, form.name)
        for workload in (WORKLOADS[name] for name in request.workloads)
        for precision in request.precisions
        if precision in workload.precisions
        for form in workload.forms
        for peer in form.peers
        if peer in peers
    ]


def urgency(job: Job) -> tuple[int, bool, int, int]:
    """Long jobs start first, so that none runs alone at the end. Then come tendril's, without which no other counts.

    The later workloads are the larger programs. The everyday ones go last, one layout and precision after another, so
    that a run that is cut off has whole sets of them.
    """
    form = job.problem().form
    wave = 1 + WAVES.index((form.layout, job.precision)) if job.workload in EVERYDAY else 0
    rank = ("tendril", "torch", "jax", "cuda").index(job.peer)
    return wave, not form.compiles_slowly, rank, -list(WORKLOADS).index(job.workload)


def progress(job: Job, outcome: Outcome) -> str:
    phases = ", ".join(f"{name} {seconds:.1f}" for name, seconds in outcome.seconds.items() if seconds >= 0.05)
    result = outcome.failure or f"{min(outcome.batches_ms):.3f} ms"
    return f"{job.workload} {job.precision} {job.peer} {job.form}: {result}" + (f" ({phases})" if phases else "")


def measure(request: Request, tendril: Path, device: str, save: Callable[[list[Row]], None]) -> None:
    """Saves the rows again whenever a job ends."""
    began = time.monotonic()
    if not (package_folder(tendril) / "tendril/__init__.py").is_file():
        raise Failure(f"{package_folder(tendril)} lacks tendril's Python package: build the target python-package")
    if device == "cuda" and not importlib.util.find_spec("cupy"):
        raise Failure("the peers need CuPy, for the arrays of tendril and of plain CUDA")
    name, architecture = hardware(device)
    versions = {peer: installed(peer, device) for peer in request.peers}
    run = Run(f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", device, name, versions, request.jobs, request.is_small)
    jobs = jobs_of(request, ["tendril", *(peer for peer in versions if versions[peer])])
    if not jobs:
        raise Failure("none of these workloads is measured in that precision")
    outcomes = {job: Outcome(CUT_OFF) for job in jobs}
    jobs.sort(key=urgency)
    tuning_jobs = min(MOST_TUNING, request.jobs // 2)
    turns, is_stopped = Turns(), False

    def is_over() -> bool:
        return is_stopped or time.monotonic() - began > request.deadline

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ThreadPoolExecutor(request.jobs - tuning_jobs) as usual_pool,
        ThreadPoolExecutor(tuning_jobs) if tuning_jobs else usual_pool as tuning_pool,
    ):
        setting = Setting(device, tendril, Path(folder), architecture)
        try:
            futures = {}
            for job in jobs:
                pool = tuning_pool if job.tunes_as_it_compiles() else usual_pool
                futures[pool.submit(supervise, job, setting, turns, request.limit, is_over)] = job
            for future in as_completed(futures):
                job = futures[future]
                outcomes[job] = future.result()
                print(f"{time.monotonic() - began:4.0f} s  {progress(job, outcomes[job])}", file=sys.stderr)
                save(rows_of(outcomes, run))
        finally:
            is_stopped = True
