"""A copy of the checkout, with no git, and commands run in it."""

import os
import shutil
import subprocess
import sys

from factorbook.common.locations import ROOT
from factorbook.tooling import manifest

FOR_HATCH = ["pyproject.toml", "hatch_build.py", "README.md", "LICENSE"]


def copy_checkout(folder):
    own = manifest.wheel_files(ROOT, ROOT / "factorbook").values()
    for path in [*own, *(ROOT / name for name in FOR_HATCH)]:
        copy = folder / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return folder


def run(checkout, program, *arguments):
    return subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        capture_output=True,
        text=True,
    )


def succeed(checkout, program, *arguments):
    result = run(checkout, program, *arguments)
    assert result.returncode == 0, result.stderr
    return result
