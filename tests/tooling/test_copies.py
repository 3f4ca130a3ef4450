"""The students' notebooks, as any editor shows them."""

import ast
import json
import re
import subprocess
import sys
from types import ModuleType

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from nbformat.v4 import new_markdown_cell, new_notebook

import factorbook as fb
from factorbook.common.locations import BOOK
from factorbook.exercises.prose import GAP
from factorbook.tooling.course import wheel as colab
from factorbook.tooling.course.copies import student_copy, students_notebooks
from factorbook.tooling.course.exercises import EVAL, is_for_students, read_notebook


@pytest.fixture(scope="module")
def copies():
    return {name: nbformat.reads(b.decode(), 4) for name, b in students_notebooks()}


def text_of(notebook):
    """What a reader sees before anything has run."""
    return [
        cell.outputs[0].data["text/markdown"] if cell.get("outputs") else cell.source
        for cell in notebook.cells
    ]


def words(text):
    return re.findall(r"\w+", re.sub(r"\]\([^)]+\)|<summary>.*", "", text))


def test_a_copy_has_all_the_text_and_no_expression_in_it(copies):
    for path in BOOK.glob("*.ipynb"):
        source = [c.source for c in read_notebook(path).cells if is_for_students(c)]
        shown = "\n".join(text_of(copies[path.name]))
        assert "{eval}" not in shown and shown.count(GAP) == len(
            EVAL.findall("".join(source))
        )
        assert words(shown) == words(EVAL.sub(GAP, "\n".join(source)))


def test_every_link_leads_to_a_cell_that_holds_its_target(copies):
    assert "glossary.ipynb" in copies and "teaching.ipynb" not in copies
    text = "\n".join(t for notebook in copies.values() for t in text_of(notebook))
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)(?:#cell-id=([^)]+))?\)", text)
    links = [(name, cell) for name, cell in links if "." in name]
    for name, cell_id in links:
        assert not cell_id or cell_id in [c.id for c in copies[name].cells]
    pages = [p for p in BOOK.glob("*.*") if p.stem != "teaching"]
    sources = [
        c.source for p in pages if p.suffix == ".ipynb"
        for c in read_notebook(p).cells if is_for_students(c)
    ] + [p.read_text("utf-8") for p in pages if p.suffix == ".md"]  # fmt: skip
    anchored = re.findall(r"\]\((?!teaching)\w+\.(?:ipynb|md)#", "".join(sources))
    assert sum(bool(cell) for _, cell in links) == len(anchored) > 300
    (cell_id,) = re.findall(r"\*\*ADVI\.\*\*.*cell-id=(.+)\)", text)
    (cell,) = [c for c in copies["10_checking.ipynb"].cells if c.id == cell_id]
    assert cell.source.startswith("### Cheaper than MCMC")


def test_the_copies_are_valid_and_the_same_each_time(copies):
    for notebook in copies.values():
        nbformat.validate(notebook)
    assert student_copy(BOOK / "glossary.md") == student_copy(BOOK / "glossary.md")


@pytest.mark.parametrize(
    "text", ['It is {eval}`1`, "or so"', 'A """ and {eval}`1` \\x']
)
def test_any_text_survives_in_a_computed_cell(text, tmp_path):
    nbformat.write(new_notebook(cells=[new_markdown_cell(text)]), tmp_path / "a.ipynb")
    (cell,) = json.loads(student_copy(tmp_path / "a.ipynb"))["cells"]
    *imports, last = ast.parse("".join(cell["source"])).body
    exec(ast.unparse(imports), notebook := {})
    assert repr(eval(ast.unparse(last), notebook)) == EVAL.sub("1", text)


@given(st.text("ab *_`$<>&[]()!#|\\~…", min_size=1).filter(str.strip))
def test_a_value_stays_text(value):
    html = MarkdownIt().render(fb.Prose(f"It is {GAP}.", [value])._repr_markdown_())
    page = BeautifulSoup(html, "html.parser")
    assert page.text.strip() == f"It is {' '.join(value.split())}."
    assert {tag.name for tag in page.find_all()} <= {"p", "span"}


def test_values_must_fit_the_gaps():
    with pytest.raises(ValueError, match="has 1 of"):
        fb.Prose(GAP, [1, 2])


@pytest.fixture
def set_address(tmp_path, monkeypatch):
    monkeypatch.setattr(colab, "ROOT", tmp_path)
    return lambda url: (tmp_path / "_config.yml").write_text(
        f"html: {{baseurl: '{url}'}}"
    )


def test_with_an_address_the_first_cell_installs_on_colab_alone(
    set_address, monkeypatch
):
    """Colab and pip are both stood in for."""
    set_address("https://example.org/book/")
    first = nbformat.reads(student_copy(BOOK / "01_ratings.ipynb").decode(), 4).cells[0]
    code, calls = compile(ast.parse(first.source), "cell", "exec"), []
    monkeypatch.setattr(subprocess, "run", lambda line, check: calls.append(line))
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("google.colab"))
    exec(code, {})  # installed already
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="Restart"):
        exec(code, {})
    monkeypatch.delitem(sys.modules, "google.colab")
    exec(code, {})
    wheel = "https://example.org/book/get/factorbook-0.1.0-py3-none-any.whl"
    assert [line[-2:] for line in calls] == [["install", wheel]]


@pytest.mark.parametrize("url", ["example.org", 'https://example.org/"; import os'])
def test_an_address_must_be_one(set_address, url):
    set_address(url)
    with pytest.raises(ValueError, match="baseurl"):
        student_copy(BOOK / "01_ratings.ipynb")
