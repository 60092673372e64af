"""Usage: test_manual.py TENDRIL LIBTENDRIL.a SANITIZERS [PAGE.md]...

Checks the links and fenced blocks of README.md and docs/*.md. A page's blocks go in order, in a folder of its own.

- Lua, C or Fortran whose first line is a comment that holds only a file's name is saved under that name.
- In a console block, each command after "$ " is run, and must print the lines below it. "..." stands for any lines, and
  runs of spaces do not count. The command must fail if those lines have "error:", and otherwise succeed.
- A lua, c or fortran block goes through `tendril check` or the compiler, and may draw no warning. A saved one is left
  to the later commands, if they name it. The others are fragments, but for Lua that declares a field, and stand at the
  "..." of fragment.*.in. They may include the header, or use the module, of a saved script or of an example. C
  that includes no such header gets that of the page's latest unsaved script, or else of advect.lua.

A comment on the lines just before a block changes that:

    <!-- context: CODE -->       code that goes before the block, or around it if it has a line "..."
    <!-- unchecked: REASON -->   leaves the block out
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXTENSIONS = {"lua": "lua", "c": "c", "fortran": "f90"}
OPTIONAL_PROGRAMS = ["gfortran", "mpicc", "nvcc", "mpirun"]
SKIPPED = 77

MARKER = r"<!-- (?P<marker>context|unchecked):(?P<argument>(?:(?!-->).)*)-->"
FENCE = r"^(?P<indent> *)```(?P<language>\S*)\n(?P<text>.*?)^ *```$"
BLOCK = re.compile(rf"(?:{MARKER}\s*?)?{FENCE}", re.MULTILINE | re.DOTALL)
ELLIPSIS = re.compile(r"^ *\.\.\.\n", re.MULTILINE)
DECLARES_FIELD = re.compile(r"\b(field|center|face|surface|profile|scalar)\b *[(\"']")
IMPORT = re.compile(r"^ *(?:#include|use[ ,]).*\n", re.MULTILINE)


class Wrong(Exception):
    """The page is at fault."""


class Missing(Exception):
    """This machine lacks a program."""


@dataclass
class Block:
    line: int
    language: str
    text: str
    marker: str | None
    argument: str

    @property
    def file_name(self) -> str | None:
        comment = re.match(r"(?:--|//|!) ([\w-]+\.\w+)\n", self.text)
        return comment[1] if comment else None


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def read_blocks(text: str) -> list[Block]:
    return [
        Block(
            line_of(text, found.start("language")),
            found["language"],
            textwrap.dedent(found["text"]),
            found["marker"],
            (found["argument"] or "").strip(),
        )
        for found in BLOCK.finditer(text)
    ]


def prose(page: Path) -> str:
    """The page with its blocks blanked out, line for line."""
    return BLOCK.sub(lambda found: "\n" * found[0].count("\n"), page.read_text())


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def check_prose(page: Path) -> Iterator[tuple[int, str]]:
    text = re.sub(r"`[^`\n]+`", "", prose(page))
    for found in re.finditer(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / found[1] if found[1] else page
        if not target.exists():
            yield line_of(text, found.start()), f"the link to {found[1]} leads nowhere"
        elif found[2] and target.suffix == ".md" and found[2] not in anchors(target):
            yield line_of(text, found.start()), f"{target.name} has no heading #{found[2]}"
    for found in re.finditer(r"<!-- (context|unchecked)|```", text):
        yield line_of(text, found.start()), "this marker or fence belongs to no block"


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    program = command.split()[0]
    if program in OPTIONAL_PROGRAMS and not shutil.which(program):
        raise Missing(program)
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def shows(shown: str, printed: str) -> bool:
    def lines(text: str) -> list[str]:
        return [" ".join(line.split()) + "\n" for line in text.splitlines()]

    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines(shown))
    return re.fullmatch(pattern, "".join(lines(printed))) is not None


def run(command: str, folder: Path, shown: str = "") -> None:
    result = shell(command, folder)
    if (result.returncode != 0) != ("error:" in shown) or not shows(shown, result.stdout):
        instead = f"instead of\n{shown}" if shown else ""
        raise Wrong(f"{command}\nexited with {result.returncode}, and printed\n{result.stdout}{instead}")


def run_console(text: str, folder: Path) -> None:
    before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text, flags=re.MULTILINE)
    if before or not steps:
        raise Wrong('a console block must start with "$ "')
    for command, shown in zip(steps[::2], steps[1::2], strict=True):
        run(command, folder, shown)


def place(text: str, outer: str) -> str:
    before, *after = ELLIPSIS.split(outer + "\n", maxsplit=1)
    return before + text + "".join(after)


def complete(block: Block) -> str:
    """The block as a whole file."""
    text = ELLIPSIS.sub("", block.text)
    if block.marker == "context":
        text = place(text, block.argument)
    if block.file_name or (block.language == "lua" and DECLARES_FIELD.search(text)):
        return text
    if block.language == "c" and '#include "' not in text:
        text = '#include "block.h"\n' + text
    outer = (HERE / f"fragment.{EXTENSIONS[block.language]}.in").read_text()
    return "".join(IMPORT.findall(text)) + place(IMPORT.sub("", text), outer)


def generate(stem: str, folder: Path) -> None:
    """Writes the header and the module of the page's script of that name, or else of the example's."""
    scripts = [*folder.glob(f"{stem}.lua"), *sorted(ROOT.glob(f"examples/**/{stem}.lua"))]
    if not scripts:
        raise Wrong(f"neither this page nor examples/ has {stem}.lua")
    run(f"tendril gen {shlex.quote(str(scripts[0]))} -o generated --backend cpu --fortran", folder)


def compile_c(name: str, folder: Path) -> None:
    text = (folder / name).read_text()
    for stem in re.findall(r'#include "(.*)\.h"', text):
        generate(stem, folder)
    compiler = "mpicc" if "mpi.h>" in text else "cc"
    run(
        f"{compiler} -std=c11 -fsyntax-only -Wall -Wno-unused -Igenerated $(pkg-config --cflags tendril) {name}", folder
    )


def compile_fortran(name: str, folder: Path) -> None:
    modules = [shlex.quote(str(ROOT / "fortran" / module)) for module in ["tendril.f90", "tendril_mpi.f90"]]
    modules = [] if (folder / "tendril.mod").exists() else modules
    for stem in re.findall(r"use (\w+)_kernels", (folder / name).read_text()):
        generate(stem, folder)
        modules.append(f"generated/{stem}.f90")
    run(f"gfortran -fsyntax-only -fopenacc -fopenmp {' '.join(modules)} {name}", folder)


def check_block(block: Block, later_commands: str, folder: Path) -> None:
    if block.marker and not block.argument:
        raise Wrong(f"nothing follows '{block.marker}:'")
    if block.marker == "unchecked":
        return
    if block.language == "console":
        run_console(block.text, folder)
    elif block.language in EXTENSIONS:
        name = block.file_name or f"block.{EXTENSIONS[block.language]}"
        (folder / name).write_text(complete(block))
        if block.file_name and name in later_commands:
            return
        if block.language == "lua":
            run(f"tendril check {name} -I {shlex.quote(str(ROOT / 'examples'))}", folder)
        else:
            (compile_c if block.language == "c" else compile_fortran)(name, folder)


def check_blocks(page: Path, folder: Path, missing: set[str]) -> Iterator[tuple[int, str]]:
    shutil.copy(HERE / "advect.lua", folder / "block.lua")
    blocks = read_blocks(page.read_text())
    for n, block in enumerate(blocks):
        later_commands = "".join(b.text for b in blocks[n + 1 :] if b.language == "console" and b.marker != "unchecked")
        try:
            check_block(block, later_commands, folder)
        except Wrong as fault:
            yield block.line, str(fault)
        except Missing as program:
            missing.add(str(program))


def install(prefix: Path, tendril: str, library: str, sanitizers: str) -> None:
    """Makes the build under test look installed, to the commands that follow."""
    (prefix / "include/tendril").mkdir(parents=True)
    for header in [*ROOT.glob("runtime/include/tendril/*"), *ROOT.glob("fortran/*.f90")]:
        (prefix / "include/tendril" / header.name).symlink_to(header)
    (prefix / "tendril").symlink_to(Path(tendril).resolve())
    (prefix / "libtendril.a").symlink_to(Path(library).resolve())
    sanitize = "" if sanitizers == "none" else f"-fsanitize={sanitizers}"
    (prefix / "tendril.pc").write_text(
        f"includedir={prefix}/include\nName: tendril\nDescription: The build under test\nVersion: 0\n"
        f"Cflags: -I${{includedir}}\nLibs: -L{prefix} -ltendril -lm -ldl -pthread {sanitize}\n"
    )
    os.environ.update(PATH=f"{prefix}:{os.environ['PATH']}", PKG_CONFIG_PATH=str(prefix), LC_ALL="C")
    os.environ.setdefault("TENDRIL_CACHE", str(prefix / "cache"))


def main(tendril: str, library: str, sanitizers: str, *names: str) -> int:
    pages = [Path(name) for name in names] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    faults = 0
    missing: set[str] = set()
    with tempfile.TemporaryDirectory() as scratch:
        install(Path(scratch) / "prefix", tendril, library, sanitizers)
        for page in pages:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for line, message in [*check_prose(page), *check_blocks(page, folder, missing)]:
                print(f"{page}:{line}: {message}")
                faults += 1
    for program in sorted(missing):
        print(f"skipped: the blocks that need {program}, which was not found")
    return 1 if faults else SKIPPED if missing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
