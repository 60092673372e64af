"""The process of a job. Every peer is timed by the same code."""

import ctypes
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from .job import Job, Outcome
from .native import MiniWeather, Plain, Tendril
from .peer import Peer, Setting
from .turns import Use

BATCHES, BATCH_MS = 7, 20


def peer_class(job: Job) -> type[Peer]:
    if job.peer == "jax":
        from .with_jax import Jax

        return Jax
    if job.peer == "torch":
        from .with_torch import Torch

        return Torch
    if job.peer == "cuda":
        return Plain
    return MiniWeather if job.workload == "miniweather" else Tendril


def batch_ms(call: Callable[[], None], wait: Callable[[], None], calls: int) -> float:
    """For each call."""
    wait()
    began = time.perf_counter()
    for _ in range(calls):
        call()
    wait()
    return (time.perf_counter() - began) * 1e3 / calls


def time_back_to_back(call: Callable[[], None], wait: Callable[[], None]) -> list[float]:
    calls = math.ceil(BATCH_MS / min(batch_ms(call, wait, 3) for _ in range(2)))
    return [batch_ms(call, wait, calls) for _ in range(1 + BATCHES)][1:]  # the first is a warm-up


def time_afresh(peer: Peer) -> list[float]:
    times = []
    for _ in range(1 + BATCHES):
        peer.load()
        times.append(batch_ms(peer.call, peer.wait, 1))
    return times[1:]


def free_bytes(setting: Setting) -> int:
    """Of the GPU, which must be open; or 0 if the driver does not say."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if setting.device == "cuda":
        ctypes.CDLL("libcuda.so.1").cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value


def measure(job: Job, setting: Setting, folder: Path, use: Callable[[Use], None], outcome: Outcome) -> None:
    @contextmanager
    def phase(name: str) -> Iterator[None]:
        print(f"phase: {name}", flush=True)
        began = time.perf_counter()
        yield
        outcome.seconds[name] = round(time.perf_counter() - began, 3)

    problem = job.problem()
    with phase("import"):
        peer = peer_class(job)(problem, setting, folder)
    use(Use.SHARED)
    with phase("start"):
        peer.start()
    if not job.tunes_as_it_compiles():
        use(Use.NONE)
    with phase("compile"):
        peer.compile()
    use(Use.NONE)
    with phase("prepare"):
        peer.prepare()
    use(Use.ALONE)
    free_before = free_bytes(setting)
    with phase("load"):
        peer.load()
        peer.wait()
    with phase("first call"):
        peer.call()
        peer.wait()
    taken = free_before - free_bytes(setting) if free_before else None
    with phase("sample"):
        outcome.samples = [problem.in_xyz_order(sample) for sample in peer.samples()]
    with phase("time"):
        restarts = problem.workload.restarts
        outcome.batches_ms = time_afresh(peer) if restarts else time_back_to_back(peer.call, peer.wait)
        if isinstance(peer, Tendril):
            outcome.copy_batches_ms = time_back_to_back(peer.copier(), peer.wait)
    outcome.peak_bytes = peer.peak_bytes() or taken


def main() -> None:
    parent = Connection(int(sys.argv[1]))

    def use(wanted: Use) -> None:
        parent.send(wanted)
        parent.recv()

    outcome = Outcome()
    job, setting, folder = parent.recv()
    try:
        measure(job, setting, folder, use, outcome)
    except Exception as error:  # noqa: BLE001 - whatever a peer raises belongs in its cell
        traceback.print_exc()
        outcome.failure = f"{type(error).__name__}: {error}".splitlines()[0][:200]
    parent.send(outcome)


if __name__ == "__main__":
    main()
