"""Usage: test_cache.py TENDRIL [TEST]...

A damaged entry of the cache is built again, once, and a whole one is used.
"""

import os
import shutil
import subprocess
import unittest
from collections.abc import Callable
from pathlib import Path

from sandbox import TENDRIL, Sandbox

REPORT = "Compiling entry function '_Z8k_kernel8k_params'\nUsed 37 registers, 0 bytes spill stores\n"


def rewrite(change: Callable[[bytes], bytes]) -> Callable[[Path], object]:
    return lambda path: path.write_bytes(change(path.read_bytes()))


def replace(make: Callable[[Path], object]) -> Callable[[Path], object]:
    return lambda path: (path.unlink(), make(path))


def flip_a_bit(data: bytes) -> bytes:
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


DAMAGE = {
    "cut short": rewrite(lambda data: data[: min(3000, len(data) // 4)]),
    "one byte short": rewrite(lambda data: data[:-1]),
    "empty": rewrite(lambda data: b""),
    "zeros after the start": rewrite(lambda data: data[: len(data) // 4].ljust(len(data), b"\0")),
    "one wrong bit": rewrite(flip_a_bit),
    "a folder": replace(lambda path: (path / "inside").mkdir(parents=True)),
    "a pipe": replace(os.mkfifo),
    "a broken link": replace(lambda path: path.symlink_to("nowhere")),
}


class Cache(Sandbox):
    def setUp(self) -> None:
        super().setUp()
        self.calls = self.folder / "calls"
        self.calls.touch()

    def tendril(self, *words: str) -> tuple[str, int]:
        """What it printed, and how often it ran the compiler."""
        before = self.calls.stat().st_size
        done = subprocess.run(
            [TENDRIL, *words],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=100,
            check=False,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout, self.calls.stat().st_size - before

    def check_each_damage(self, *words: str) -> str:
        right, calls = self.tendril(*words)
        self.assertEqual(calls, 1)
        (entry,) = self.cache.iterdir()
        for name, damage in DAMAGE.items():
            with self.subTest(name):
                damage(entry)
                self.assertEqual(self.tendril(*words), (right, 1))
                self.assertEqual(self.tendril(*words), (right, 0))
                self.assertEqual(list(self.cache.iterdir()), [entry])
        return right

    def use_counted_cc(self) -> None:
        self.add_program("counted-cc", 'echo >>"$SANDBOX/calls"; exec cc "$@" -O0')
        self.environment["CC"] = "counted-cc"

    def test_a_damaged_library(self) -> None:
        self.use_counted_cc()
        self.assertIn("agrees", self.check_each_damage("verify", "k.lua", "--device", "cpu", "--size", "2,2,2"))

    def test_another_kernels_library(self) -> None:
        self.use_counted_cc()
        words = ("verify", "k.lua", "--device", "cpu", "--size", "2,2,2")
        self.tendril(*words)
        (other,) = self.cache.iterdir()
        (self.folder / "k.lua").write_text("kernel 'k' { out = 3 * center 'q' }\n")
        right, _ = self.tendril(*words)
        (entry,) = set(self.cache.iterdir()) - {other}
        shutil.copyfile(other, entry)
        self.assertEqual(self.tendril(*words), (right, 1))

    def test_the_users_flags_come_last_and_have_an_entry_of_their_own(self) -> None:
        for device, compiler, variable in ("cpu", "cc", "CC"), ("emulate", "c++", "CXX"):
            self.add_program("noted", f'echo "$@" >>"$SANDBOX/calls"; exec {compiler} "$@" -O0')
            self.environment[variable] = "noted"
            words = ("verify", "k.lua", "--device", device, "--size", "2,2,2")
            self.tendril(*words)
            self.environment[f"TENDRIL_{'C' if device == 'cpu' else 'CXX'}FLAGS"] = "-DONE  -Og"
            self.assertIn("agrees", self.tendril(*words)[0])
            self.assertRegex(self.calls.read_text().splitlines()[-1], r" -O[03] .* -DONE -Og -shared ")

    def test_a_damaged_report_of_nvcc(self) -> None:
        (self.folder / "report").write_text(REPORT)
        self.add_program("counted-nvcc", 'echo >>"$SANDBOX/calls"; cat "$SANDBOX/report"')
        self.environment["NVCC"] = "counted-nvcc"
        self.assertIn('"registers": 37', self.check_each_damage("explain", "k.lua", "--json", "--set", "schedule=tile"))


if __name__ == "__main__":
    unittest.main()
