"""The examples in the README and the manual run, and so do the tutorials."""

import os
import re
import subprocess
import sys
from pathlib import Path

import jupytext
import matplotlib
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("tutorials/*.py"))

EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```$)?", re.MULTILINE | re.DOTALL
)
"""A block of code. A text block straight after it is what it prints."""
SLOW = re.compile(r"\bpymc\b|gm\.sample\(|\bdistributed\b")
"""Code that compiles a PyMC model or starts a cluster."""
LINK = re.compile(r"\]\((?!https?:)([^)#]+)[^)]*\)")


def examples(page):
    return list(EXAMPLE.finditer(page.read_text(encoding="utf-8")))


def case(path, slow=False):
    return pytest.param(path, id=path.name, marks=[pytest.mark.slow] if slow else [])


def run(*arguments, cwd):
    environment = {**os.environ, "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def figures():
    matplotlib.use("Agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("figures")
@pytest.mark.parametrize(
    "page",
    [
        case(page, slow=any(SLOW.search(example["code"]) for example in found))
        for page in PAGES
        if (found := examples(page))
    ],
)
def test_examples_run_and_print_what_the_page_shows(page, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        # Blank lines in front make a traceback point at the line of the page.
        padding = "\n" * example.string.count("\n", 0, example.start("code"))
        exec(compile(padding + example["code"], page, "exec"), namespace)
        printed = capsys.readouterr().out
        if example["output"] is not None:
            assert printed == example["output"]


def test_links_lead_to_files():
    for page in PAGES:
        prose = EXAMPLE.sub("", page.read_text(encoding="utf-8"))
        for target in LINK.findall(prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_page_and_tutorial_is_listed():
    readme, tutorials = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/tutorials.md")
    )
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == ["index.md"]
    assert not [script.name for script in TUTORIALS if f"/{script.name})" not in tutorials]


def test_quick_start_needs_no_extra_and_prints_the_fit_of_the_readme(tmp_path):
    code = (
        "import runpy, sys\n"
        "sys.modules.update(dict.fromkeys(['jax', 'matplotlib', 'sklearn']))\n"
        f"runpy.run_path({str(ROOT / 'tutorials' / 'quick_start.py')!r})"
    )
    assert run("-c", code, cwd=tmp_path).startswith(examples(ROOT / "README.md")[0]["output"])


@pytest.mark.slow
@pytest.mark.parametrize("script", [case(script) for script in TUTORIALS])
def test_tutorial_runs_and_writes_no_file(script, tmp_path):
    # The flag turns on the quick start's figure; the others ignore it.
    assert run(script, "--plot", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("script", [case(script) for script in TUTORIALS])
def test_tutorial_opens_as_a_notebook(script):
    notebook = jupytext.read(script)
    assert notebook.cells[0].source.startswith("# ")
    assert {cell.cell_type for cell in notebook.cells} == {"markdown", "code"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            compile(cell.source, script, "exec")
        else:
            assert not re.search(r"^\s*(import|print)\b", cell.source, re.MULTILINE)
