"""Usage: test_gold.py STEPS,... COMMAND...

Runs the thermal for each number of steps, which may be 0, 1, 2 or 600, and compares it with the original miniWeather.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from arrays import load

GOLD = Path(__file__).resolve().parent.parent / "data" / "miniweather"
STATES = {0: "init", 1: "step1", 2: "step2", 600: "final"}
COMPONENTS = ["rho", "rho_u", "rho_w", "rho_theta"]
TOLERANCE = 1e-9  # of a component's largest value
SKIPPED = 77


def require(holds: bool, what: str) -> None:
    print("ok:" if holds else "FAILED:", what)
    if not holds:
        sys.exit(1)


def check_state(path: Path, steps: int) -> None:
    (shape, found), (gold_shape, gold) = load(path), load(GOLD / f"thermal_q_{STATES[steps]}.npy")
    require(shape == gold_shape and len(found) == len(gold), f"the state's shape is {shape}")
    cells = shape[1] * shape[2]
    for n, name in enumerate(COMPONENTS):
        part = range(n * cells, (n + 1) * cells)
        errors, scale = [abs(found[at] - gold[at]) for at in part], max(abs(gold[at]) for at in part)
        require(
            all(error <= TOLERANCE * scale for error in errors),
            f"after {steps} steps, {name} is off by {max(errors):.1e} in {scale:.1e}",
        )


def check_totals(report: str) -> None:
    mass, energy = map(float, re.findall(r"dM/M = (\S+), dE/E = (\S+),", report)[0])
    require(abs(mass) < 1e-13, f"dM/M = {mass} meets the original's criterion")
    require(-4.5e-5 < energy < 0, f"dE/E = {energy} meets the original's criterion")
    require(abs(energy - load(GOLD / "thermal_totals.npy")[1][5]) < 1e-11, "dE/E is the original's")


def main() -> None:
    for steps in map(int, sys.argv[1].split(",")):
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder) / "state.npy"
            length = ["--time", "400"] if steps == 600 else ["--steps", str(steps)]
            command = [*sys.argv[2:], "--size", "100,50", *length, "--npy", str(state)]
            result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if result.returncode == SKIPPED:
                print("skipped: there is no GPU")
                sys.exit(SKIPPED)
            require(result.returncode == 0, f"it ended with the status {result.returncode}")
            require(result.stdout.count(f" {steps} steps of ") == 1, result.stdout.partition("\n")[0])
            check_state(state, steps)
            if steps == 600:
                check_totals(result.stdout)


main()
