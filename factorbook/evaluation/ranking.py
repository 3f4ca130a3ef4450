"""How good top-N lists are (chapter 13)."""

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import check_count
from factorbook.features.columns import find_columns
from factorbook.features.tables import Table, as_table
from factorbook.features.vocabulary import Vocabulary

DEPTH = 30  # for tuning: steadier than NDCG at ten, and it prefers the same settings


def ranking_metrics(lists: Table, liked: Table, n: int = 10) -> pd.DataFrame:
    """Score each user's list against what they went on to like.

    Parameters
    ----------
    lists : table of `user` and `item`
        A list is in the order of its `rank` column, or of its rows if there is none.
    liked : table of `user` and `item`
        The held-out pairs that count as hits.
    n : int
        How many items of each list count.

    Returns
    -------
    DataFrame: `precision`, `recall` and `ndcg`
        It has a row for each user in `liked`. One who was given no list scores 0.

    References
    ----------
    Cremonesi, Koren and Turrin (2010), *Performance of recommender algorithms on top-N
    recommendation tasks*, for precision and recall. Chapter 13 derives all three.

    Examples
    --------
    >>> lists = {"user": ["Ada", "Ada"], "item": ["Up", "Jaws"]}
    >>> liked = {"user": ["Ada"], "item": ["Up"]}
    >>> fb.ranking_metrics(lists, liked, n=2).loc["Ada"].to_dict()
    {'precision': 0.5, 'recall': 1.0, 'ndcg': 1.0}
    """
    check_count("n", n, 1)
    shown, wanted = as_table(lists, "lists"), as_table(liked, "liked")
    if "rank" in shown:
        shown = shown.sort_values("rank", kind="stable").drop(columns="rank")
    shown, wanted = _pairs_in(shown, "lists"), _pairs_in(wanted, "liked")
    users = Vocabulary(wanted["user"])
    items = Vocabulary([*wanted["item"].unique(), *shown["item"].unique()])

    def pairs(table: pd.DataFrame) -> np.ndarray:
        """Give each pair a number, which is negative if the user liked nothing."""
        user, item = users.positions(table["user"]), items.positions(table["item"])
        return user * len(items) + item

    goals, offered = np.unique(pairs(wanted)), pd.Series(pairs(shown))
    offered = offered[offered >= 0]
    if offered.duplicated().any():
        row = shown.iloc[offered.index[offered.duplicated()][0]]
        raise ValueError(f"The list of user {row['user']} repeats item {row['item']}.")
    who = offered.to_numpy() // len(items)
    place = offered.groupby(who).cumcount().to_numpy()
    is_hit = np.isin(offered, goals) & (place < n)

    n_liked, hits = np.bincount(goals // len(items)), (who[is_hit], place[is_hit])
    shape = len(users), min(n, max(n_liked.max(), len(place)))
    marks = sparse.csr_array((np.ones(is_hit.sum()), hits), shape)
    n_hits, ndcg = marks.sum(axis=1), ndcg_of(marks, n_liked)
    scores = {"precision": n_hits / n, "recall": n_hits / n_liked, "ndcg": ndcg}
    return pd.DataFrame(scores, users.ids)


def best_positions(scores: np.ndarray, n: int) -> Positions:
    """Return the n highest finite scores' positions. Ties go to the earlier item."""
    least = np.partition(scores, -min(n, len(scores)))[-min(n, len(scores))]
    above = np.flatnonzero((scores >= least) & np.isfinite(scores))
    return above[np.argsort(-scores[above], stable=True)[:n]]


def top_positions(scores: np.ndarray, n: int) -> Positions:
    """Return the positions of each row's n best scores. Ties fall either way."""
    n = min(n, scores.shape[1])
    best = np.argpartition(scores, -n)[:, -n:]
    order = np.argsort(-np.take_along_axis(scores, best, 1), stable=True)
    return np.take_along_axis(best, order, 1)


def ndcg_of(is_hit: np.ndarray | sparse.csr_array, n_hits: Positions) -> Floats:
    """Score lists that are marked by (user, place), given how many each could hit."""
    values = 1 / np.log2(np.arange(is_hit.shape[1]) + 2)
    return is_hit @ values / values.cumsum()[np.minimum(n_hits, len(values)) - 1]


def _pairs_in(table: pd.DataFrame, label: str) -> pd.DataFrame:
    user, item = find_columns(table, label)[:2]
    return table[[user, item]].set_axis(["user", "item"], axis=1)
