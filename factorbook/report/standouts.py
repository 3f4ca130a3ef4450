"""What the ratings show with no model: the items that stand out, and the counts."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pandas as pd

N_SHOWN, N_FAVOURITES, LEAST_RATINGS, ENOUGH_RATINGS = 5, 3, 3, 30
MOST_BARS = 12
SIZES = [1, 2, 5, 10, 20, 50, 100, 1000, np.inf]


def item_table(rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Describe the items with enough ratings to rank, and say how many that is."""
    by_item = rows.groupby("item")["rating"]
    table = by_item.agg(
        n="size", mean="mean", spread="std", lowest="min", highest="max"
    )
    least = int(np.clip(table["n"].max() // 4, LEAST_RATINGS, ENOUGH_RATINGS))
    table = table[table["n"] >= least].sort_values("n", ascending=False, kind="stable")
    return table, least


def most_chosen(rows: pd.DataFrame) -> pd.Series:
    """Count the people of the items that have most."""
    return rows.groupby("item")["user"].nunique().nlargest(N_SHOWN)


def favourites(rows: pd.DataFrame, users: Collection[str]) -> dict[str, list[str]]:
    """List the items that each of these users rated highest, or else chose first."""
    own = rows[rows["user"].isin(users)].drop_duplicates(["user", "item"])
    for measure in own.filter(["rating", "count"]):
        own = own.sort_values(measure, ascending=False, kind="stable")
    return {
        user: [*items[:N_FAVOURITES]] for user, items in own.groupby("user")["item"]
    }


def rating_bars(ratings: pd.Series) -> dict[str, int]:
    """Count the ratings at each value or, if there are many, in equal ranges."""
    counts = ratings.value_counts().sort_index()
    if len(counts) <= MOST_BARS:
        return {f"{value:g}": n for value, n in counts.items()}
    heights, edges = np.histogram(ratings, 10)
    return {
        f"{low:.3g} to {high:.3g}": int(n)
        for (low, high), n in zip(pairwise(edges), heights, strict=True)
    }


def size_bars(ids: pd.Series) -> dict[str, int]:
    """Count the ids that have one row, a few rows, and so on."""
    heights, bars = np.histogram(ids.value_counts(), SIZES)[0], {}
    first, last = np.flatnonzero(heights)[[0, -1]]
    for n in range(first, last + 1):
        low, high = SIZES[n], SIZES[n + 1] - 1
        label = f"{low:,} or more" if high == np.inf else f"{low} to {high}"
        bars["1" if high == 1 else label] = heights[n]
    return bars
