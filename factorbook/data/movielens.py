"""The shipped MovieLens ratings. Their origin and terms are in data/README.md."""

import pandas as pd

from factorbook.common.locations import DATA
from .splits import Split, split_random


def load_movielens() -> pd.DataFrame:
    """Load the *full* set: the shipped MovieLens ratings of October 2016.

    Returns
    -------
    DataFrame: `user`, `item`, `rating`, `timestamp` (Unix seconds)

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> fb.load_movielens().shape
    (100004, 4)
    """
    return pd.read_csv(DATA / "movielens" / "ratings.csv")


def load_films() -> pd.DataFrame:
    """Load the films of the full set.

    Returns
    -------
    DataFrame indexed by `item`: `title`, `year`, `genres` and `label`
        `label` is for display. Five films have no title or year, and their label
        gives the id.

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> fb.load_films().loc[2571, "label"]
    'The Matrix (1999)'
    """
    return labelled(pd.read_csv(DATA / "movielens" / "films.csv", index_col="item"))


def labelled(films: pd.DataFrame) -> pd.DataFrame:
    """Add a `label` for display, made from MovieLens's `title` and `year`."""
    other_titles = r"(?:[:,]? [Oo]r:?)?\s+\(.*\)$"
    short = films["title"].str.strip().str.replace(other_titles, "", regex=True)
    short = short.str.replace(r"^(.*), (The|A|An)$", r"\2 \1", regex=True)
    label = short + films["year"].map(" ({:.0f})".format)
    return films.assign(
        label=label.fillna(films.index.to_series().map("Film {}".format))
    )


def load_corner() -> Split:
    """Return `(train, test)` of the *corner* set, the dense corner of the full one.

    It has the 100 most-rated films, and the 150 users who rated the largest number
    of them, split 80/20 with seed 0. Ties go to the smaller id.

    Returns
    -------
    train, test : DataFrames with the columns of `load_movielens`

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> train["user"].nunique(), train["item"].nunique()
    (150, 100)
    """
    ratings = _keep_commonest(load_movielens(), "item", 100)
    ratings = _keep_commonest(ratings, "user", 150)
    return split_random(ratings.reset_index(drop=True), 0.2, random_state=0)


def _keep_commonest(ratings: pd.DataFrame, column: str, n: int) -> pd.DataFrame:
    commonest = ratings.groupby(column).size().nlargest(n, keep="first").index
    return ratings[ratings[column].isin(commonest)]
