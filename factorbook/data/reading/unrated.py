"""Numbers that would be fitted as ratings: codes for "not rated", and totals."""

import numpy as np
import pandas as pd

from factorbook.features.columns import plain
from .grid import Cells
from .options import FileOptions

FAR_CODES = [99, 999, 9999, -9, -99, -999, -9999]
CODES = [-1, 0, 9, *FAR_CODES]
LEAST_GAP = 4  # from the top of five stars to 9
LEAST_POINTS = 3  # with fewer, as in 0/1 or −1/0/1, no value stands apart
TOWERS_BY, LEAST_SURPLUS = 3, 5
SUMMARY = (
    r"(grand|class|overall|group|row|column|sub)?"
    r"(total|average|avg|mean|median|sum|count|std?dev|standarddeviation|votes|rated"
    r"|gesamt(ergebnis)?|summe|durchschnitt|mittelwert|anzahl|moyenne|promedio)"
    r"(rating|score|result)?s?"
)
LEAST_TO_AGREE, ROUNDING = 4, 0.051


def check_codes(ratings: pd.Series, cells: Cells, options: FileOptions) -> None:
    """Ask about a usual code that stands apart from the scale, unless told."""
    if options.has_no_codes:
        return
    counts = ratings.value_counts().sort_index()
    for code in counts.index[[0, -1]] if len(counts) > 2 else []:
        rest = counts.drop(code)
        if code in CODES and _stands_apart(code, counts[code], rest):
            cells.refuse(
                ratings == code,
                f"may mean no rating: the others run from {rest.index[0]:g} to "
                f"{rest.index[-1]:g}. If it does, say ",
                options.with_code(int(code)),
                ". If it is real, say ",
                options.with_code("none"),
            )


def _stands_apart(code: float, n: int, rest: pd.Series) -> bool:
    low, high = rest.index[[0, -1]]
    if code == -1:
        return low >= 0 and high >= LEAST_POINTS
    if code != 0:  # a lone one is a slip, which `plausible_range` is for
        scale = rest.index.difference(FAR_CODES)
        gap = max(scale.min() - code, code - scale.max())
        return n > 1 and gap >= max(0.75 * (scale.max() - scale.min()), LEAST_GAP)
    # A real 0 is about as common as its neighbours. Counts fall away from it.
    n_next = rest[rest.index <= max(1, high / 10)].sum()
    median = rest.index[(rest.cumsum() >= rest.sum() / 2).argmax()]
    are_counts = median - low < (high - low) / 4
    towers = n > TOWERS_BY * n_next + LEAST_SURPLUS
    return low > 0 and len(rest) >= LEAST_POINTS and towers and not are_counts


def is_summary(names: pd.Series) -> pd.Series:
    """Mark names such as Grand Total, but not Total Recall."""
    return names.fillna("").map(plain).astype("str").str.fullmatch(SUMMARY)


def sums_up_the_rest(cells: pd.DataFrame, of: str, along: str) -> bool:
    """Say whether the last row or column is the sum or the mean of the others."""
    cells = cells[cells[along] < cells[along].max()]  # that one may be a summary too
    is_last = cells[of] == cells[of].max()
    own = cells[is_last].set_index(along)["rating"]
    rest = cells[~is_last].groupby(along)["rating"].agg(["sum", "mean", "std"])
    rest = rest[(rest["std"] > 0) & rest.index.isin(own.index)]
    own, slack = own[rest.index], min(ROUNDING, rest["std"].median() / 10)
    if len(own) < LEAST_TO_AGREE or own.nunique() == 1:
        return False
    return any(np.allclose(own, rest[kind], 0, slack) for kind in ("sum", "mean"))
