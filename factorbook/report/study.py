"""What was read, made ready for the models and for showing."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from factorbook.common.arrays import Positions
from factorbook.data.outliers import plausible_range
from factorbook.features.attributes import titles_beside
from factorbook.features.columns import Columns
from factorbook.features.vocabulary import spelling
from factorbook.recommending.blend.feedback import Scale, kind_of
from factorbook.recommending.blend.recommender import Recommender
from factorbook.recommending.blend.tuning import HeldOutLists

IDS = ["user", "item"]
N_FOLDS, ENOUGH_HELD_OUT, LEAST_TO_SPLIT = 5, 5000, 30


def find_outliers(ratings: pd.DataFrame, real: Collection[float] = ()) -> pd.Series:
    """Mark the suspected outliers but those said to be `real`. Choices have none."""
    if "rating" not in ratings:
        return pd.Series(False, ratings.index)
    r = ratings["rating"]
    return ~r.between(*plausible_range(r)) & ~r.isin(real)


class Study:
    """A table from `read_ratings`, and perhaps one that describes its items.

    Attributes
    ----------
    rows : the ratings or the choices. A count of 0 is no choice.
    with_zeros : the same, with any counts of 0, whose items can still be listed
    dropped : the outliers that were left out
    seen : the pairs that no list may hold, those of `dropped` included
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
        real: Collection[float] = (),
    ) -> None:
        self.table, self.items, self.seed = table, items, seed
        self.is_outlier = find_outliers(table, real)
        left_out = self.is_outlier & drop_outliers
        # The reader has settled the roles, so no other column may be taken for one.
        measure = "rating" if "rating" in table else "count"
        rows = table[~left_out].filter([*IDS, measure, "timestamp"])
        # A form gives all of one person's answers one time, which is no sequence.
        times = rows.groupby("user")["timestamp"] if "timestamp" in rows else None
        if times is not None and times.nunique().max() < 2:
            rows = rows.drop(columns="timestamp")
        self.kind, self.dropped = kind_of(rows, "auto"), table[left_out]
        self.rows = self.with_zeros = rows
        if self.kind == "counts":
            self.rows = rows[rows[measure] > 0]
        if self.rows.empty:
            raise ValueError("Every count is zero, so nothing was chosen.")
        self.seen = pd.concat([self.rows[IDS], self.dropped[IDS]])
        titles = titles_beside(table, Columns("user", "item", measure, None, None))
        self.titles, self.attributes = pd.Series(dtype=object), None
        if titles is not None:
            self.titles = titles.dropna().map(spelling)
        if items is not None:
            if "title" in items:
                self.titles = items["title"].dropna().combine_first(self.titles)
            if len(columns := items.columns.drop("title", errors="ignore")):
                self.attributes = items[columns]

    @property
    def noun(self) -> str:
        return "rating" if self.kind == "ratings" else "choice"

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
        """Mark the ratings that are high enough. Every choice counts as liked."""
        if self.kind == "ratings":
            return rows["rating"] >= self.least_liked
        return pd.Series(True, rows.index)

    def recommender(self, rows: pd.DataFrame) -> Recommender:
        club = Recommender(self.kind, random_state=self.seed)
        return club.fit(rows, items=self.attributes)

    @cached_property
    def whole_fit(self) -> tuple[Recommender, list[tuple[Positions, HeldOutLists]]]:
        """A Recommender of all the rows, and the trials by which it tuned itself."""
        club = Recommender(self.kind, random_state=self.seed)
        return club, club.fit_with_trials(self.with_zeros, None, self.attributes)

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
