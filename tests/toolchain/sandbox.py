"""A test case with a folder of its own, which holds tendril's cache and temporary folder too."""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

TENDRIL = os.path.abspath(sys.argv.pop(1))


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Sandbox(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="a space $x "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.cache, self.temporary, self.programs = (self.folder / name for name in ("cache", "tmp", "bin"))
        for folder in self.cache, self.temporary, self.programs:
            folder.mkdir()
        self.environment = {
            **os.environ,
            "TENDRIL_CACHE": str(self.cache),
            "TMPDIR": str(self.temporary),
            "PATH": f"{self.programs}:{os.environ['PATH']}",
            "SANDBOX": str(self.folder),
        }
        (self.folder / "k.lua").write_text("kernel 'k' { out = 2 * center 'q' }\n")

    def add_program(self, name: str, script: str) -> None:
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)
