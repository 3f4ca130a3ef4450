"""Test the predictions in a second process, while the first makes the lists."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from copy import copy
from functools import partial

from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from factorbook.models.resources import free_bytes, thread_count
from factorbook.progress_bars import SWITCH, progress_shown
from factorbook.report.predictions import Comparison, compare_models
from factorbook.report.study import Study

LEAST_ROWS = 10_000  # with fewer, starting a process costs more than it saves
PROCESS_BYTES, ROW_BYTES = 10**9, 2000  # generous, for both processes together


@contextmanager
def comparing(study: Study) -> Iterator[Callable[[], Comparison | None]]:
    """Give a call that waits for the comparison.

    A thread would not do, since Numba compiles one function at a time in a process.
    """
    n_rows = len(study.rows) if study.kind == "ratings" else 0
    has_room = free_bytes() > PROCESS_BYTES + ROW_BYTES * n_rows
    if n_rows < LEAST_ROWS or thread_count(None) == 1 or not has_room:
        comparison = compare_models(study) if n_rows else None
        yield lambda: comparison
        return
    # Two processes' progress bars would draw over each other.
    worker = ProcessPoolExecutor(1, env={SWITCH: "0"})
    try:
        yield partial(_wait_for, worker.submit(compare_models, copy(study)))
    finally:
        worker.shutdown(kill_workers=True)


def _wait_for(comparison: Future[Comparison | None]) -> Comparison | None:
    with tqdm(
        bar_format="testing the predictions: {elapsed}",
        delay=1, leave=False, disable=not progress_shown(),
    ) as clock:  # fmt: skip
        while wait([comparison], timeout=1).not_done:
            clock.update()
    return comparison.result()
