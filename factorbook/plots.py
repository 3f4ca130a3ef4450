"""The book's one plot style."""

from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler

# Okabe and Ito's palette, whose colours colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
STYLE: dict[Any, Any] = {
    "figure.figsize": (7, 3.2),
    "figure.dpi": 120,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "image.cmap": "cividis",
    "text.usetex": False,
}


def use_style() -> None:
    """Apply the book's style to every later figure, and show film titles whole.

    Examples
    --------
    >>> from factorbook import plots
    >>> plots.use_style()
    """
    pd.set_option("display.max_colwidth", 100)
    mpl.rcParams.update(STYLE)
