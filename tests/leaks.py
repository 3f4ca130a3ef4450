"""Telling whether a solution has got into something for students."""

import re

from browsing import SITE
from bs4 import BeautifulSoup

from factorbook.common.locations import BOOK
from factorbook.tooling.course.exercises import is_for_students, read_notebook, tags_of


def letters(text):
    return re.sub(r"[^a-z]", "", text.lower().replace("\\n", ""))


def solutions_and_the_rest():
    cells = [c for path in BOOK.rglob("*.ipynb") for c in read_notebook(path).cells]
    solutions = [c.source for c in cells if "solution" in tags_of(c)]
    rest = [c.source for c in cells if is_for_students(c)]
    rest += [path.read_text("utf-8") for path in BOOK.glob("*.md")]
    reference = (SITE / "book" / "reference.html").read_text("utf-8")
    return solutions, " ".join([*rest, BeautifulSoup(reference, "html.parser").text])


def marks_of_solutions():
    """Each solution's longest stretch of plain words is the same in every format."""
    solutions, rest = solutions_and_the_rest()
    marks = [letters(max(re.findall(r"[A-Za-z ,.]+", s), key=len)) for s in solutions]
    rest = letters(rest)
    marks = [mark for mark in marks if mark not in rest]
    assert len(marks) > 0.95 * len(solutions)
    return marks
