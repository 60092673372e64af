"""Runs the Python of the manual, and its notebook."""

import re
import runpy
from pathlib import Path

import pytest
from support import ROOT


def test_the_blocks_of_the_page_run_in_order(tmp_path, monkeypatch):
    for library in ("jax", "torch", "xarray"):
        pytest.importorskip(library)
    page = (ROOT / "docs/python.md").read_text()
    (tmp_path / "tracer.lua").write_text((ROOT / "examples/tracer.lua").read_text())
    for name, text in re.findall(r"^```lua\n-- (\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        (tmp_path / name).write_text(text)
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(blocks) == page.count("```python")
    monkeypatch.chdir(tmp_path)
    Path("blocks.py").write_text("\n".join(blocks))
    runpy.run_path("blocks.py")


def test_the_notebook_plots_and_finds_its_parameter(tmp_path):
    nbclient, nbformat, *_ = map(
        pytest.importorskip, ("nbclient", "nbformat", "ipykernel", "jax", "matplotlib", "xarray")
    )
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("assert abs(fitted - 25) < 0.25, fitted"))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
