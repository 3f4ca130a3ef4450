"""What the benchmarks share: a fresh process, its peak memory, and the docs' tables."""

import os
import re
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import pandas as pd
from headlines import PAGE, README, readme

os.environ["FACTORBOOK_PROGRESS"] = "0"


def in_new_process(
    function: Callable[..., Any], *arguments: object, start: str = "forkserver"
) -> Any:
    """A spawned process would inherit this one's record of peak memory."""
    with ProcessPoolExecutor(1, get_context(start)) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb() -> int:
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def publish(name: str, content: pd.DataFrame | str) -> None:
    """Print a result, and put it between the page's marks for `name`."""
    if isinstance(content, pd.DataFrame):
        head = [content.index.name or "", *content.columns]
        rows = [head, ["---"] * len(head), *content.itertuples()]
        content = "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
    print(content, end="\n\n", flush=True)
    marks = f"<!-- {name} -->", "<!-- end -->"
    page, found = re.subn(
        ".*?".join(marks),
        lambda _: f"\n{content}\n".join(marks),
        PAGE.read_text("utf-8"),
        flags=re.DOTALL,
    )
    if found != 1:
        raise ValueError(f"{PAGE.name} needs one {marks[0]}, and has {found}.")
    PAGE.write_text(page, "utf-8")
    README.write_text(readme(), "utf-8")
