"""A plugin for `make nbmake`, whose run of each chapter is also the site's.

It needs `--overwrite`, and the students' copies, whose cells are the book's.
"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_notebook

from factorbook.common.locations import BOOK, ROOT
from factorbook.tooling.course.copies import student_copy
from factorbook.tooling.course.exercises import is_for_students, read_notebook
from factorbook.tooling.kernels import connection
from factorbook.tooling.outputs.running import SHARING, longest_first
from factorbook.tooling.outputs.store import Chapter, Run, Store
from factorbook.tooling.outputs.watcher import files_read

STORE = Store(ROOT / "_build")
CHAPTER = pytest.StashKey[Chapter]()


def pytest_collection_modifyitems(items):
    for item in items:
        item.stash[CHAPTER] = Chapter.read(BOOK / item.path.name)
    # With no runs to go by, every worker finds the same order.
    order = longest_first([item.stash[CHAPTER] for item in items], Store(ROOT / "none"))
    items.sort(key=lambda item: order.index(item.stash[CHAPTER]))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    chapter, started = item.stash[CHAPTER], time.monotonic()
    key, is_whole = STORE.key(chapter), computes_the_same(chapter, item.path)
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name, value in (SHARING | chapter.watched(Path(folder))).items():
            patch.setenv(name, value)
        client = partial(NotebookClient, config=connection(Path(folder)))
        patch.setattr("nbmake.nb_run.NotebookClient", client)
        yield
        files = files_read(Path(folder))
    ran = read_notebook(item.path)
    ran.cells = [cell for cell in ran.cells if cell.id != "colab"]
    run = Run.of(ran, key, files, time.monotonic() - started)
    if is_whole:
        STORE.keep(chapter, run)


def computes_the_same(chapter, copy):
    """Not if a solution computes something, or the book was edited after copying."""
    shown = new_notebook(cells=list(filter(is_for_students, chapter.cells)))
    is_current = copy.read_bytes() == student_copy(chapter.path)
    return is_current and Chapter(chapter.path, shown).steps == chapter.steps
