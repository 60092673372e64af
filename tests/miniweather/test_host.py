"""Usage: test_host.py PROGRAM BARE [TEST]...

The host's flags, cases and files. BARE is a build of it with neither libnetcdf nor libpng.
"""

import math
import os
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

from arrays import load

PROGRAM, BARE = (os.path.abspath(sys.argv.pop(1)) for _ in range(2))
HELP = subprocess.run([PROGRAM, "--help"], capture_output=True, text=True, check=True).stdout.splitlines()
FORMATS = [name for name in ("netcdf", "png", "npy") if any(f"--{name} " in x and "not in" not in x for x in HELP)]
ALL_OUTPUTS = [word for name in FORMATS for word in (f"--{name}", f"out.{name}")]
GOLD = Path(__file__).resolve().parent.parent / "data" / "miniweather"


def initial_rho_theta(x: float, z: float, bubbles: list[tuple[float, float, float, float]]) -> float:
    gamma = 1004 / 717
    density = (1e5 * (1 - 9.8 * z / (1004 * 300)) ** (1004 / 287) / 27.5629410929725921) ** (1 / gamma) / 300
    radii = [(a, math.hypot((x - 10000) / x_radius, (z - z0) / z_radius)) for a, z0, x_radius, z_radius in bubbles]
    return float(density * sum(a * math.cos(math.pi * r / 2) ** 2 for a, r in radii if r <= 1))


def read_png(path: Path) -> tuple[int, int, dict[bytes, bytes]]:
    """The width, the height, and the chunks by name."""
    data, at = path.read_bytes(), 8
    chunks: dict[bytes, bytes] = {}
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    return width, height, chunks


