"""One run of a worker, in a scratch folder, with a clock on each of its steps."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import psutil

from factorbook.common.progress import SWITCH
from .worker import OURS, Job

PROGRAM = f"from {Job.__module__} import main; main()"


@dataclass
class Run:
    """`fatal` is the step that ended the run early, with what became of it."""

    complaints: dict[str, str | None] = field(default_factory=dict)
    errors: list[tuple[str, str]] = field(default_factory=list)
    fatal: tuple[str, str] | None = None


def run_worker(job: Job, stopped: threading.Event) -> Run:
    """Return what the worker reports. All that it started is ended afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        reports, work = Path(scratch, "reports"), Path(scratch, "work")
        reports.touch()
        work.mkdir()
        settings = {SWITCH: "0", "MPLBACKEND": "Agg"}
        worker = psutil.Popen(
            [sys.executable, "-c", PROGRAM, reports, str(os.getpid())],
            cwd=work,
            env=os.environ | settings | {"TMPDIR": scratch, "IPYTHONDIR": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        family = {worker}
        try:
            # Through a pipe, so that the checks are never left on a disk.
            with worker.stdin:
                worker.stdin.write(pickle.dumps(job))
            with reports.open("rb") as file:
                return _follow(worker, family, file, job.patience, stopped)
        finally:
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            worker.wait()


def _follow(
    worker: psutil.Popen,
    family: set[psutil.Process],
    reports: BinaryIO,
    limit: float,
    stopped: threading.Event,
) -> Run:
    run, step, since, unread = Run(), OURS, time.monotonic(), b""
    while not stopped.wait(0.1):
        is_alive = worker.poll() is None
        *lines, unread = (unread + reports.read()).split(b"\n")
        with suppress(psutil.Error):
            family.update(worker.children(recursive=True))
        for line in lines:
            match json.loads(line):
                case ["begin", step, limit]:
                    since = time.monotonic()
                case ["verdict", name, complaint]:
                    run.complaints[name] = complaint
                case ["error", name, message]:
                    run.errors.append((name, message))
                case ["broken", message]:
                    raise RuntimeError(message)
                case ["end"]:
                    return run
        if is_alive and time.monotonic() - since < limit:
            continue
        late = f"was still running after {limit:g} seconds."
        run.fatal = step, late if is_alive else "crashed Python."
        if step == OURS:
            raise RuntimeError(" ".join(run.fatal))
        return run
    raise RuntimeError("the grader was stopped.")
