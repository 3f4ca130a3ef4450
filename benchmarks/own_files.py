"""Reading a file against pandas, and files of awkward shapes."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from harness import in_new_process, peak_mb, publish

import factorbook as fb


def ten_copies(ratings: pd.DataFrame) -> pd.DataFrame:
    """The shipped ratings ten times over, each time by new users at new times."""
    return pd.concat(
        ratings.assign(
            user=ratings["user"] + 1000 * n, timestamp=ratings["timestamp"] + n
        )
        for n in range(10)
    )


def measure(path: Path) -> dict[str, float]:
    as_text = {"user": str, "item": str}
    ours = min(timeit.repeat(lambda: fb.read_ratings(path), number=1))
    theirs = min(timeit.repeat(lambda: pd.read_csv(path, dtype=as_text), number=1))
    return {"`read_ratings`, ms": 1000 * ours, "`read_csv`, ms": 1000 * theirs}


def measure_reading(path: Path, layout: str) -> dict[str, float]:
    def read() -> None:
        try:
            fb.read_ratings(path, layout=layout)
        except ValueError as error:
            if "stray cells" not in str(error):
                raise

    return {"ms": 1000 * min(timeit.repeat(read, number=1)), "peak MB": peak_mb()}


def awkward_files(folder: Path) -> dict[str, dict[str, float]]:
    """Simulated surveys of three shapes, and a workbook with one stray cell."""
    results, rng = {}, np.random.default_rng(0)
    for shape in [(30, 1500), (1500, 30), (30, 15_000)]:
        stars = pd.DataFrame(rng.integers(1, 6, shape)).add_prefix("film ")
        stars.add_prefix("p", axis="index").to_csv(path := folder / "wide.csv")
        name = "{:,} people by {:,} items".format(*shape)
        results[name] = in_new_process(measure_reading, path, "wide")
    book = openpyxl.Workbook()
    for row in [("user", "item", "rating"), ("a", "x", 1)]:
        book.active.append(row)
    book.active["Z1048576"] = "x"
    book.save(path := folder / "stray.xlsx")
    results["a stray cell at Z1048576"] = in_new_process(measure_reading, path, "long")
    return results


if __name__ == "__main__":
    results, shipped = {}, fb.load_movielens()
    with tempfile.TemporaryDirectory() as folder:
        for ratings in (shipped, ten_copies(shipped)):
            path = Path(folder, "ratings.csv")
            ratings.to_csv(path, index=False)
            results[f"{len(ratings):,} rows"] = in_new_process(measure, path)
        awkward = pd.DataFrame(awkward_files(Path(folder))).T
    publish("awkward files", awkward.map("{:,.0f}".format))
    table = pd.DataFrame(results)
    ratio = (table.iloc[:, 1] / table.iloc[:, 0]).round(1)
    publish("own files", table.map("{:,.0f}".format).assign(ratio=ratio))
