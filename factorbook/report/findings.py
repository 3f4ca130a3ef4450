"""The report's counts and conclusions. Each claims only what its test supports."""

from collections.abc import Collection
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2

from .lists import LEAST_USERS, LENGTH, ListTrial
from .predictions import (
    ENOUGH_RATINGS,
    LEAST_TO_JUDGE,
    MEAN,
    SIMPLE,
    SMALL_GAIN,
    Comparison,
)
from .study import IDS, Study

# With less, a model can tie with the baseline just because it could not learn.
ENOUGH_EACH, ENOUGH_USERS = 20, 200
FAIR_GAIN = 0.05  # of the baseline's error
N_SHOWN, N_FAVOURITES, LEAST_RATINGS, ENOUGH_TO_RANK = 5, 3, 3, 30
MOST_BARS = 12
SIZES = [1, 2, 5, 10, 20, 50, 100, 1000, np.inf]


class Finding(NamedTuple):
    headline: str
    detail: str


class Unit:
    """Writes amounts with as many decimals as the ratings' scale calls for."""

    def __init__(self, ratings: pd.Series) -> None:
        self.decimals = max(2 - floor(log10(np.ptp(ratings) / 3)), 0)

    def __call__(self, amount: float, more: int = 0) -> str:
        return f"{amount:z,.{max(self.decimals + more, 0)}f}"

    def point(self, rating: float) -> str:
        """Write a point of the scale as people type it: 4 and not 4.0."""
        return f"{round(rating, max(self.decimals - 1, 0)):zg}"


def of_items(study: Study, table: pd.DataFrame, unit: Unit) -> list[Finding]:
    """Name the best-liked and the most divisive of `item_table`."""
    if len(table) < 2:
        return [Finding("Too few ratings of each item to rank them.", "")]
    best, next_best = table.nlargest(2, "mean").itertuples()
    first, second = study.names_of([best.Index, next_best.Index])
    noise = np.sqrt((table["spread"] ** 2).mean())
    error = noise * np.sqrt(1 / best.n + 1 / next_best.n)
    is_clear = best.mean - next_best.mean > 2 * error
    luck = "" if is_clear else ", which is close enough for the order to be luck"
    detail = (
        f"Its {best.n:,} ratings average {unit(best.mean)}. Next is {second}, at "
        f"{unit(next_best.mean)}{luck}."
    )
    findings = [Finding(f"Best liked: {first}", detail)]
    if noise > 0:
        (split,) = table.nlargest(1, "spread").itertuples()
        # Would any of this many equally divisive items look so by chance?
        p_value = chi2.sf((split.n - 1) * (split.spread / noise) ** 2, split.n - 1)
        luck = " The difference could be luck." * bool(p_value * len(table) > 0.05)
        findings.append(
            Finding(
                f"Most divisive: {study.names_of([split.Index])[0]}",
                f"Its {split.n:,} ratings run from {split.lowest:g} to "
                f"{split.highest:g}, and are typically {unit(split.spread)} points "
                "from their average. For the usual item that is "
                f"{unit(table['spread'].median())}.{luck}",
            )
        )
    return findings


def of_predictions(study: Study, comparison: Comparison | None, unit: Unit) -> Finding:
    """Say whether any model of taste beats the simple rule, and by how much."""
    too_few = "Too few ratings to tell whether personal taste can be predicted."
    if comparison is None:
        return Finding(too_few, f"A test needs at least {LEAST_TO_JUDGE} ratings.")
    scores = comparison.scores
    simple, models = scores.loc[SIMPLE, "rmse"], scores.drop([MEAN, SIMPLE])
    start = (
        "Guessing the overall average misses a hidden rating by about "
        f"{unit(scores.loc[MEAN, 'rmse'])} points. A simple rule, which allows for "
        "how generous each person is and how well liked each item is, misses by "
        f"{unit(simple)}. "
    )
    if len(comparison.winners):
        best = scores.loc[comparison.predictor]
        share = best["gain"] / simple
        size = "a little" if share < FAIR_GAIN else "clearly"
        but = ", but too little to notice in any one rating" * bool(share < FAIR_GAIN)
        return Finding(
            f"Models of personal taste predict these ratings {size} better than a "
            "simple rule.",
            f"{start}{comparison.predictor}, the model of taste that makes this page's "
            f"predictions, misses by {unit(best['rmse'])}, which is "
            f"{share:.1%} less. That is more than luck would give{but}.",
        )
    rows = study.rows
    each = min(rows.groupby(role)[role].transform("size").median() for role in IDS)
    is_enough = len(rows) >= ENOUGH_RATINGS and each >= ENOUGH_EACH
    if is_enough and models["high"].max() < SMALL_GAIN * simple:
        return Finding(
            "Models of personal taste do no better here than a simple rule.",
            f"{start}No model of taste improves on that by as much as "
            f"{SMALL_GAIN:.0%}. People's tastes may still differ, in ways that these "
            "models do not find.",
        )
    return Finding(
        too_few,
        f"{start}No model of taste is clearly better than that. People's tastes may "
        "well differ, but it would take more ratings for each person and each item to "
        "show it.",
    )


def of_lists(study: Study, trial: ListTrial | None) -> Finding:
    """Say whether personal lists beat popularity, and which kind the page shows."""
    headline = (
        f"Too few {study.noun}s to tell whether personal lists beat a list of what is "
        "popular."
    )
    shown = "hold the most-chosen items that are new to each person"
    if has_ratings := study.kind == "ratings":
        shown = (
            f"hold up to {LENGTH} items that are new to each person, in order of the "
            "rating predicted for that person"
        )
    if trial is None:
        detail = f"A test needs at least {LEAST_USERS} people with a few items each."
        return Finding(headline, f"{detail} The lists below {shown}.")
    did = f"rated {study.least_liked:g} or more" if has_ratings else "chosen"
    hidden = "people's next visits" if trial.by_time else "rows hidden at random"
    detail = (
        f"In a test on {hidden}, {trial.ours:.1f} of every 100 personal suggestions "
        f"were items that the person had really {did}. For the most popular items it "
        f"was {trial.popular:.1f}."
    )
    if trial.has_won:
        headline = "Personal lists beat a list of what is popular."
        shown = "are personal"
    elif trial.high < 0 or (
        trial.n_users >= ENOUGH_USERS and trial.high < trial.popular / 10
    ):
        headline = "Personal lists do no better here than a list of what is popular."
    else:
        detail += " A gap of that size could be luck."
    return Finding(headline, f"{detail} The lists below {shown}.")


def item_table(rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Describe the items with enough ratings to rank, and say how many that is."""
    stars = rows.groupby("item")["rating"]
    table = stars.agg(n="size", mean="mean", spread="std", lowest="min", highest="max")
    least = int(np.clip(table["n"].max() // 4, LEAST_RATINGS, ENOUGH_TO_RANK))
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
    return {user: [*top[:N_FAVOURITES]] for user, top in own.groupby("user")["item"]}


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
