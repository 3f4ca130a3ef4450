"""Run the chapters that are due, side by side, and keep each one as it ends."""

import asyncio
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_notebook
from tqdm import tqdm

from factorbook.common.progress import SWITCH, progress_shown
from factorbook.common.resources import free_bytes, thread_count
from factorbook.tooling.course.copies import as_computed
from factorbook.tooling.kernels import connection, declare_missing_compiler
from .store import Chapter, Run, Store
from .watcher import files_read

CHAPTER_BYTES = 2 * 10**9  # a chapter's budget
# Chapters share the cores, so idle threads must sleep. These are set for a lone chapter
# too, because the number of threads can change the last digit of a sum.
SHARING = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1", SWITCH: "0"}


def run_what_is_due(chapters: list[Chapter], store: Store, timeout: int) -> None:
    """One chapter's failure stops no other. `timeout` is each cell's, in seconds."""
    due = longest_first([one for one in chapters if store.is_due(one)], store)
    if not due:
        print("No chapter needs to run.", file=sys.stderr)
        return
    declare_missing_compiler()
    # Build the font cache here: a kernel that did it would say so on stderr.
    import_module("matplotlib.font_manager")
    runner, width, failed = Runner(store, timeout), min(len(due), room()), []
    print(
        f"Running {len(due)} of {len(chapters)} chapters, {width} at a time.",
        file=sys.stderr,
    )
    with (
        tqdm(total=len(due), leave=False, disable=not progress_shown(),
             bar_format="{bar:30} {n}/{total} chapters, {elapsed}") as bar,
        ThreadPoolExecutor(width) as pool,
    ):  # fmt: skip
        try:
            names = {pool.submit(runner.run, one): one.path.stem for one in due}
            for n, ended in enumerate(as_completed(names), 1):
                try:
                    outcome = f"ran in {ended.result():.0f} s"
                except (CellExecutionError, RuntimeError, OSError, KeyError) as error:
                    outcome = f"failed: {error}"
                    failed.append(names[ended])
                bar.write(f"[{n}/{len(due)}] {names[ended]} {outcome}", sys.stderr)
                bar.update()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
            raise
    if failed:
        raise RuntimeError(
            f"{', '.join(sorted(failed))} failed, as printed above. The chapters that "
            "finished are kept."
        )


def room() -> int:
    """Return how many chapters can run at once, on these cores and in this memory."""
    return max(min(thread_count(None), free_bytes() // CHAPTER_BYTES), 1)


def longest_first(chapters: list[Chapter], store: Store) -> list[Chapter]:
    """Go by the last runs. Without one, guess that sampling with PyMC takes longest."""

    def seconds(chapter: Chapter) -> float:
        if run := store.latest(chapter):
            return run.seconds
        return len(chapter.code) / 1000 + 60 * ("pm.sample" in chapter.code)

    return sorted(chapters, key=seconds, reverse=True)


class Runner:
    """Runs each chapter in a new kernel, from any thread."""

    def __init__(self, store: Store, timeout: int) -> None:
        self._store, self._timeout = store, timeout
        self._clients: list[NotebookClient] = []
        self._stopped = Event()

    def run(self, chapter: Chapter) -> float:
        """Keep the chapter's outputs, and return the seconds that it took."""
        key, started = self._store.key(chapter), time.monotonic()
        notebook = new_notebook(metadata=deepcopy(chapter.notebook.metadata))
        notebook.cells = [as_computed(cell) for cell in deepcopy(chapter.cells)]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            client = NotebookClient(
                notebook,
                timeout=self._timeout,
                record_timing=False,
                on_cell_start=self._refuse_once_stopped,
                config=connection(Path(folder)),
            )
            self._clients.append(client)
            variables = os.environ | SHARING | chapter.watched(Path(folder))
            asyncio.run(client.async_execute(cwd=chapter.path.parent, env=variables))
            files = files_read(Path(folder))
        run = Run.of(notebook, key, files, time.monotonic() - started)
        self._store.keep(chapter, run)
        return run.seconds

    def stop(self) -> None:
        """Ctrl-C does not reach a kernel, and a sampler might not heed it."""
        self._stopped.set()
        for client in self._clients:
            # A client that has not started, or has finished, has no process.
            with suppress(AttributeError, psutil.Error):
                if pid := client.km.provisioner.pid:  # type: ignore[union-attr]
                    kernel = psutil.Process(pid)
                    for process in [kernel, *kernel.children(recursive=True)]:
                        process.kill()

    def _refuse_once_stopped(self, **_: object) -> None:
        if self._stopped.is_set():
            raise RuntimeError("The build was stopped.")