class Host(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def succeeds(self, *flags: str) -> str:
        return subprocess.run([PROGRAM, *flags], cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout

    def fails(self, flags: list[str], status: int, message: str, program: str = PROGRAM, most_bytes: int = 0) -> None:
        def limit() -> None:
            if most_bytes:
                resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        result = subprocess.run(
            [program, *flags], cwd=self.folder, capture_output=True, text=True, preexec_fn=limit, check=False
        )
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(message, result.stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_bad_flags(self) -> None:
        for flags, message in {
            "--size 100": "--size needs NX,NZ",
            "--size 100,3": "each from 4 to 100000, but was given '100,3'",
            "--size 100,50,2": "--size needs",
            "--size 99999999999999999999,50": "--size needs",
            "--time -1": "--time needs",
            "--time nan": "--time needs",
            "--time 4s": "--time needs",
            "--time inf": "would take more than",
            "--steps 1.5": "--steps needs",
            "--steps": "--steps needs",
            "--steps 1 --time 1": "not both",
            "--frames 0": "--frames needs",
            "--case storm": "--case needs thermal, collision or density-current",
            "--npy --steps 1": "--npy needs the name of a file",
            "--fast": "unknown flag '--fast'",
        }.items():
            with self.subTest(flags):
                self.fails(flags.split(), 2, message)

    def test_libraries_are_optional(self) -> None:
        self.fails(["--png", "a.png"], 2, "--png needs libpng", BARE)
        self.fails(["--netcdf", "a.nc"], 2, "--netcdf needs libnetcdf", BARE)

    def test_bad_paths(self) -> None:
        self.fails([*ALL_OUTPUTS, "--npy", "no/such.npy"], 1, "cannot write no/such.npy: No such file")
        self.fails([*ALL_OUTPUTS, "--npy", "."], 1, "it is not a plain file")
        if len(FORMATS) > 1:
            self.fails([f"--{FORMATS[0]}", "same", "--npy", "./same"], 1, "another output has that name")

    def test_a_failed_write_keeps_the_old_file(self) -> None:
        for name in FORMATS:
            with self.subTest(name):
                (self.folder / "old").write_text("old")
                self.fails(
                    ["--size", "20,10", "--steps", "1", f"--{name}", "old"], 1, "cannot write old", most_bytes=2000
                )

    def test_an_interrupt_leaves_nothing(self) -> None:
        command = [PROGRAM, "--steps", "1000000", *ALL_OUTPUTS]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            drafts = list(self.folder.iterdir())
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(len(drafts), len(FORMATS))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_other_cases(self) -> None:
        gauss = [(-math.sqrt(0.15), 5 / 18), (0, 8 / 18), (math.sqrt(0.15), 5 / 18)]
        cases: dict[str, list[tuple[float, float, float, float]]] = {
            "collision": [(20, 2000, 2000, 2000), (-20, 8000, 2000, 2000)],
            "density-current": [(-20, 5000, 4000, 2000)],
        }
        for name, bubbles in cases.items():
            self.succeeds("--case", name, "--size", "16,20", "--steps", "0", "--npy", "q.npy")
            for at, found in enumerate(load(self.folder / "q.npy")[1][3 * 320 :]):
                x, z = (at % 16 + 0.5) * 1250, (at // 16 + 0.5) * 500
                mean = sum(
                    u * v * initial_rho_theta(x + 1250 * a, z + 500 * b, bubbles) for a, u in gauss for b, v in gauss
                )
                self.assertAlmostEqual(found, mean, delta=1e-12)
            report = self.succeeds("--case", name, "--size", "16,20", "--steps", "50")
            self.assertLess(abs(float(report.split("dM/M = ")[1].split(",")[0])), 1e-13)

    def test_the_clock(self) -> None:
        # 100 / dt rounds to a little over 12.
        self.assertIn(" 12 steps of ", self.succeeds("--size", "4,4", "--time", "100"))
        # From rest, the wind grows in proportion to the time.
        winds = []
        for time in ("0.1", "0.2"):
            self.assertIn(" 1 steps of ", self.succeeds("--size", "20,10", "--time", time, "--npy", "q.npy"))
            winds.append(max(load(self.folder / "q.npy")[1][200:400]))
        self.assertAlmostEqual(winds[1] / winds[0], 2, delta=0.01)

    @unittest.skipUnless("png" in FORMATS, "built without libpng")
    def test_picture(self) -> None:
        report = self.succeeds("--case", "collision", "--size", "100,50", "--steps", "0", "--png", "a.png")
        self.assertRegex(report, r"a\.png, whose brightest colour is 19\.\d\d K")
        width, height, chunks = read_png(self.folder / "a.png")
        rows = zlib.decompress(chunks[b"IDAT"])
        self.assertEqual((width, height, set(rows[:: width + 1])), (1200, 600, {0}))  # no row is filtered

        def colour(x: float, z: float) -> bytes:
            index = rows[int(height * (1 - z / 10000)) * (width + 1) + 1 + int(width * x / 20000)]
            return chunks[b"PLTE"][3 * index : 3 * index + 3]

        warm, cold, still = colour(10000, 2800), colour(10000, 7200), colour(2000, 5000)
        self.assertGreater(warm[0], warm[2] + 100)
        self.assertGreater(cold[2], cold[0] + 100)
        self.assertLess(max(still), 50)

    @unittest.skipUnless("netcdf" in FORMATS, "built without libnetcdf")
    def test_frames(self) -> None:
        try:
            import xarray
        except ImportError as missing:
            self.skipTest(str(missing))
        self.succeeds("--size", "100,50", "--steps", "9", "--frames", "3", "--netcdf", "a.nc", "--npy", "q.npy")
        state, totals = load(self.folder / "q.npy")[1], load(GOLD / "thermal_totals.npy")[1]
        with xarray.open_dataset(self.folder / "a.nc") as data:
            self.assertEqual(data.theta.sizes, {"time": 4, "z": 50, "x": 100})
            self.assertEqual(data.time.values.round(9).tolist(), [0, 2, 4, 6])
            self.assertEqual(data.x.values.tolist(), list(range(100, 20000, 200)))
            self.assertEqual(data.z.values.tolist(), list(range(100, 10000, 200)))
            self.assertAlmostEqual(float(data.mass[0]) / totals[0], 1, delta=1e-12)
            self.assertAlmostEqual(float(data.energy[0]) / totals[1], 1, delta=1e-12)
            last = data.isel(time=-1)
            rest = 1e5 / (287 * 300) * (1 - 9.8 * last.z / (1004 * 300)) ** (717 / 287)
            rho = last.rho + rest
            fields = (last.rho, rho * last.u, rho * last.w, rho * (last.theta + 300) - 300 * rest)
            found = [number for field in fields for number in field.values.ravel()]
        self.assertLess(max(abs(a - b) for a, b in zip(found, state)), 1e-11)


unittest.main()
