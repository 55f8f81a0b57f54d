"""The examples in the docs and the notebooks run, and each public name has one."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import pytest
from nbclient import NotebookClient

import mosbounds
import pooling
from pooling.rules.registry import RULES
from tests import real_data

PAGES = [real_data.ROOT / "README.md", *sorted(real_data.ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(real_data.ROOT.glob("examples/*.ipynb"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(real_data.ROOT))
    monkeypatch.setenv("DATA", str(real_data.DATA))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists()
    if "$DATA" in text and not real_data.DATA.is_dir():
        pytest.skip("the public data is not in ../shared")
    if "from mosbounds.learning" in text:
        pytest.importorskip("torch", reason="the learn extra is not installed")
    mosbounds.simulate_study().write("study")
    # Commands that install, test or calibrate belong to CI itself.
    shell = [
        line
        for block in blocks(page, "sh")
        for line in block.splitlines()
        if not line.startswith("python ")
    ]
    for command in (
        ["bash", "-ec", "\n".join(shell)],
        [sys.executable, "-c", "\n".join(blocks(page, "python"))],
    ):
        finished = subprocess.run(command, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebooks_run_on_simulated_data_and_on_files(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    mosbounds.simulate_study(n_sources=6, n_encodes=5).write("study")
    for own_files in (False, True):
        notebook = nbformat.read(path, as_version=4)
        (cell,) = (cell for cell in notebook.cells if "OWN_FILES = False" in cell.source)
        cell.source = cell.source.replace("OWN_FILES = False", f"OWN_FILES = {own_files}")
        NotebookClient(notebook, timeout=300).execute()
        shown = [
            output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
        ]
        assert any("image/png" in data for data in shown)
        assert any("<table" in data.get("text/html", "") for data in shown)


@pytest.mark.slow
def test_progress_shows_in_a_notebook():
    code = "import time, mosbounds.base as b\nfor _ in b.track(range(9), 'Work'): time.sleep(0.1)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(notebook).execute()
    (bar,) = notebook.cells[0].outputs
    assert bar["data"]["text/html"] == ""  # displayed, and cleared at the end


@pytest.mark.parametrize(
    "package", [mosbounds, mosbounds.plots, pooling], ids=lambda each: each.__name__
)
def test_each_public_name_has_an_example(package):
    for name in package.__all__:
        if callable(public := getattr(package, name)):
            assert ">>>" in public.__doc__, name


PUBLIC = {
    name: public
    for package in (mosbounds, mosbounds.plots, pooling)
    for name in package.__all__
    if inspect.isfunction(public := getattr(package, name))
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_function_is_typed_and_explains_its_parameters(name):
    signature, text = inspect.signature(PUBLIC[name]), inspect.getdoc(PUBLIC[name])
    section = text.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    listed = [x for line in section.splitlines() if line[0] != " " for x in line.split(", ")]
    assert sorted(listed) == sorted(signature.parameters)
    assert "Returns\n-------" in text
    types = [signature.return_annotation, *(x.annotation for x in signature.parameters.values())]
    assert Any not in types and signature.empty not in types
    assert f"`{name}`" in (real_data.ROOT / "docs" / "api.md").read_text() or name in RULES


def test_the_bibliography_has_every_reference():
    page = (real_data.ROOT / "docs" / "bibliography.md").read_text("utf-8")
    for public in PUBLIC.values():
        cited = inspect.getdoc(public).partition("References\n----------\n")[2].partition("\n\n")[0]
        assert (
            not cited
            or cited.removeprefix("The ").split()[0].removesuffix("'s").lower() in page.lower()
        )


def test_the_rules_page_covers_every_rule():
    page = (real_data.ROOT / "docs" / "rules.md").read_text("utf-8")
    assert [name for name in pooling.list_rules().index if f"`{name}" not in page] == []
