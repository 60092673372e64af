#!/usr/bin/env python3
"""Generated code has no array of one element, no loop of one turn, and no statement wider than 120 columns.

Usage: no_single_turns.py TENDRIL
"""

import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
REAL_SCRIPTS = ["cloud/cloud_scheme", "real/acoustic", "real/hydro", "real/ocean", "real/ppm"]

# Loops of one turn, with and without a test to stop them, at each point and over whole columns.
ONE_TURN = """
local q = center "q"
local is_warm = { stop = function() return gt(surface "T", 1) end }
kernel "plain" { out = iterate(1, q, function(s) return exp(s) end) }
kernel "at_points" { out = iterate(1, q, function(s) return exp(s) end, is_warm) }
kernel "of_columns" { out = iterate(1, q, function(s) return s / column_sum(s) end, is_warm) }
"""


def count_points(kernel: str, spans: str) -> int:
    """The points that a thread of a sweep has in these spans, in the variant that has the most."""
    variants = []
    for axis, *points in re.findall(r"td::axis<'(.)', td::\w+, /\*points\*/ (\d+), (\d+)", kernel):
        span = re.search(rf"td::{axis}<(-?\d+), (-?\d+)>", spans)
        more = int(span[2]) - int(span[1]) if span else 0
        variants.append([1 if f"td::no_{axis}" in spans else int(own) + more for own in points])
    assert len(variants) == 3
    return max(math.prod(sides) for sides in zip(*variants))


def faults(kernel: str) -> Iterator[str]:
    has_one_slot = re.search(r"td::tile<.*/\*slots\*/ 1,", kernel)
    has_one_row = re.search(r"\.most_rows = 1, \.margins = \{\{\d+, \d+\}, \{0, 0\}\}", kernel)
    for line in kernel.splitlines():
        if line.lstrip().startswith("//"):
            continue
        spans = re.search(r"(?:td::patch<|td::load|TD_EACH_POINT)([^=;{]*)", line)
        if (
            len(line) > 120
            or re.match(r" *(double|float|bool) (\w+\[\d+\], )*\w+\[1\]", line)
            or re.search(r"for \(.* <= 1(\.0f?)?;", line)
            or (has_one_row and "TD_EACH_ROW" in line)
            or (has_one_slot and "TD_EACH_SLOT" in line)
            or (spans and count_points(kernel, spans[1]) == 1)
        ):
            yield line


def generate(script: Path, folder: Path, *flags: str) -> list[Path]:
    subprocess.run([sys.argv[1], "gen", script, "-o", folder, *flags], check=True)
    return list(folder.glob("*.c*"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "one_turn.lua").write_text(ONE_TURN)
        files = list((EXAMPLES / "generated").glob("*.c*"))
        for script in REAL_SCRIPTS:
            files += generate(EXAMPLES / f"{script}.lua", scratch / Path(script).name)
        for backend in ["cuda", "cpu"]:
            [file] = generate(scratch / "one_turn.lua", scratch / backend, "--backend", backend)
            assert "for (int turn" not in file.read_text() and "if (" in file.read_text()
            files.append(file)
        launches = [(file, text) for file in files for text in re.split(r"\n// Schedule ", file.read_text())]
        found = [f"{file.name}: {line}" for file, text in launches for line in faults(text)]
    assert any(re.search(r"td::tile<.*/\*slots\*/ 1,", text) for _, text in launches), "no tile has one slot"
    assert any("TD_EACH_POINT" in text for _, text in launches), "no sweep has a loop"
    assert not found, "\n".join(found)


if __name__ == "__main__":
    main()
