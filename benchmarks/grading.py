"""The time to grade a simulated class of 30, three of them broken."""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import publish

from factorbook.common.locations import ROOT
from factorbook.tooling.cli import main
from factorbook.tooling.course.exercises import chapters

sys.path.append(str(ROOT / "tests"))
from simulated_class import slipped, solved, submit, submit_three_broken

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder, out, chapter = (
            Path(scratch, "class"),
            Path(scratch, "g.csv"),
            chapters()[4],
        )
        for n, answer in enumerate([solved] * 18 + [slipped] * 6 + [lambda _: ""] * 3):
            submit(folder / f"{n:02}.ipynb", chapter, answer)
        submit_three_broken(folder, chapter)
        started = time.perf_counter()
        main(["grade", str(folder), "--out", str(out)])
        seconds, grades = time.perf_counter() - started, pd.read_csv(out)
    publish(
        "grading",
        f"It took {seconds:.0f} s. Of {len(grades)} rows, "
        f"{(grades['points'] == grades['out_of']).sum()} have full marks and "
        f"{grades['problem'].notna().sum()} report a problem.",
    )
