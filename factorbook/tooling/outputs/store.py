"""What a chapter's outputs depend on, and its latest finished run as a file of JSON."""

import hashlib
import json
import os
import platform
import re
import site
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Self

from nbformat import NotebookNode

from factorbook.common.files import replacing
from factorbook.common.locations import BOOK, DATA, PACKAGE, ROOT
from factorbook.exercises.prose import VALUES
from factorbook.tooling.course.copies import is_computed_text
from factorbook.tooling.course.exercises import EVAL, SLIDES, read_notebook, tags_of
from .watcher import checksum, start_watching

TAGS_FOR_THE_KERNEL = {"raises-exception", "skip-execution"}
KEPT_METADATA = ("language_info", "widgets")


def libraries() -> list[str]:
    """Name Python and everything that is installed, with their versions."""
    # Not sys.path: an import, such as setuptools, adds folders that a kernel lacks.
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [*given, site.getusersitepackages(), *site.getsitepackages()]
    found = {f"{one.name} {one.version}" for one in distributions(path=folders)}
    return [platform.python_version(), *sorted(found)]


@dataclass(frozen=True)
class Chapter:
    """A notebook of the book, as it was when it was read."""

    path: Path
    notebook: NotebookNode

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, read_notebook(path))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @cached_property
    def cells(self) -> list[NotebookNode]:
        """The lecture only borrows what the others compute."""
        return [cell for cell in self.notebook.cells if SLIDES not in tags_of(cell)]

    @cached_property
    def steps(self) -> list[tuple[str, str]]:
        """The kind and the code of each cell and `{eval}`, in order, with no words."""
        return [step for cell in self.cells for step in _steps_in(cell)]

    @cached_property
    def code(self) -> str:
        return "\n".join(code for _, code in self.steps)

    def key(self, installed: list[str]) -> str:
        """Hash whatever is known to matter before the chapter has run."""
        # A shell command or a compiled library opens a file unseen by the watcher.
        files = [path for top in (DATA, BOOK) for path in sorted(top.rglob("*.*"))]
        named = {str(p): checksum(p) for p in files if p.name in self.code}
        words = set(re.findall(r"[A-Z_][A-Z0-9_]+(?=[\"'])", self.code))
        variables = {name: os.environ.get(name) for name in sorted(words)}
        kernel = self.notebook.metadata.get("kernelspec", {}).get("name")
        parts = [str(self.path), kernel, self.steps, named, variables, installed]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def watched(self, folder: Path) -> dict[str, str]:
        """Return the variables with which a kernel logs this chapter's inputs."""
        return start_watching(folder, [ROOT, PACKAGE], self.code)


def _steps_in(cell: NotebookNode) -> Iterator[tuple[str, str]]:
    if cell.cell_type == "code":
        tags = sorted(TAGS_FOR_THE_KERNEL.intersection(tags_of(cell)))
        yield " ".join(["cell", *tags]), cell.source
    elif cell.cell_type == "markdown":
        yield from (("eval", code) for code in EVAL.findall(cell.source))


@dataclass(frozen=True)
class Run:
    """What a chapter gave, and what it was made from.

    Attributes
    ----------
    key : the chapter's, when the run began
    files : the checksum of each file that it read, by path
    outputs : a list for each code cell
    numbers : the text of each `{eval}`
    metadata : what the kernel added to the notebook's
    """

    key: str
    files: dict[str, str]
    seconds: float
    outputs: list[list[dict[str, Any]]]
    numbers: list[str]
    metadata: dict[str, Any]

    @classmethod
    def of(
        cls, ran: NotebookNode, key: str, files: dict[str, str], seconds: float
    ) -> Self:
        """Read an executed notebook, whose computed text is as in a student's copy."""
        outputs, numbers = [], []
        for cell in ran.cells:
            if cell.cell_type != "code":
                continue
            _refuse_warnings(cell)
            if is_computed_text(cell):
                numbers += cell.outputs[-1].metadata[VALUES]
            else:
                outputs.append(cell.outputs)
        metadata = {k: v for k, v in ran.metadata.items() if k in KEPT_METADATA}
        return cls(key, files, seconds, outputs, numbers, metadata)


def _refuse_warnings(cell: NotebookNode) -> None:
    """If it were kept, a passing warning would fail every later build."""
    logged = "".join(o.text for o in cell.outputs if o.get("name") == "stderr")
    if logged and "logs" not in tags_of(cell):
        raise RuntimeError(
            f'stderr was found in a cell that is not tagged "logs":\n\n{cell.source}'
            f"\n\n{logged}"
        )


class Store:
    """It is in the one folder of a build that `jupyter-book clean` spares."""

    def __init__(self, build: Path) -> None:
        self.folder, self._installed = build / ".jupyter_cache" / "outputs", libraries()

    def key(self, chapter: Chapter) -> str:
        return chapter.key(self._installed)

    def file(self, chapter: Chapter) -> Path:
        return self.folder / chapter.path.relative_to(ROOT).with_suffix(".json")

    def latest(self, chapter: Chapter) -> Run | None:
        """Return the last run, however old. A damaged file counts as none."""
        try:
            return Run(**json.loads(self.file(chapter).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def is_due(self, chapter: Chapter) -> bool:
        """Say whether anything that could change its outputs has changed."""
        run = self.latest(chapter)
        return (
            run is None
            or run.key != self.key(chapter)
            or any(checksum(Path(path)) != old for path, old in run.files.items())
        )

    def keep(self, chapter: Chapter, run: Run) -> None:
        (path := self.file(chapter)).parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps(vars(run)).encode())
