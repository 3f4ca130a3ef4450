"""Progress bars that appear only on long loops and leave nothing behind."""

import os
import sys
from collections.abc import Iterable

from tqdm import tqdm

SWITCH = "FACTORBOOK_PROGRESS"


def progress_shown() -> bool:
    """Say whether bars are drawn, so that PyMC can be told the same.

    Returns
    -------
    bool
        True if stderr is a terminal or a notebook, and False if it is a file or a
        pipe. `FACTORBOOK_PROGRESS=0` or `=1` overrules that.

    Examples
    --------
    >>> options_for_pymc = {"progressbar": fb.progress_shown()}
    """
    if (switch := os.environ.get(SWITCH)) in ("0", "1"):
        return switch == "1"
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or (sys.stderr is not None and sys.stderr.isatty())


def progress[T](steps: Iterable[T], label: str) -> Iterable[T]:
    """Loop with a bar that appears after a second, and is erased at the end.

    Parameters
    ----------
    steps : iterable
    label : str
        The words before the bar.

    Returns
    -------
    An iterable over the same steps. It draws nothing unless `progress_shown()`.

    Examples
    --------
    >>> sum(fb.progress(range(5), "adding"))
    10
    """
    return tqdm(steps, desc=label, delay=1, leave=False) if progress_shown() else steps
