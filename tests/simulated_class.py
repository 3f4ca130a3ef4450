"""Simulated submissions, made from the book's own solutions and slips."""

import re

import nbformat
from nbformat.v4 import new_code_cell

from factorbook.common.locations import BOOK
from factorbook.tooling.course.copies import student_copy
from factorbook.tooling.course.exercises import exercises_in

PRIMER = BOOK / "probability_primer.ipynb"
SLIP_MARK = "**A common slip.**"


def submit(path, source, answer=lambda exercise: "", last_cell="", first_cell=""):
    """Write the students' copy of `source`, with `answer`'s code in each starter."""
    notebook = nbformat.reads(student_copy(source).decode(), 4)
    starters = [c for c in notebook.cells if "starter" in c.metadata.get("tags", [])]
    exercises = [e for e in exercises_in(source) if e.starter]
    for cell, exercise in zip(starters, exercises, strict=True):
        if exercise.check:
            cell.source += "\n\n" + answer(exercise)
    notebook.cells.insert(0, new_code_cell(first_cell))
    notebook.cells.append(new_code_cell(last_cell))
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def solved(exercise):
    return _python_in(exercise.solution.partition(SLIP_MARK)[0])


def slipped(exercise):
    """A plausible wrong answer, which the check must refuse."""
    return _python_in(exercise.solution.partition(SLIP_MARK)[2])


def _python_in(markdown):
    return "\n\n".join(re.findall(r"```python\n(.*?)```", markdown, re.DOTALL))


def submit_three_broken(folder, source):
    submit(folder / "crashes.ipynb", source, solved, "import os\nos._exit(1)")
    submit(folder / "loops.ipynb", source, solved, "while True:\n    pass")
    (folder / "essay.ipynb").write_bytes(b"%PDF-1.7 \xff")
