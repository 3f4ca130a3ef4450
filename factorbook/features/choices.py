"""Reading a table of choices: who chose what, and how much (chapter 15)."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Floats32
from .columns import time_column


def refuse_unread_numbers(
    table: pd.DataFrame, read: Collection[Hashable], advice: str
) -> None:
    """Stop at a column such as `clicked`, whose zeros would be taken for choices."""
    read = {*read, time_column(table)}
    for name in (name for name in table.columns if name not in read):
        column = table[name].infer_objects()
        if column.dtype.kind in "biuf" and column.nunique() > 1:
            raise ValueError(
                f"The column {name!r} holds numbers, which may say how much each item "
                f"was wanted. {advice}"
            )


def typical_count(counts: Floats) -> float:
    """Return the median of the counts that are not zero."""
    if not counts.any():
        raise ValueError("Every count is zero, so nothing was chosen.")
    return float(np.median(counts[counts > 0]))


def strength_of_counts(counts: Floats, typical: float) -> Floats32:
    """Give the typical count 1. The thousandth play says less than the second."""
    return (np.log1p(counts) / np.log1p(typical)).astype(np.float32)
