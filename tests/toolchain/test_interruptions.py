"""Usage: test_interruptions.py TENDRIL [TEST]...

A signal ends tendril as it would any program, but only once nothing that it started goes on, and no temporary file is
left.
"""

import os
import resource
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from sandbox import TENDRIL, Sandbox, is_running

# As a compiler's driver, it has a temporary file and a child, and leaves both if it is killed.
ENDLESS = """
touch "$TMPDIR/of-the-compiler"
sh -c 'echo $PPID $$ >"$SANDBOX/starting"; mv "$SANDBOX/starting" "$SANDBOX/started"; exec sleep 200'
exit 1
"""
VERIFY = "verify k.lua --device cpu --size 2,2,2"
SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Interruptions(Sandbox):
    def setUp(self) -> None:
        super().setUp()
        for name in "endless", "dot", "diff":
            self.add_program(name, ENDLESS)
        self.environment.update(CC="endless", CXX="endless", NVCC="endless")
        (self.folder / "constant.lua").write_text("kernel 'k' { out = k_c + 1 }\n")

    def start(self, line: str, prepare: Callable[[], object] = lambda: None, **streams: int) -> subprocess.Popen[bytes]:
        def in_child() -> None:
            for number in SIGNALS:  # a job in the background inherits an ignored SIGINT
                signal.signal(number, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            prepare()

        process = subprocess.Popen(
            [TENDRIL, *line.split()],
            cwd=self.folder,
            env=self.environment,
            preexec_fn=in_child,  # noqa: PLW1509 (there are no threads)
            **streams,
        )
        self.addCleanup(lambda: (process.kill(), process.wait()))
        return process

    def wait_for_children(self, process: subprocess.Popen[bytes]) -> list[int]:
        started = self.folder / "started"
        while not started.exists():
            self.assertIsNone(process.poll())
            time.sleep(0.005)
        children = [int(word) for word in started.read_text().split()]
        started.unlink()
        self.assertEqual([is_running(child) for child in children], [True, True])
        return children

    def listing(self) -> set[Path]:
        return set(self.folder.rglob("*"))

    def interrupt(self, line: str, number: int, request: bytes = b"") -> None:
        before = self.listing()
        process = self.start(line, stdin=subprocess.PIPE)
        assert process.stdin
        with process.stdin:
            process.stdin.write(request)
        children = self.wait_for_children(process)
        process.send_signal(number)
        self.assertEqual(process.wait(), -number)
        self.assertEqual([child for child in children if is_running(child)], [])
        self.assertEqual(self.listing(), before)

    def test_each_command_that_runs_a_program(self) -> None:
        self.assertEqual(self.start("gen k.lua -o stale --set precision=f32").wait(), 0)
        for line in (
            "run constant.lua --device cpu --size 2,2,2 --out out",
            VERIFY,
            "verify k.lua --device emulate",
            "bench k.lua --device cpu --size 2,2,2",
            "explain k.lua",
            "explain k.lua --dot k.svg",
            "gen k.lua -o out --set budget.registers=64",
            "gen k.lua -o stale --check",
        ):
            for number in SIGNALS:
                with self.subTest(line, signal=number):
                    self.interrupt(line, number)

    def test_a_batch(self) -> None:
        self.interrupt("--batch", signal.SIGTERM, VERIFY.replace(" ", "\t").encode() + b"\n")

    def test_without_a_cache(self) -> None:
        self.environment["TENDRIL_CACHE"] = str(self.folder / "k.lua/cache")
        self.interrupt(VERIFY, signal.SIGTERM)

    def test_a_compiler_that_ignores_the_signal(self) -> None:
        self.add_program("endless", "trap '' TERM" + ENDLESS)
        self.interrupt(VERIFY, signal.SIGTERM)

    def test_a_signal_that_is_ignored_stays_so(self) -> None:
        process = self.start(VERIFY, lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN), stderr=subprocess.PIPE)
        children = self.wait_for_children(process)
        process.send_signal(signal.SIGHUP)
        os.kill(children[1], signal.SIGKILL)
        self.assertIn(b"failed on the generated code", process.communicate()[1])
        self.assertEqual(process.returncode, 1)

    def test_a_signal_in_the_middle_of_a_file(self) -> None:
        """The limit on a file's size raises one at a known place."""
        self.assertEqual(self.start("gen k.lua -o old").wait(), 0)
        old = {path: path.read_bytes() for path in (self.folder / "old").iterdir()}
        limit = max(map(len, old.values())) - 200
        before = self.listing()
        for folder in "old", "new/deeper":
            line = f"gen k.lua -o {folder} --set precision=f32"
            process = self.start(line, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertEqual(process.wait(), -signal.SIGXFSZ)
            self.assertEqual(self.listing(), before)
        self.assertEqual({path: path.read_bytes() for path in old}, old)

    def test_a_reader_that_has_gone(self) -> None:
        self.assertEqual(self.start("gen k.lua -o stale --set precision=f32").wait(), 0)
        self.add_program("diff", "seq 100000")
        before = self.listing()
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start("gen k.lua -o stale --check", stdout=writer)
        os.close(writer)
        self.assertEqual(process.wait(), -signal.SIGPIPE)
        self.assertEqual(self.listing(), before)


if __name__ == "__main__":
    unittest.main()
