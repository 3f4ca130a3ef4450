"""The exercises in a notebook, and the students' copy of it."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from factorbook.locations import BOOK

PRIMER = BOOK / "probability_primer.ipynb"
SETUP, SLIDES = "exercise-setup", "slides"
EVAL = re.compile(r"\{eval\}`(.+?)`")
PARTS = ("starter", "check", "hint", "solution")
SLIP_MARK = "**A common slip.**"


@dataclass(frozen=True)
class Exercise:
    """The sources of an exercise's cells. Those that it lacks are empty."""

    name: str
    setup: str
    starter: str = ""
    check: str = ""
    hint: str = ""
    solution: str = ""

    @property
    def solution_code(self) -> str:
        return _python_in(self.solution.partition(SLIP_MARK)[0])

    @property
    def slip_code(self) -> str:
        """A plausible wrong answer, which the check must refuse."""
        return _python_in(self.solution.partition(SLIP_MARK)[2])

    @property
    def answer_names(self) -> list[str]:
        """What the starter defines, and so what is taken from a student's notebook."""
        return [
            node.name
            for node in ast.parse(self.starter).body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
        ]

    @property
    def check_parts(self) -> tuple[str, str]:
        """The check's code without its last line, and the name that line passes on."""
        found = re.fullmatch(r"(.*)\nfb\.check\((\w+)\)\s*", self.check, re.DOTALL)
        if found is None:
            raise ValueError(
                f"{self.name}: its check must end with fb.check(its_name)."
            )
        return found[1], found[2]


def chapters() -> dict[int, Path]:
    """Return the chapters by number."""
    return {
        int(path.name[:2]): path for path in sorted(BOOK.glob("[0-9][0-9]_*.ipynb"))
    }


def private_notebooks(folder: Path | None) -> list[Path]:
    """Return an instructor's notebooks, once their format has been checked."""
    if folder is None:
        return []
    paths = sorted(folder.glob("*.ipynb"))
    if not paths:
        raise ValueError(f"There are no notebooks in {folder}.")
    for path in paths:
        if (BOOK / path.name).exists():
            raise ValueError(f"{path} has the name of a chapter. Rename it.")
        try:
            if not [
                e.check_parts for e in exercises_in(path) if e.check and e.answer_names
            ]:
                raise ValueError("no exercise has cells tagged starter and check.")
        except (ValueError, SyntaxError) as error:
            raise ValueError(f"{path}: {error}") from None
    return paths


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook, or say that it is not one."""
    try:
        notebook = nbformat.reads(
            path.read_text("utf-8-sig"), 4, capture_validation_error={}
        )
        if not all(
            isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells
        ):
            raise TypeError
    except (
        ValueError,
        TypeError,
        AttributeError,
        KeyError,
        RecursionError,
        nbformat.ValidationError,
    ):
        raise ValueError("it is not a Jupyter notebook.") from None
    return notebook


def tags_of(cell: Mapping[str, Any]) -> list[str]:
    return cell.get("metadata", {}).get("tags", [])


def exercises_in(path: Path) -> list[Exercise]:
    """An exercise runs from a cell tagged "exercise" to the next one, or a question."""
    setup, found = "", []
    current: dict[str, str] = {}
    for cell in read_notebook(path).cells:
        tags = tags_of(cell)
        if SETUP in tags:
            setup = cell.source
        elif "question" in tags:
            current = {}
        elif "exercise" in tags:
            heading = cell.source.strip().partition("\n")[0].lstrip("# ")
            current = {"name": re.split(r"[(:]", heading)[0].strip()}
            found.append(current)
        for part in set(PARTS) & set(tags):
            current[part] = f"{current.get(part, '')}\n\n{cell.source}".strip()
    return [Exercise(setup=setup, **parts) for parts in found]


def student_copy(path: Path) -> bytes:
    """Return the notebook with no solutions or outputs, and marked for the grader."""
    notebook = read_notebook(path)
    notebook.cells = [
        cell for cell in notebook.cells if "solution" not in tags_of(cell)
    ]
    for cell in notebook.cells:
        for key in ("steps", "user_expressions"):
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    kept = {
        key: notebook.metadata[key]
        for key in ("kernelspec", "language_info")
        if key in notebook.metadata
    }
    notebook.metadata = nbformat.from_dict(kept | {"assignment": path.stem})
    return (nbformat.writes(notebook) + "\n").encode()


def _python_in(markdown: str) -> str:
    return "\n\n".join(re.findall(r"```python\n(.*?)```", markdown, re.DOTALL))
