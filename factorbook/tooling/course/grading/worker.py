"""The process that runs a student's cells, with our checks in the place of theirs."""

import builtins
import json
import os
import pickle
import shutil
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import psutil
from IPython.core.interactiveshell import InteractiveShell

import factorbook as fb
from factorbook.exercises.self_check import Test, verdict
from factorbook.tooling.course.exercise import Exercise

OURS = "the grader's own step"
UNDEFINED = "No cell defines the answer."


@dataclass(frozen=True)
class Step:
    name: str
    source: str
    seconds: float


@dataclass(frozen=True)
class Job:
    """A check has `timeout` seconds, and a step of our own has `patience`."""

    cells: list[Step]
    exercises: list[Exercise]
    timeout: float
    patience: float


class Shell(InteractiveShell):
    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib` asks for this, and there is no window to keep alive."""


class Marker:
    """Reports, a line of JSON each, what it begins and what it finds."""

    def __init__(self, job: Job, reports: TextIO) -> None:
        self.job, self.reports, self.shell = job, reports, Shell.instance()
        self.waiting = list(job.exercises)
        self.tried: set[str] = set()
        self.errors: list[str] = []

    def run(self) -> None:
        fb.check = self._check_called
        for cell in self.job.cells:
            self.cell = cell
            self._report("begin", cell.name, cell.seconds)
            result = self.shell.run_cell(cell.source, store_history=True)
            error = result.error_before_exec or result.error_in_exec
            if error and not isinstance(error, NotImplementedError):
                kind = type(error).__name__
                self.errors.append(f"{cell.name} stopped with {kind}: {error}")
        # An answer may stand below its check, or the check may have been deleted.
        for exercise in list(self.waiting):
            self._try(exercise)
        self._report("end")

    def _check_called(self, test: Test) -> None:
        """Mark an answer where the student saw it checked. Later cells may undo it."""
        for exercise in list(self.waiting):
            if exercise.check_parts[1] == getattr(test, "__name__", None):
                self._try(exercise)
                self._report("begin", self.cell.name, self.cell.seconds)
        self._pass_errors_to("")

    def _try(self, exercise: Exercise) -> None:
        self._pass_errors_to(exercise.name)
        self._report("begin", OURS, self.job.patience)
        theirs, (code, name) = self.shell.user_ns, exercise.check_parts
        # Our definitions cover theirs, apart from the answer itself.
        ours = {key: one for key, one in theirs.items() if not hasattr(builtins, key)}
        ours["__name__"] = "__main__"
        complaint: str | None = UNDEFINED
        if set(exercise.answer_names) & set(theirs):
            try:
                exec(f"{exercise.setup}\n{exercise.starter}\n{code}", ours)
            except Exception as error:
                self._report("broken", f"setting up {exercise.name} gave {error!r}.")
                return
            ours |= {key: theirs[key] for key in exercise.answer_names if key in theirs}
            self._report("begin", exercise.name, self.job.timeout)
            complaint = verdict(ours[name])
        if complaint is None:
            self.waiting.remove(exercise)
        if complaint is None or exercise.name not in self.tried:
            self._report("verdict", exercise.name, complaint)
        self.tried.add(exercise.name)

    def _pass_errors_to(self, name: str) -> None:
        for error in self.errors:
            self._report("error", name, error)
        self.errors.clear()

    def _report(self, *words: object) -> None:
        self.reports.write(json.dumps(words) + "\n")
        self.reports.flush()


def main() -> None:
    reports, grader = Path(sys.argv[1]), psutil.Process(int(sys.argv[2]))
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(
        target=_end_with, args=(grader, reports.parent), daemon=True
    ).start()
    with reports.open("a") as file:
        Marker(job, file).run()
    # Stay, so that the grader can still find whatever the cells have started.
    threading.Event().wait()


def _end_with(grader: psutil.Process, scratch: Path) -> None:
    """A grader that is killed outright cannot clear up."""
    grader.wait()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
