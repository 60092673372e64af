"""Usage: test_mistakes.py TENDRIL LIBTENDRIL.a SANITIZERS

test_manual.py must report each kind of mistake in a page, for the right reason.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Each page, and part of its report.
MISTAKES = [
    ("[a](absent.md)", "absent.md leads nowhere"),
    ("# One\n[a](#two)", "no heading #two"),
    ("```lua\nlocal f = gard(q)\n```", "gard"),
    ('```lua\nkernel "k" { f = grad(q) }\n```', "beyond the bottom and top walls"),
    ('```lua\nkernel "k" { f = center "p" + q }\n```', "'q'"),
    ('```lua\nkernel "div" { f = q }\n```', "warning"),
    ('```lua\n-- saved.lua\nkernel "k" { f = q }\n```', "'q'"),
    ("<!-- context: local p = w -->\n```lua\nlocal f = p + q\n```", "mixes a face"),
    ("- item\n\n  ```lua\n  local f = gard(q)\n  ```", "gard"),
    ("```c\ntd_grid_destroy(stream);\n```", "incompatible"),
    ('```c\n#include "tracer.h"\ntracer_args args = {.p = q};\n```', "no member named 'p'"),
    ("```console\n$ echo one\ntwo\n```", "instead of\ntwo"),
    ("```console\n$ echo one; echo two\n...\none\n```", "instead of"),
    ("```console\n$ false\n```", "exited with 1"),
    ("```console\n$ echo error:\nerror:\n```", "exited with 0"),
    ("```console\necho one\n```", "must start with"),
    ("<!-- unchecked: -->\n```lua\nwrong\n```", "nothing follows"),
    ("<!-- unchecked: a reason -->\nText", "belongs to no block"),
    ("```lua\nlocal f = q", "belongs to no block"),
]
if shutil.which("gfortran"):
    MISTAKES.append(("```fortran\ncall td_grid_destroy(nx)\n```", "Type mismatch"))

with tempfile.TemporaryDirectory() as folder:
    pages = [Path(folder) / f"{n}.md" for n in range(len(MISTAKES))]
    for page, (text, _) in zip(pages, MISTAKES, strict=True):
        page.write_text(text + "\n")
    command = [sys.executable, str(Path(__file__).with_name("test_manual.py")), *sys.argv[1:], *map(str, pages)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)

assert result.returncode == 1, result.stdout
reports = result.stdout.split(folder + "/")
for page, (text, expected) in zip(pages, MISTAKES, strict=True):
    found = [report for report in reports if report.startswith(page.name)]
    assert len(found) == 1 and expected in found[0], f"expected {expected!r} for\n{text}\nbut got {found}"
