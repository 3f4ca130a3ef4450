"""The book's notebooks, and the exercises in them."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from factorbook.common.locations import BOOK, ROOT
from factorbook.tooling import manifest
from .exercise import Exercise

GUIDE = BOOK / "teaching.md"
SETUP, SLIDES = "exercise-setup", "slides"
DOCUMENTED = re.compile(r"<!-- document: (.+?) -->", re.DOTALL)
EVAL = re.compile(r"\{eval\}`(.+?)`")
LINK = re.compile(r"\[([^][]+)\]\((\w+)\.(?:ipynb|md)(?:#([\w-]+))?\)")
DAMAGE = (ValueError, TypeError, AttributeError, KeyError, RecursionError)
PARTS = ("starter", "check", "hint", "solution")


@cache
def book_pages() -> dict[str, Path]:
    """Return the pages in `book/` by name, in the order of the contents."""
    return {path.stem: path for path in manifest.pages(ROOT) if path.parent == BOOK}


def chapters() -> dict[int, Path]:
    """Return the chapters by number."""
    paths = sorted(book_pages().values())
    return {int(p.name[:2]): p for p in paths if p.match("[0-9][0-9]_*.ipynb")}


def private_notebooks(folder: Path | None) -> list[Path]:
    """Return an instructor's notebooks, once their format has been checked."""
    if folder is None:
        return []
    paths = sorted(folder.glob("*.ipynb"))
    if not paths:
        raise ValueError(f"There are no notebooks in {folder}.")
    for path in paths:
        if path.stem in book_pages():
            raise ValueError(f"{path} has the name of a page of the book. Rename it.")
        try:
            _check_format([e for e in exercises_in(path) if e.check])
        except (ValueError, SyntaxError) as error:
            raise ValueError(f"{path}: {error}") from None
    return paths


def _check_format(checked: list[Exercise]) -> None:
    if not checked:
        raise ValueError("no exercise has cells tagged starter and check.")
    names = [exercise.name for exercise in checked]
    for exercise in checked:
        code, _ = exercise.check_parts
        compile(f"{exercise.setup}\n{code}", exercise.name, "exec")
        if not exercise.answer_names:
            raise ValueError(f"{exercise.name} has no starter that names the answer.")
        if names.count(exercise.name) > 1:
            raise ValueError(f"two exercises are called {exercise.name}.")


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook, or say that it is not one."""
    try:
        text = path.read_text("utf-8-sig")
        notebook = nbformat.reads(text, 4, capture_validation_error={})
        if not all(isinstance(c.source, str) and c.cell_type for c in notebook.cells):
            raise TypeError
    except (*DAMAGE, nbformat.ValidationError):
        raise ValueError("it is not a Jupyter notebook.") from None
    return notebook


def tags_of(cell: Mapping[str, Any]) -> list[str]:
    return cell.get("metadata", {}).get("tags", [])


def is_for_students(cell: Mapping[str, Any]) -> bool:
    return not {"solution", SLIDES} & set(tags_of(cell))


def exercises_in(path: Path) -> list[Exercise]:
    """An exercise runs from a cell tagged "exercise" to the next one, or a question."""
    setup, found = "", []
    current: dict[str, str] = {}
    for cell in read_notebook(path).cells:
        tags = tags_of(cell)
        if SETUP in tags:
            setup = f"{setup}\n\n{cell.source}".strip()
        elif "question" in tags:
            current = {}
        elif "exercise" in tags:
            heading = cell.source.strip().partition("\n")[0].lstrip("# ")
            current = {"name": re.split(r"[(:]", heading)[0].strip()}
            found.append(current)
        for part in set(PARTS) & set(tags):
            current[part] = f"{current.get(part, '')}\n\n{cell.source}".strip()
    return [Exercise(setup=setup, **parts) for parts in found]
