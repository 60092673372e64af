"""One form of one workload for one peer, in a process of its own: its caches are cold, and its failure is its own.

The process sends its parent each Use of the device that it wants, and goes on when that is echoed. Last it sends an
Outcome.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import Pipe
from pathlib import Path

from ..results import CUT_OFF
from ..tools import ROOT, package_folder
from .peer import Setting
from .problem import Numbers, Problem, Size
from .turns import Turns, Use
from .workloads import WORKLOADS

LONGEST_TURN = 40  # seconds; everyone else is waiting


@dataclass(frozen=True)
class Job:
    workload: str
    precision: str
    size: Size
    peer: str
    form: str

    def problem(self) -> Problem:
        workload = WORKLOADS[self.workload]
        form = next(form for form in workload.forms if form.name == self.form)
        return Problem(workload, form, self.size, self.precision)

    def tunes_as_it_compiles(self) -> bool:
        """XLA does, at full size, and keeps the memory that it took. Inductor tunes in the first call."""
        return self.peer == "jax" and not self.problem().form.compiles_slowly


@dataclass
class Outcome:
    failure: str = ""
    log: str = ""
    batches_ms: list[float] = field(default_factory=list)
    copy_batches_ms: list[float] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # of each phase
    samples: list[Numbers] = field(default_factory=list)
    peak_bytes: int | None = None


def environment(folder: str, *packages: Path) -> dict[str, str]:
    paths = [str(ROOT / "benchmarks"), *map(str, packages), os.environ.get("PYTHONPATH")]
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "TMPDIR": folder,
        "TENDRIL_CACHE": f"{folder}/tendril",
        "CUDA_CACHE_PATH": f"{folder}/cuda",
        "TORCHINDUCTOR_CACHE_DIR": f"{folder}/inductor",
        "TRITON_CACHE_DIR": f"{folder}/triton",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",  # the other cores have jobs of their own
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }


def supervise(job: Job, setting: Setting, turns: Turns, limit: float, is_over: Callable[[], bool]) -> Outcome:
    """Runs a job. Its limit, in seconds, leaves out the time that it waits for the device."""
    if is_over():
        return Outcome(CUT_OFF)
    folder = tempfile.mkdtemp(dir=setting.folder)
    log, held = Path(folder, "log"), Use.NONE
    ours, theirs = Pipe()
    with theirs, log.open("w") as stream:
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            pass_fds=[theirs.fileno()],
            env=environment(folder, package_folder(setting.tendril)),
            start_new_session=True,  # so that its compilers can be stopped with it
        )

    def converse() -> Outcome:
        nonlocal held
        ours.send((job, setting, Path(folder)))
        began = granted = time.monotonic()
        while not is_over():
            if time.monotonic() - began > limit:
                return Outcome(f"it took more than {limit:g} s")
            if held != Use.NONE and time.monotonic() - granted > LONGEST_TURN:
                return Outcome(f"it held the device for more than {LONGEST_TURN} s")
            if not ours.poll(0.1):
                continue
            message: Use | Outcome = ours.recv()
            if isinstance(message, Outcome):
                return message
            asked = time.monotonic()
            turns.change(held, message)
            held, granted = message, time.monotonic()
            began += granted - asked
            ours.send(message)
        return Outcome(CUT_OFF)

    try:
        outcome = converse()
    except (EOFError, OSError):
        outcome = Outcome("its process died")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()  # its memory is free before the next job's turn
        turns.change(held, Use.NONE)
        ours.close()
    outcome.log = log.read_text(errors="replace")[-3000:] if outcome.failure else ""
    return outcome
