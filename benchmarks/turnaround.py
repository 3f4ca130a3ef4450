"""How long a start, a report, a build and the tests take, against an earlier commit.

    python benchmarks/turnaround.py [COMMIT] [--parts start report build test]

Both commits are cloned and installed afresh, so commit first. Each job starts with
nothing compiled and no outputs kept.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil
from harness import publish
from own_files import ten_copies

import factorbook as fb
from factorbook.common.locations import ROOT

PYTHON, COMMAND = ".venv/bin/python", ".venv/bin/factorbook"
REPORT = [COMMAND, "report", "--out", "../page.html"]
JOBS = {
    "start": {
        "`import pandas`": [PYTHON, "-c", "import pandas"],
        "`factorbook --help`": [COMMAND, "--help"],
        "`import factorbook`, with `fb.check`": [
            PYTHON, "-c", "import factorbook as fb; fb.check(lambda rng: None)"
        ],
    },
    "report": {
        "`report`, 100,004 rows": [*REPORT, "../shipped.csv"],
        "`report`, 1,000,040 rows": [*REPORT, "../million.csv"],
    },
    "build": {"`make book`": ["make", "book"]},
    "test": {"`make test`": ["make", "test"]},
}  # fmt: skip


def installed(commit: str, folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    for line in (["git", "checkout", "--quiet", commit], ["make", ".venv/installed"]):
        subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    failed: bool

    def __str__(self) -> str:
        return f"{self.seconds:,.0f}" + (", failed" if self.failed else "")


def cold(line: list[str], checkout: Path) -> Run:
    for name in ("_build", ".nbmake", ".mypy_cache"):
        shutil.rmtree(checkout / name, ignore_errors=True)
    with tempfile.TemporaryDirectory() as cache:
        flags = {"NUMBA_CACHE_DIR": cache, "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        started, peak = time.perf_counter(), 0
        job = psutil.Popen(line, cwd=checkout, env=os.environ | flags)
        while True:
            with suppress(psutil.TimeoutExpired):
                failed = job.wait(0.2) != 0
                return Run(time.perf_counter() - started, peak / 1e6, failed)
            with suppress(psutil.Error):  # a process can end while it is being read
                family = [job, *job.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))


def quickest(line: list[str], checkout: Path) -> float:
    """A start is too short for one run, or for watching its memory."""
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run(line, cwd=checkout, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return min(times)


def compare(part: str, earlier: Path, now: Path) -> pd.DataFrame:
    rows = {}
    for name, line in JOBS[part].items():
        if part == "start":
            before, after = (quickest(line, one) for one in (earlier, now))
            rows[name] = [f"{before:.2f}", f"{after:.2f}", f"{after / before:.2f}"]
        else:
            old, new = (cold(line, one) for one in (earlier, now))
            ratio = f"{new.seconds / old.seconds:.2f}"
            rows[name] = [str(old), str(new), ratio, f"{new.peak_mb:,.0f}"]
    table = pd.DataFrame(rows).T
    columns = [f"{earlier.name}, s", "now, s", "ratio", "now, peak MB"]
    return table.set_axis(columns[: table.shape[1]], axis="columns")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commit", nargs="?", default="ad84e8c")
    parser.add_argument("--parts", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, ratings = Path(name), fb.load_movielens()
        ratings.to_csv(folder / "shipped.csv", index=False)
        ten_copies(ratings).to_csv(folder / "million.csv", index=False)
        earlier = installed(options.commit, folder / options.commit)
        now = installed("HEAD", folder / "now")
        for part in options.parts:
            publish(f"turnaround {part}", compare(part, earlier, now))
