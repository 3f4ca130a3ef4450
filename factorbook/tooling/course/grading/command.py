"""Mark a folder of notebooks, several at a time."""

import re
import signal
import threading
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib

from factorbook.common.files import check_destination
from factorbook.common.progress import progress
from factorbook.tooling.course.exercises import book_pages, private_notebooks
from .marking import Assignment, Grader
from .sheet import write_sheet

HIDDEN = re.compile(r"(^|/)(\.|__MACOSX)")


def grade(options: Namespace) -> int:
    """Write one row for each file in the folder."""
    if not options.timeout > 0:
        raise ValueError(f"--timeout must be above 0, got {options.timeout:g}.")
    if options.out.suffix.lower() != ".csv":
        raise ValueError(f"--out must end in .csv, got {options.out}.")
    check_destination(options.out)
    if options.out.exists():
        raise FileExistsError(
            f"{options.out} exists, and may hold marks. Name a new file."
        )
    files = _submissions(options.submissions)
    sources = [path for path in book_pages().values() if path.suffix == ".ipynb"]
    sources += private_notebooks(options.private)
    assignments = {path.stem: Assignment.of(path) for path in sources}
    stopped = threading.Event()
    grader = Grader(options.submissions, assignments, options.timeout, stopped)

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        try:
            jobs = [pool.submit(grader.mark, path) for path in files]
            rows = [job.result() for job in progress(jobs, "submissions")]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
            signal.signal(signal.SIGTERM, usual)

    written = write_sheet(rows, options.out)
    if written != options.out:
        print(f"{options.out} appeared during the run, and was left as it is.")
    n_problems = sum(bool(row.problem) for row in rows)
    print(f"Wrote {written}. Submissions: {len(rows)}. With a problem: {n_problems}.")
    return 0


def _submissions(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}.")
    names = {path: path.relative_to(folder).as_posix() for path in folder.rglob("*")}
    files = sorted(p for p in names if p.is_file() and not HIDDEN.search(names[p]))
    if not files:
        raise ValueError(f"There are no files in {folder}.")
    return files
