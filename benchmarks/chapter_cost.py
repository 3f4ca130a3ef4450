"""Time and peak memory of each notebook, with nothing compiled beforehand."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import pandas as pd
import psutil
from harness import publish
from nbclient import NotebookClient

from factorbook.common.locations import BOOK


def measure(notebook: Path) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one run in a fresh kernel."""
    sizes, finished = [0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.1):
            with suppress(psutil.Error):  # a process can end while it is being read
                children = psutil.Process().children(recursive=True)
                sizes.append(sum(child.memory_info().rss for child in children))

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={cache}"
        start = time.perf_counter()
        NotebookClient(nbformat.read(notebook, 4), timeout=600).execute()
        seconds = time.perf_counter() - start
    finished.set()
    return seconds, max(sizes) / 1e6


if __name__ == "__main__":
    costs = {path.stem: measure(path) for path in sorted(BOOK.glob("*.ipynb"))}
    table = pd.DataFrame(costs, ["seconds", "peak MB"]).T
    publish("chapters", table.map("{:,.0f}".format))
