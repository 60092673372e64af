"""All the compiling of a run, on all cores and before any timing, which a busy machine would disturb."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Builds:
    def __init__(self) -> None:
        self.waiting: list[tuple[bool, Callable[[], Any], Future[Any]]] = []

    def add(self, work: Callable[[], T], is_long: bool = False) -> Future[T]:
        """Queues a build. The future has its result, or its exception, after `run`."""
        future = Future[T]()
        self.waiting.append((is_long, work, future))
        return future

    def run(self, jobs: int) -> None:
        """Long builds start first, so that none runs alone at the end."""
        waiting, self.waiting = sorted(self.waiting, key=lambda build: not build[0]), []
        pool = ThreadPoolExecutor(jobs)
        try:
            for started, future in [(pool.submit(work), future) for _, work, future in waiting]:
                if error := started.exception():
                    future.set_exception(error)
                else:
                    future.set_result(started.result())
        finally:
            pool.shutdown(cancel_futures=True)
