"""Whether the lists find what people went on to like, more often than popularity."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from factorbook.data.splits import Split, split_visits
from factorbook.evaluation.gains import mean_gain
from factorbook.progress_bars import progress
from factorbook.recommending.settling import LEAST_RETURNING
from factorbook.report.study import IDS, Study

LENGTH, MOST_USERS, LEAST_USERS = 5, 2000, 10


@dataclass(frozen=True)
class ListTrial:
    """Hits in a hundred suggestions, and the 95% interval of `ours` minus `popular`.

    If `by_time`, they are for the next visit. Otherwise random rows were hidden.
    """

    ours: float
    popular: float
    low: float
    high: float
    n_users: int
    by_time: bool

    @property
    def has_won(self) -> bool:
        return self.low > 0


def try_lists(study: Study) -> ListTrial | None:
    """Test on later visits or, if those cannot tell, on random folds. Return None if
    there are too few rows for either."""
    rows, on_visits = study.rows, None
    if "timestamp" in rows and rows["timestamp"].notna().all():
        earlier, later = split_visits(rows)
        if later["user"][study.is_liked(later)].nunique() >= LEAST_RETURNING:
            on_visits = _trial(study, [(earlier, later)], by_time=True)
    if on_visits and not on_visits.low <= 0 <= on_visits.high:
        return on_visits
    # A random fold's times would tell of the rows that it hides.
    kept = rows.columns.drop("timestamp", errors="ignore")
    folds = [(train[kept], test) for train, test in study.folds()]
    return _trial(study, folds, by_time=False)


def _trial(study: Study, splits: list[Split], by_time: bool) -> ListTrial | None:
    """Refit on part of the rows, and list for the rest."""
    found: list[tuple[str, float, float]] = []
    for train, test in progress(splits, "testing the lists"):
        found += _hits(study, train, test[study.is_liked(test)])
    # A person has one score, however many of the folds they are in.
    shares = pd.DataFrame(found, columns=["user", "ours", "popular"])
    by_user = 100 * shares.groupby("user").mean()
    if len(by_user) < LEAST_USERS:
        return None
    lead = mean_gain((by_user["ours"] - by_user["popular"]).to_numpy())
    ours, popular = by_user.mean()
    return ListTrial(ours, popular, lead.low, lead.high, len(by_user), by_time)


def popular_lists(
    study: Study, rows: pd.DataFrame, seen: pd.DataFrame, users: Collection[str]
) -> dict[str, list[str]]:
    """List for each user what most people in `rows` liked, and they have not seen."""
    fans = rows[IDS].assign(is_fan=study.is_liked(rows)).groupby(IDS).any()["is_fan"]
    n_fans = fans.groupby("item").sum().sort_values(ascending=False, kind="stable")
    order = n_fans.index.tolist()
    return {
        user: list(islice((item for item in order if item not in own), LENGTH))
        for user, own in _items_of(users, seen).items()
    }


def _hits(
    study: Study, train: pd.DataFrame, liked: pd.DataFrame
) -> list[tuple[str, float, float]]:
    """Return each user's share of hits in our list, and in the popular one."""
    users = liked["user"][liked["user"].isin(train["user"])].drop_duplicates()
    users = users.sample(min(len(users), MOST_USERS), random_state=study.seed)
    if users.empty or not study.is_liked(train).any():
        return []
    ours = _items_of(users, study.recommender(train).recommend_all(users, LENGTH))
    popular, wanted = popular_lists(study, train, train, users), _items_of(users, liked)
    return [
        (
            user,
            len(wanted[user] & shown) / len(shown),
            len(wanted[user] & {*popular[user]}) / len(shown),
        )
        for user, shown in ours.items()
    ]


def _items_of(users: Collection[str], rows: pd.DataFrame) -> dict[str, set[str]]:
    own = rows[rows["user"].isin(users)].groupby("user")["item"]
    return {user: set(items) for user, items in own}
