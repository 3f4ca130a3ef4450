"""Give a learner their own copy of the notebooks."""

import subprocess
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from factorbook.common.files import write_new
from .course.copies import students_notebooks
from .kernels import declare_missing_compiler


def lab(options: Namespace) -> int:
    """`factorbook lab`."""
    for copy in copy_notebooks(options.folder):
        print(f"Kept {copy}, which differs from the book's. Delete it for a new copy.")
    declare_missing_compiler()
    return open_lab(options.folder, options.for_jupyter)


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy, without solutions, the pages that `folder` lacks.

    Return those it has that differ.
    """
    folder.mkdir(parents=True, exist_ok=True)
    differing = []
    for name, content in students_notebooks():
        copy = folder / name
        if not copy.exists():
            write_new(copy, content)
        elif copy.read_bytes() != content:
            differing.append(copy)
    return differing


def open_lab(folder: Path, flags: list[str]) -> int:
    """Run JupyterLab in `folder` until it is shut down, and return its exit code."""
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with subprocess.Popen(command, cwd=folder) as server:
        while True:
            # JupyterLab gets Ctrl-C too, and asks before it stops the kernels.
            with suppress(KeyboardInterrupt):
                return server.wait()
