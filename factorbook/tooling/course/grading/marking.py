"""The marks of one submission: which of its cells to run, and what a failure costs."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from nbformat import NotebookNode

from factorbook.exercises.self_check import UNSOLVED
from factorbook.tooling.course.exercise import Exercise
from factorbook.tooling.course.exercises import (
    SETUP,
    exercises_in,
    read_notebook,
    tags_of,
)
from .sheet import Row
from .supervising import run_worker
from .worker import UNDEFINED, Job, Step

MAX_BYTES = 50 * 10**6
MOST_RESTARTS = 8
LONGEST_MESSAGE = 300
# Seconds for what a student cannot hurry: starting Python, and the chapter's cells.
PATIENCE = 900


@dataclass(frozen=True)
class Assignment:
    """A notebook's checked exercises, and the sources of the cells handed out."""

    exercises: list[Exercise]
    given: set[str]

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(
            [exercise for exercise in exercises_in(path) if exercise.check],
            {cell.source for cell in read_notebook(path).cells},
        )


@dataclass
class Findings:
    """What the runs of a submission have shown. A right answer's complaint is None."""

    complaints: dict[str, str | None] = field(default_factory=dict)
    # The cells and checks that hung or crashed, and are left out of later runs.
    fatal: dict[str, str] = field(default_factory=dict)
    # The errors of the last run, each with the exercise whose check came next.
    errors: list[tuple[str, str]] = field(default_factory=list)

    def is_settled(self, name: str) -> bool:
        return name in self.fatal or self.complaints.get(name, "") is None


@dataclass(frozen=True)
class Grader:
    root: Path
    assignments: dict[str, Assignment]
    timeout: float
    stopped: threading.Event

    @property
    def patience(self) -> float:
        return max(PATIENCE, self.timeout)

    def mark(self, path: Path) -> Row:
        row = Row(path.relative_to(self.root).as_posix())
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES / 1e6:g} MB.")
            notebook = read_notebook(path)
            row.assignment = self._name_of(notebook, path)
            assignment = self.assignments[row.assignment]
            row.marks = dict.fromkeys(e.name for e in assignment.exercises)
            found = Findings()
            try:
                self._examine(notebook, assignment, found)
            except RuntimeError as error:
                row.problem = f"Not graded in full: {error}"
                found.complaints = {
                    n: c for n, c in found.complaints.items() if found.is_settled(n)
                }
        except (OSError, ValueError, TypeError, AttributeError) as error:
            row.problem = f"Not graded: {error}"
            return row
        return _filled_in(row, found)

    def _name_of(self, notebook: NotebookNode, path: Path) -> str:
        marked = notebook.get("metadata", {}).get("assignment")
        names = [marked] if marked else [n for n in self.assignments if n in path.stem]
        if len(names) != 1:
            raise ValueError("it is not a copy of one of the course's notebooks.")
        if names[0] not in self.assignments:
            raise ValueError(
                f"there are no checks for {names[0]!r}. Is --private missing?"
            )
        return str(names[0])

    def _examine(
        self, notebook: NotebookNode, assignment: Assignment, found: Findings
    ) -> None:
        """Run the exercises alone, which is quick. If an attempt fails, Run All."""
        start = _start_of_exercises(notebook)
        above, below = list[Step](), list[Step]()
        for n, cell in enumerate(notebook.cells):
            if cell.cell_type == "code":
                is_theirs = n >= start and cell.source not in assignment.given
                limit = self.timeout if is_theirs else self.patience
                step = Step(f"Cell {n + 1}", cell.source, limit)
                (above if n < start else below).append(step)

        self._run(below, assignment.exercises, found)
        doubts = {c for n, c in found.complaints.items() if not found.is_settled(n)}
        if above and doubts and (found.errors or doubts != {UNSOLVED}):
            self._run(above + below, assignment.exercises, found)

    def _run(
        self, cells: list[Step], exercises: list[Exercise], found: Findings
    ) -> None:
        """After a hang or a crash, start again without the step that caused it."""
        while left := [e for e in exercises if not found.is_settled(e.name)]:
            if len(found.fatal) > MOST_RESTARTS:
                raise RuntimeError(f"it hung or crashed {len(found.fatal)} times.")
            steps = [cell for cell in cells if cell.name not in found.fatal]
            job = Job(steps, left, self.timeout, self.patience)
            run = run_worker(job, self.stopped)
            found.complaints |= run.complaints
            found.errors = run.errors
            if run.fatal is None:
                return
            step, fate = run.fatal
            found.fatal[step] = fate
            if step in [exercise.name for exercise in left]:
                found.complaints[step] = f"It {fate}"


def _start_of_exercises(notebook: NotebookNode) -> int:
    starts = (
        n
        for n, cell in enumerate(notebook.cells)
        if SETUP in tags_of(cell) or cell.source.startswith("## Exercises")
    )
    return next(starts, 0)


def _filled_in(row: Row, found: Findings) -> Row:
    remarks = []
    for name in row.marks:
        if name in found.complaints:
            complaint = found.complaints[name]
            row.marks[name] = int(complaint is None)
            errors = [error for before, error in found.errors if before == name]
            if complaint is not None:
                # A broken cell leaves the starter in place, or nothing at all.
                is_lost = errors and complaint in (UNSOLVED, UNDEFINED)
                said = errors[-1] if is_lost else complaint
                remarks.append(f"{name}: {_short(said)}")
    problems = [row.problem, *(f"{step} {fate}" for step, fate in found.fatal.items())]
    if remarks:
        problems += [_short(error) for _, error in found.errors[:1]]
    row.problem, row.feedback = " ".join(filter(None, problems)), " ".join(remarks)
    return row


def _short(message: str) -> str:
    return " ".join(message.split())[:LONGEST_MESSAGE]
