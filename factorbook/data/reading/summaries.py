"""Totals and averages, which people put beside their ratings."""

import numpy as np
import pandas as pd

from factorbook.features.columns import plain

SUMMARY = (
    r"(grand|class|overall|group|row|column|sub)?"
    r"(total|average|avg|mean|median|sum|count|std?dev|standarddeviation|votes|rated"
    r"|gesamt(ergebnis)?|summe|durchschnitt|mittelwert|anzahl|moyenne|promedio)"
    r"(rating|score|result)?s?"
)
LEAST_TO_AGREE, ROUNDING = 4, 0.051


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
