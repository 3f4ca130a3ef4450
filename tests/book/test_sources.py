"""The notebooks as committed."""

import re
from itertools import groupby, pairwise

import nbformat
import pytest

from factorbook.common.locations import BOOK
from factorbook.tooling.course.exercises import book_pages

NOTEBOOKS = sorted(BOOK.glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def test_every_page_is_in_the_contents():
    listed = list(book_pages())
    assert sorted(listed) == sorted(p.stem for p in [*NOTEBOOKS, *BOOK.glob("*.md")])


@every_notebook
def test_no_outputs_are_committed(path):
    for cell in nbformat.read(path, 4).cells:
        assert not cell.get("outputs") and not cell.get("execution_count")
        assert "user_expressions" not in cell.metadata


@every_notebook
def test_nothing_is_silenced_and_no_directive_shows_raw(path):
    for cell in nbformat.read(path, 4).cells:
        assert not re.search(
            r"filterwarnings|simplefilter|errstate|quiet=True", cell.source
        )
        assert not re.search(r"(```|:::)\{|\{(?!eval)\w+\}`", cell.source)


@every_notebook
def test_nothing_is_left_to_chance(path):
    """These are the usual causes when `make repeat` finds that two runs differ."""
    cells = nbformat.read(path, 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert not re.search(r"default_rng\(\)|random_(state|seed)=None", code)
    if "pm.sample" in code:
        assert "numba__fastmath = False" in code and "random_seed" in code


@every_notebook
def test_a_caption_follows_each_cell_with_alt_text(path):
    for above, below in pairwise(nbformat.read(path, 4).cells):
        has_alt = "alt" in above.metadata.get("mystnb", {}).get("image", {})
        assert has_alt == ("caption" in below.metadata.get("tags", [])), above.source


@every_notebook
def test_plotting_code_folds_on_the_site_and_in_jupyterlab(path):
    for cell in nbformat.read(path, 4).cells:
        tags = set(cell.metadata.get("tags", []))
        folded = bool(tags & {"hide-input", "hide-cell"})
        assert folded == cell.metadata.get("jupyter", {}).get("source_hidden", False)
        if cell.cell_type == "code" and re.search(r"xlabel|\.legend\(", cell.source):
            assert folded or "starter" in tags, cell.source


@every_notebook
def test_an_aside_says_so_and_its_end_shows_in_jupyterlab(path):
    """JupyterLab draws no box, so an aside is one cell, or ends with its section."""
    cells = nbformat.read(path, 4).cells
    runs = groupby(cells, lambda cell: "aside" in cell.metadata.get("tags", []))
    for (is_aside, run), (_, after) in pairwise((k, list(r)) for k, r in runs):
        if is_aside:
            assert run[0].source.startswith("**Aside, which you can skip: ")
            assert len(run) == 1 or after[0].source.startswith("##"), run[0].source
            prose = [cell.source for cell in run if cell.cell_type == "markdown"]
            assert not re.search(r"^#+ ", "\n".join(prose), re.M)


def test_a_cross_reference_names_the_notebook_that_has_its_target():
    """The site goes by the label alone, but JupyterLab opens the file."""
    text = "".join(p.read_text("utf-8") for p in [*NOTEBOOKS, *BOOK.glob("*.md")])
    links = re.findall(r"(\w+\.ipynb)#((?:eq|fig)-[\w-]+)", text)
    assert links
    for name, label in links:
        target = rf'"% {label}\\n"|"name": "{label}"'
        assert re.search(target, (BOOK / name).read_text("utf-8")), (name, label)


def test_every_source_is_cited():
    text = "".join(p.read_text("utf-8") for p in [*NOTEBOOKS, *BOOK.glob("*.md")])
    headings = re.findall(
        r"^### (.+)", (BOOK / "bibliography.md").read_text("utf-8"), re.M
    )
    anchors = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
    assert anchors == set(re.findall(r"bibliography\.md#([\w-]+)", text))
