"""What was read, made ready for the models and for showing."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from factorbook.data.outliers import plausible_range
from factorbook.data.reading.cells import as_text
from factorbook.features.columns import NAMES, plain
from factorbook.recommending.feedback import Scale, kind_of, values_in
from factorbook.recommending.recommender import Recommender

IDS = ["user", "item"]
N_FOLDS, ENOUGH_HELD_OUT, LEAST_TO_SPLIT = 5, 5000, 30


def find_outliers(ratings: pd.DataFrame) -> pd.Series:
    """Mark the suspected outliers. Choices and counts have none."""
    if "rating" not in ratings:
        return pd.Series(False, ratings.index)
    return ~ratings["rating"].between(*plausible_range(ratings["rating"]))


class Study:
    """A table from `read_ratings`, and perhaps one that describes its items.

    Attributes
    ----------
    rows : what the models are given
    dropped : the outliers that they are not given
    kind : "ratings", "counts" or "choices"
    titles : indexed by item, and perhaps empty
    attributes : indexed by item, or None
    """

    def __init__(
        self,
        table: pd.DataFrame,
        items: pd.DataFrame | None = None,
        drop_outliers: bool = False,
        seed: int = 0,
    ) -> None:
        self.table, self.items, self.seed = table, items, seed
        self.is_outlier = find_outliers(table)
        left_out = self.is_outlier & drop_outliers
        # The reader has settled the roles, so no other column may be taken for one.
        measure = "rating" if "rating" in table else "count"
        rows = table[~left_out].filter([*IDS, measure, "timestamp"])
        # A form gives all of one person's answers one time, which is no sequence.
        if (
            "timestamp" in rows
            and rows.groupby("user")["timestamp"].nunique().max() < 2
        ):
            rows = rows.drop(columns="timestamp")
        self.rows, self.dropped = rows, table[left_out]
        self.kind, self.titles = kind_of(rows, "auto"), _titles_beside(table)
        self.attributes = None
        if items is not None:
            if "title" in items:
                self.titles = items["title"].dropna().combine_first(self.titles)
            if len(columns := items.columns.drop("title", errors="ignore")):
                self.attributes = items[columns]

    def names_of(self, items: Iterable[str]) -> list[str]:
        """Return each item's title, or its id if it has none."""
        return [self.titles.get(item, item) for item in items]

    @property
    def caveat(self) -> str:
        """Say so if a column of ratings is not taken as ratings."""
        if "rating" not in self.rows or self.kind == "ratings":
            return ""
        if self.kind == "counts":
            return "The ratings look like counts, and are taken as counts."
        return "Every rating is the same, so each row is taken as a choice."

    @cached_property
    def least_liked(self) -> float:
        """The lowest rating that counts as liked, as it does for `Recommender`."""
        return Scale.of("ratings", self.rows["rating"].to_numpy()).typical

    def is_liked(self, rows: pd.DataFrame) -> pd.Series:
        """Mark the ratings that are high enough, or the rows that are choices."""
        if self.kind == "ratings":
            return rows["rating"] >= self.least_liked
        counts = values_in(rows, self.kind)
        return pd.Series(True if counts is None else counts > 0, rows.index)

    def recommender(self, rows: pd.DataFrame) -> Recommender:
        club = Recommender(self.kind, random_state=self.seed)
        return club.fit(rows, items=self.attributes)

    @property
    def n_folds(self) -> int:
        """How many fifths are hidden in turn. A large file needs only one."""
        if len(self.rows) < LEAST_TO_SPLIT:
            return 0
        return min(N_FOLDS, ceil(ENOUGH_HELD_OUT * N_FOLDS / len(self.rows)))

    def folds(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Yield rows to learn from and rows to test on. A pair stays on one side."""
        pair = self.rows.groupby(IDS, sort=False).ngroup().to_numpy()
        rng = np.random.default_rng(self.seed)
        fold = rng.permutation(pair.max() + 1)[pair] % N_FOLDS
        for n in range(self.n_folds):
            if 0 < (fold == n).sum() < len(fold):
                yield self.rows[fold != n], self.rows[fold == n]


def _titles_beside(table: pd.DataFrame) -> pd.Series:
    usual = {name for tier in NAMES["item"][1:] for name in tier}
    columns = [name for name in table.columns.drop("item") if plain(name) in usual]
    if not columns:
        return pd.Series(dtype=object)
    # The reader takes a column that holds only titles like 1917 for numbers.
    return table.groupby("item")[columns[0]].first().dropna().map(as_text)
