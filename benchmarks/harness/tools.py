"""The sizes, compilers and commands that all the measurements share."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PRECISIONS = ("f32", "f64")
LAYOUTS = ("zxy", "xyz")
COLUMNS, LEVELS = 1_382_400, 63
CUBE, SLAB, PLANE = (512, 512, 512), (1024, 1024, 80), (8192, 8192, 1)
EVERYDAY_SIZE, SMALL_SIZE = (1024, 768, 80), (24, 16, 10)
REAL_SIZES = {"ocean": (1440, 720, 50), "ppm": (768, 768, 80), "acoustic": (512, 512, 80), "hydro": (1440, 720, 50)}
BARE_SOLVE = "../benchmarks/implicit"  # named as the examples are, from their folder
CC = ["cc", "-D_GNU_SOURCE", "-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-fno-trapping-math"]
REAL = {"f32": "-DREAL=float", "f64": "-DREAL=double"}
SHARED_LIBRARY = ["-shared", "-Xcompiler", "-fPIC"]  # for nvcc


class Failure(Exception):
    """An error whose message is shown to the user, without a traceback."""


def nvcc(architecture: str = "native") -> list[str]:
    program = os.environ.get("NVCC") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    return [*shlex.split(program), "-O3", "-std=c++17", f"-arch={architecture}"]


def output_of(command: list[str]) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False, cwd=ROOT)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode:
        raise Failure((result.stderr or result.stdout).strip() or f"{command[0]} ended with {result.returncode}")
    return result.stdout


def hardware(device: str) -> tuple[str, str]:
    """The name of the processor, and for a GPU its architecture, such as sm_90."""
    if device == "cpu":
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return model[1] if model else "CPU", ""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader", "--id=0"]
    name, capability = output_of(query).strip().rsplit(", ", 1)
    return name, f"sm_{capability.replace('.', '')}"


def settings(*options: str) -> list[str]:
    return [word for option in options for word in ("--set", option)]


def generate(tendril: Path, script: str, folder: Path, device: str, flags: Iterable[str]) -> list[str]:
    """Generates a script's code, and returns the compiler's arguments: the source, and the include folders."""
    output_of([str(tendril), "gen", script, "--backend", device, "-o", str(folder), *flags])
    source = folder / Path(script).with_suffix(".cu" if device == "cuda" else ".c").name
    return ["-Iruntime/include", f"-I{folder}", str(source)]


def runtime_library(tendril: Path) -> str:
    """The path of libtendril in the build folder that has the given program."""
    return str(tendril.parent.parent / "runtime/libtendril.a")


def package_folder(tendril: Path) -> Path:
    """Where Meson builds the Python package, for PYTHONPATH."""
    return tendril.parent.parent / "python"
