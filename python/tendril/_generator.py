"""Runs the program tendril. It has a process of its own, so no script can harm the interpreter or outlast Ctrl-C."""

import ctypes
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

from ._errors import Error, ScriptWarning, warn
from ._native import FOLDER, Module, open_library

PROGRAM = f"{FOLDER}/tendril"
SILENT_SECONDS = 2

Loaded = TypeVar("Loaded")


def temporary_folder() -> AbstractContextManager[str]:
    import tempfile  # which is slow to import, and seldom needed

    return tempfile.TemporaryDirectory(prefix="tendril-")


def run(words: Sequence[str], text: bytes, task: str, cache: str = "") -> tuple[str, str]:
    """Gives what the program printed, and its messages."""
    environment = os.environ | {"TENDRIL_CACHE": cache} if cache else None
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen([PROGRAM, *words], stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except (OSError, ValueError) as error:
        raise Error(f"cannot run {PROGRAM} on {words[1]!r}: {error}") from None
    notice = threading.Timer(SILENT_SECONDS, lambda: print(f"tendril: {task}", file=sys.stderr, flush=True))
    with process:
        try:
            notice.start()
            output, messages = (stream.decode(errors="replace") for stream in process.communicate(text))
        finally:
            notice.cancel()
            process.terminate()  # it then stops its compilers, and removes their files
            process.wait()
    if process.returncode:
        raise Error(messages.strip() or f"tendril ended with the status {process.returncode} while {task}")
    return output, messages


def load_from_cache(what: str, load: Callable[[str], Loaded | None]) -> Loaded:
    """`load` gives None if the cache could not keep what was compiled. It then gets a temporary folder for a cache."""
    if loaded := load(""):
        return loaded
    with temporary_folder() as folder:
        if loaded := load(folder):
            return loaded
        raise Error(f"cannot keep {what} in {folder}")


def build_handlers(include_folder: str) -> ctypes.CDLL:
    """Those of xla.c, for the XLA whose headers are in that folder."""

    def load(cache: str) -> ctypes.CDLL | None:
        words = ["python", f"{FOLDER}/xla.c", "--xla", include_folder]
        path = json.loads(run(words, b"", "compiling the handler for JAX", cache)[0])
        return open_library(path, "the handler for JAX") if path else None

    return load_from_cache("the handler for JAX", load)


@dataclass(frozen=True)
class Variant:
    """What a kernel is compiled for, besides its script."""

    architecture: str = ""  # of a GPU, such as sm_90; or nothing for the CPU
    settings: tuple[str, ...] = ()

    def flags(self) -> list[str]:
        device = ["--backend", "cuda", "--arch", self.architecture] if self.architecture else ["--backend", "cpu"]
        return device + [f"--set={setting}" for setting in self.settings]

    def __str__(self) -> str:
        return ", ".join([self.architecture or "the CPU", *self.settings])


@dataclass(frozen=True)
class Source:
    """A script as it was when it was loaded."""

    path: str
    text: bytes
    flags: tuple[str, ...]

    def run(self, command: str, flags: Sequence[str], task: str, cache: str = "") -> tuple[str, str]:
        return run([command, self.path, "--stdin", *self.flags, *flags], self.text, task, cache)

    def describe(self) -> Any:
        output, messages = self.run("python", Variant().flags(), f"checking {self.path}")
        if ": warning: " in messages:
            warn(ScriptWarning(messages.strip()))
        else:
            sys.stderr.write(messages)  # what the script printed
        return json.loads(output)["script"]

    def build(self, kernel: str, variant: Variant, digest: str) -> tuple[Any, Module]:
        """Also describes the script that was compiled, which has that digest unless a module has changed."""
        task = f"compiling '{kernel}' for {variant}; later runs will find it in the cache"
        flags = ["--kernel", kernel, "--digest", digest, *variant.flags()]

        def load(cache: str) -> tuple[Any, Module] | None:
            answer = json.loads(self.run("python", flags, task, cache)[0])
            return (answer["script"], Module(answer["module"], kernel)) if answer["module"] else None

        return load_from_cache(f"the compiled kernel '{kernel}'", load)

    def generate(self, kernel: str, variant: Variant) -> str:
        with temporary_folder() as folder:
            self.run("gen", ["--kernel", kernel, "-o", folder, *variant.flags()], f"generating '{kernel}'")
            name = next(name for name in os.listdir(folder) if not name.endswith(".h"))
            with open(f"{folder}/{name}", encoding="utf-8", errors="replace") as file:
                return file.read()

    def explain(self, kernel: str, variant: Variant, flags: Sequence[str]) -> str:
        return self.run("explain", ["--kernel", kernel, *flags, *variant.flags()], f"explaining '{kernel}'")[0]
