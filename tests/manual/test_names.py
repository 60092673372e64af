"""Usage: test_names.py TENDRIL

docs/names.md must have a row for each global of the language, each member of an axis and each kernel option, and for
no others.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent


def indexed(text: str) -> set[str]:
    """The names in the first column of the tables."""
    cells = re.findall(r"^\| \[(.*?)\]\(", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([\w.]+)[^`]*`", cell)}


def compare(kind: str, listed: set[str], actual: set[str]) -> None:
    assert actual, f"found no {kind}"
    assert actual <= listed, f"docs/names.md lacks the {kind} {sorted(actual - listed)}"
    assert listed <= actual, f"docs/names.md has the unknown {kind} {sorted(listed - actual)}"


_, *parts = re.split(r"^## (.*)\n", (ROOT / "docs/names.md").read_text(), flags=re.MULTILINE)
sections = dict(zip(parts[::2], map(indexed, parts[1::2]), strict=True))
options = sections.pop("Kernel options")
del sections["Options of functions"]
rows = {name for section in sections.values() for name in section}

command = [sys.argv[1], "check", str(ROOT / "tests/packaging/names.lua")]
names = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
compare("globals", {name for name in rows if "." not in name}, {name for name in names if "." not in name})

members = sections["Stencils"] - {"operator"} | {name[2:] for name in rows if name.startswith("x.")}
compare("members of an axis", members, {name[2:] for name in names if "." in name})

option_table = (ROOT / "gen/kernel/options.c").read_text().split("option_table[] = ")[1].split("};")[0]
compare("kernel options", options, set(re.findall(r'\{"([\w.]+)"', option_table)))
