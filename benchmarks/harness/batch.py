"""Runs tendril's commands in one long-lived process, so that it opens the GPU and times the copy only once."""

import subprocess
from contextlib import suppress
from pathlib import Path

from .tools import ROOT, Failure

MOST_MODULES = 64  # in one process; none can be unloaded, and each has a CUDA runtime of its own


class Batch:
    """The process starts on first need. It is replaced after a failure, which may have left the GPU's context unusable."""

    def __init__(self, tendril: Path, compiles_only: bool = False) -> None:
        self.command = [str(tendril), "--batch", *["--compile-only"] * compiles_only]
        self.process: subprocess.Popen[bytes] | None = None
        self.modules = 0

    def output_of(self, words: list[str], modules: int = 1) -> str:
        """Runs a command and returns its output. `modules` is about how many compiled modules it loads."""
        if self.modules + modules > MOST_MODULES:
            self.close()
        try:
            status, text = self.exchange(words)
        except (OSError, ValueError):
            raise Failure(f"tendril {' '.join(words)} ended with {self.close()}") from None
        self.modules += modules
        if status:
            self.close()
            raise Failure(text.strip())
        return text

    def exchange(self, words: list[str]) -> tuple[int, str]:
        if not self.process:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT)
        requests, replies = self.process.stdin, self.process.stdout
        assert requests and replies
        requests.write("\t".join(words).encode() + b"\n")
        requests.flush()
        status, size = map(int, replies.readline().split())
        return status, replies.read(size).decode(errors="replace")

    def close(self) -> int | None:
        """Ends the process and returns its exit status, or None if there was no process."""
        process, self.process, self.modules = self.process, None, 0
        if not process:
            return None
        with suppress(BrokenPipeError):
            process.communicate()
        return process.wait()
