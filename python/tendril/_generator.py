"""Runs the program tendril. It has a process of its own, so no script can harm the interpreter or outlast Ctrl-C."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from ._errors import Error, ScriptWarning, warn
from ._native import FOLDER, Module

SILENT_SECONDS = 2


def temporary_folder() -> AbstractContextManager[str]:
    import tempfile  # which is slow to import, and seldom needed

    return tempfile.TemporaryDirectory(prefix="tendril-")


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
        """Gives what the command printed, and its messages."""
        words = [f"{FOLDER}/tendril", command, self.path, "--stdin", *self.flags, *flags]
        environment = os.environ | {"TENDRIL_CACHE": cache} if cache else None
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        except (OSError, ValueError) as error:
            raise Error(f"cannot run {words[0]} on {self.path!r}: {error}") from None
        notice = threading.Timer(SILENT_SECONDS, lambda: print(f"tendril: {task}", file=sys.stderr, flush=True))
        with process:
            try:
                notice.start()
                output, messages = (stream.decode(errors="replace") for stream in process.communicate(self.text))
            finally:
                notice.cancel()
                process.terminate()  # it then stops its compilers, and removes their files
                process.wait()
        if process.returncode:
            raise Error(messages.strip() or f"tendril ended with the status {process.returncode} while {task}")
        return output, messages

    def describe(self) -> Any:
        output, messages = self.run("python", Variant().flags(), f"checking {self.path}")
        if ": warning: " in messages:
            warn(ScriptWarning(messages.strip()))
        else:
            sys.stderr.write(messages)  # what the script printed
        return json.loads(output)["script"]

    def build(self, kernel: str, variant: Variant, digest: str, cache: str = "") -> tuple[Any, Module]:
        """Also describes the script that was compiled, which has that digest unless a module has changed."""
        task = f"compiling '{kernel}' for {variant}; later runs will find it in the cache"
        answer = json.loads(
            self.run("python", ["--kernel", kernel, "--digest", digest, *variant.flags()], task, cache)[0]
        )
        if answer["module"]:
            return answer["script"], Module(answer["module"], kernel)
        if cache:
            raise Error(f"cannot keep the compiled kernel '{kernel}' in {cache}")
        with temporary_folder() as folder:
            return self.build(kernel, variant, digest, folder)

    def generate(self, kernel: str, variant: Variant) -> str:
        with temporary_folder() as folder:
            self.run("gen", ["--kernel", kernel, "-o", folder, *variant.flags()], f"generating '{kernel}'")
            name = next(name for name in os.listdir(folder) if not name.endswith(".h"))
            with open(f"{folder}/{name}", encoding="utf-8", errors="replace") as file:
                return file.read()

    def explain(self, kernel: str, variant: Variant, flags: Sequence[str]) -> str:
        return self.run("explain", ["--kernel", kernel, *flags, *variant.flags()], f"explaining '{kernel}'")[0]
