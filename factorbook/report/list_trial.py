"""Whether the lists find what people went on to like, more often than popularity."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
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


class Listed(NamedTuple):
    """The lists that were made from `train`, and the hidden rows that were liked."""

    train: pd.DataFrame
    liked: pd.DataFrame
    lists: pd.DataFrame


def try_lists(study: Study) -> ListTrial | None:
    """Test on later visits or, if those cannot tell, on random rows. Return None if
    there are too few rows for either."""
    # One fifth is enough of a large file, and the Recommender has hidden one itself.
    listing = _own_trials if study.n_folds == 1 else _refits
    on_visits = _trial(study, listing(study, by_time=True), by_time=True)
    if on_visits and not on_visits.low <= 0 <= on_visits.high:
        return on_visits
    return _trial(study, listing(study, by_time=False), by_time=False)


def _own_trials(study: Study, by_time: bool) -> Iterator[Listed]:
    club, trials = study.whole_fit
    for held, trial in trials:
        if (trial.horizon == "visit") == by_time:
            test, rows = study.with_zeros.iloc[held], study.rows
            pairs = (pd.MultiIndex.from_frame(one[IDS]) for one in (rows, test))
            who, place = np.nonzero(trial.items[:, :LENGTH] >= 0)
            lists = {
                "user": club.users_.ids[trial.users[who]],
                "item": club.items_.ids[trial.items[who, place]],
            }
            train = rows[~next(pairs).isin(next(pairs))]
            yield Listed(train, test[study.is_liked(test)], pd.DataFrame(lists))


def _refits(study: Study, by_time: bool) -> Iterator[Listed]:
    """Refit on part of the rows, and list for the rest."""
    for train, test in progress(_splits(study, by_time), "testing the lists"):
        liked = test[study.is_liked(test)]
        users = liked["user"][liked["user"].isin(train["user"])].drop_duplicates()
        users = users.sample(min(len(users), MOST_USERS), random_state=study.seed)
        if len(users) and study.is_liked(train).any():
            lists = study.recommender(train).recommend_all(users, LENGTH)
            yield Listed(train, liked, lists)


def _splits(study: Study, by_time: bool) -> list[Split]:
    rows = study.rows
    if not by_time:
        # A random fold's times would tell of the rows that it hides.
        kept = rows.columns.drop("timestamp", errors="ignore")
        return [(train[kept], test) for train, test in study.folds()]
    if "timestamp" not in rows or rows["timestamp"].isna().any():
        return []
    earlier, later = split_visits(rows)
    n_returning = later["user"][study.is_liked(later)].nunique()
    return [(earlier, later)] if n_returning >= LEAST_RETURNING else []


def _trial(study: Study, splits: Iterable[Listed], by_time: bool) -> ListTrial | None:
    found = [shares for split in splits for shares in _hits(study, *split)]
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
    study: Study, train: pd.DataFrame, liked: pd.DataFrame, lists: pd.DataFrame
) -> list[tuple[str, float, float]]:
    """Return each user's share of hits in our list, and in the popular one."""
    users = lists["user"][lists["user"].isin(train["user"])].unique()
    ours = _items_of(users, lists)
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
