"""What a table's numbers mean: ratings, counts, or nothing but a choice."""

from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Floats32, finite_numbers
from factorbook.common.checks import checked_amounts
from factorbook.data.outliers import plausible_range
from factorbook.features.choices import strength_of_counts, typical_count
from factorbook.features.columns import column_named

KINDS = ("ratings", "counts", "choices")


class Scale(NamedTuple):
    """Turns a pair's rating, or its count, into the strength of a choice.

    A `typical` count has the strength 1. So has a rating that is liked, which means
    `typical` or more, and below that the strength falls to 0 at the `lowest` rating.
    """

    kind: str
    lowest: float
    typical: float

    @classmethod
    def of(cls, kind: str, values: Floats) -> Self:
        if kind != "ratings":
            return cls(kind, 0, typical_count(values))
        # One slip such as -99 must not stretch the scale.
        values = values[values >= plausible_range(values)[0]]
        lowest, median = values.min(), np.quantile(values, 0.5, method="higher")
        if lowest == values.max():  # any others were slips, or were superseded
            return cls(kind, float(lowest) - 1, float(lowest))
        liked = max(median, values[values > lowest].min())
        return cls(kind, float(lowest), float(liked))

    def strength(self, values: Floats) -> Floats32:
        if self.kind != "ratings":
            return strength_of_counts(values, self.typical)
        share = (values - self.lowest) / (self.typical - self.lowest)
        return share.clip(0, 1).astype(np.float32)


def kind_of(table: pd.DataFrame, asked: str) -> str:
    """Say which of `KINDS` the table holds, unless the caller has said."""
    if asked not in ("auto", *KINDS):
        raise ValueError(f'feedback must be "auto" or one of {KINDS}, got {asked!r}.')
    rating, count = (column_named(role, table) for role in ("rating", "count"))
    if asked in ("ratings", "counts") and values_column(table, asked) is None:
        raise ValueError(
            f"feedback={asked!r} needs a column named {asked[:-1]!r}; the table has "
            f"{list(table.columns)}."
        )
    if asked != "auto":
        return asked
    if rating is not None:
        r = finite_numbers(table[rating], "rating")
        if r.min() < r.max():
            return "counts" if _are_counts(r) else "ratings"
    return "choices" if count is None else "counts"


def values_column(table: pd.DataFrame, kind: str) -> Hashable | None:
    """Return the column that holds the ratings or the counts, if there is one."""
    rating, count = (column_named(role, table) for role in ("rating", "count"))
    return {"ratings": rating, "counts": count or rating}.get(kind)


def values_in(table: pd.DataFrame, kind: str) -> Floats:
    """Return each row's rating or count. A bare choice counts once."""
    if (name := values_column(table, kind)) is None:
        return np.ones(len(table))
    if kind == "ratings":
        return finite_numbers(table[name], "rating")
    return checked_amounts(table[name], len(table), "count")


def _are_counts(r: Floats) -> bool:
    """Overrule the column's name only for numbers that no usual scale would give."""
    is_mostly_ones = r.min() == np.median(r) == 1 and not (r % 1).any()
    has_long_tail = r.max() > 100 and plausible_range(r)[1] == np.inf
    return bool(has_long_tail or (is_mostly_ones and r.max() > 5))
