"""The students' notebooks, as nbmake ran them, against the site's pages.

Under `make test` both come from one run. Under `make repeat` they come from two.
"""

import re
from base64 import b64decode
from pathlib import Path

import nbformat
import pytest
from browsing import page_of
from bs4 import BeautifulSoup

import factorbook as fb
from factorbook.common.locations import BOOK, PACKAGE, ROOT
from factorbook.exercises.prose import GAP
from factorbook.tooling.course.copies import student_copy
from factorbook.tooling.outputs.store import Chapter, Store

NBMAKE = ROOT / ".nbmake"
PAGES = ROOT / "_build" / "html" / "book"
LOG = re.compile(
    r"NUTS\[nutpie\]: \[[\w, ]+\]|Finished \[100%\]: Average Loss = [\d,]+"
    r"|^Sampling: \[[\w, ]*\]|^club\.csv: .*|^survey\.csv: Took the rows as users .*",
    re.MULTILINE,
)

pytestmark = [
    pytest.mark.parametrize("name", sorted(path.stem for path in BOOK.glob("*.ipynb"))),
    pytest.mark.skipif(
        not NBMAKE.is_dir(), reason="needs the runs made by `make test`"
    ),
]


def code_cells(path, prose=False):
    """The chapter's own cells, or those that print its text in the students' copy."""
    return [
        cell
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "code"
        and cell.id != "colab"
        and ("fb.Prose(" in cell.source) == prose
    ]


def article(name):
    return page_of(name).article


def shown_text(output):
    if "text/html" in output.get("data", {}):
        return BeautifulSoup(output.data["text/html"], "html.parser").text
    return output.text if "text" in output else output.data["text/plain"]


def in_full(output):
    """Write out again each log line that the page shows once, with a count."""
    if "stderr" not in output["class"]:
        return output.text
    return re.sub(
        r"(.+) \((\d+) times\)", lambda run: run[1] * int(run[2]), output.text
    )


def test_the_page_has_the_notebooks_numbers_and_figures(name):
    cells = code_cells(NBMAKE / f"{name}.ipynb")
    assert any(cell.outputs for cell in cells)
    for cell, on_page in zip(cells, article(name).select("div.cell"), strict=True):
        if "timing" in cell.metadata.get("tags", []):
            continue
        figures = [(PAGES / img["src"]).read_bytes() for img in on_page.select("img")]
        text = "".join("".join(map(in_full, on_page.select(".output"))).split())
        for output in cell.outputs:
            if "image/png" in output.get("data", {}):
                assert b64decode(output.data["image/png"]) in figures, cell.source
            else:
                assert "".join(shown_text(output).split()) in text, cell.source


def test_the_stored_outputs_are_current_and_owe_nothing_to_the_tools(name):
    chapter, store = Chapter.read(BOOK / f"{name}.ipynb"), Store(ROOT / "_build")
    assert not store.is_due(chapter)
    used = [Path(path) for path in store.latest(chapter).files]
    assert PACKAGE / "exercises" / "prose.py" in used
    assert not {PACKAGE / "tooling", PACKAGE / "report"} & {
        folder for path in used for folder in path.parents
    }


def test_the_students_text_has_the_sites_numbers(name):
    ran = code_cells(NBMAKE / f"{name}.ipynb", prose=True)
    unrun = nbformat.reads(student_copy(BOOK / f"{name}.ipynb").decode(), 4).cells
    with_gaps = {c.id: c.outputs[0].data for c in unrun if c.get("outputs")}
    numbers = [span.text for span in article(name).select("span.output")]
    assert ran
    for cell in ran:
        text = with_gaps[cell.id]["text/markdown"]
        expected = fb.Prose(text, [numbers.pop(0) for _ in range(text.count(GAP))])
        assert cell.outputs[0].data["text/plain"] == repr(expected)
    assert not numbers


def test_stderr_holds_only_the_expected_logs(name):
    for cell in code_cells(NBMAKE / f"{name}.ipynb"):
        logged = "".join(o.text for o in cell.outputs if o.get("name") == "stderr")
        assert not LOG.sub("", logged).strip(), cell.source


def test_no_log_line_stands_twice_running(name):
    for log in article(name).select(".output.stderr"):
        assert not re.search(r"^(.+)\n\1$", log.text, re.MULTILINE)


def test_the_page_has_captions_and_no_litter(name):
    page = article(name)
    assert page.select("img")
    for image in page.select("img"):
        assert len(image["alt"].split()) > 5
        assert image.find_parent("figure").figcaption.text.strip()
    assert "{eval}" not in page.text
    litter = r"np\.(float|int)\d|it/s|Widget|<Axes|<matplotlib|site-packages"
    assert not re.search(litter, " ".join(o.text for o in page.select(".output")))
