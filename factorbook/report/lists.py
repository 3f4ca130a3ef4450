"""The lists that the report and the command show, and their test against popularity."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from factorbook.common.progress import progress
from factorbook.data.splits import Split, split_visits
from factorbook.evaluation.gains import mean_gain
from factorbook.recommending.blend.tuning import LEAST_RETURNING
from factorbook.recommending.top_n import UnknownUserWarning, popular_items
from .predictions import LEAD, SIMPLE, Comparison, model_named
from .privacy import Aliases
from .study import IDS, Study

LENGTH, MOST_USERS, LEAST_USERS = 5, 2000, 10
LEAST_DECIMALS, MOST_DECIMALS = 2, 7  # the scores are float32
MOST_LISTS = 300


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
    own = _items_of(users, seen)
    lists = popular_items(fans.groupby("item").sum(), own.values(), LENGTH)
    return dict(zip(own, lists, strict=True))


def _hits(
    study: Study, train: pd.DataFrame, liked: pd.DataFrame, lists: pd.DataFrame
) -> list[tuple]:
    """Return each user's share of hits in our list, and in the popular one."""
    users = lists["user"][lists["user"].isin(train["user"])].unique()
    ours = _items_of(users, lists)
    popular, wanted = popular_lists(study, train, train, users), _items_of(users, liked)
    return [
        (user, *(len(wanted[user] & {*one}) / len(own) for one in (own, popular[user])))
        for user, own in ours.items()
    ]


def _items_of(users: Collection[str], rows: pd.DataFrame) -> dict[str, set[str]]:
    own = rows[rows["user"].isin(users)].groupby("user")["item"]
    return {user: set(items) for user, items in own}


class FileLists:
    """A `Recommender`, fitted to all of a study's rows."""

    def __init__(self, study: Study) -> None:
        self.study, self.club = study, study.whole_fit[0]

    def for_user(self, user: str, n: int) -> pd.DataFrame:
        """Return a list to show. It has a `because` unless it goes by popularity."""
        seen, titles = self.study.seen, self.study.titles
        seen = seen.loc[seen["user"] == user, "item"]
        seen = seen[self.club.items_.positions(seen) >= 0]
        with warnings.catch_warnings(action="ignore", category=UnknownUserWarning):
            found = self.club.recommend(user, n, exclude=seen)
            if self.club.is_personal_:
                because = [self._reason(user, item) for item in found["item"]]
                if any(because):
                    found["because"] = self.study.names_of(because)
        found["score"] = told_apart(found["score"])
        if len(titles):
            found.insert(1, "title", [titles.get(item, "") for item in found["item"]])
        return found

    def basis(self) -> str:
        """Say whether the lists are personal, and what they took the rows for."""
        order = "by popularity"
        if self.club.feedback_ == "ratings":
            order += ", weighted by how likely this user is to like each item"
        if self.club.is_personal_:
            basis = "The lists are personal: they beat popularity on held-out rows."
            if self.club.horizon_ == "visit":
                basis += " They are for the user's next visit."
        elif self.club.held_out_ndcg_:
            basis = f"The list goes {order}: nothing clearly beat it on held-out rows."
        else:
            basis = f"The list goes {order}: there are too few rows for a test."
        return f"{basis} {self.study.caveat}".strip()

    def legend(self, has_reasons: bool) -> str:
        """Say what the columns of a list hold."""
        legend = "The score puts the items in order."
        if self.club.feedback_ == "ratings":
            legend = (
                "The score weighs how likely an item is to be chosen, and to be liked. "
                "The rating is a prediction, with a 90% interval from low to high."
            )
        if has_reasons:
            legend += ' "Because" is the user\'s own item that added most to the score.'
        return legend

    def _reason(self, user: str, item: str) -> str:
        best = self.club.explain(user, item, n=1)
        return next(iter(best.loc[best["score"] > 0, "item"]), "")


def told_apart(scores: pd.Series) -> list[str]:
    """Write the scores with as few decimals as show every difference."""
    written = [
        [f"{score:.{decimals}f}" for score in scores]
        for decimals in range(LEAST_DECIMALS, MOST_DECIMALS + 1)
    ]
    return max(written, key=lambda texts: len(set(texts)))


class ShownLists:
    """Personal lists if they beat popularity, and otherwise what most people liked.

    They use no method that the page's own tests do not bear out.

    Attributes
    ----------
    of_user : each list: `item`, and any `rating`, `low`, `high` and `because`
    has_seen_all : the listed users to whom no item is new
    predictor : the name of the model that predicts the ratings
    """

    def __init__(
        self,
        study: Study,
        trial: ListTrial | None,
        comparison: Comparison | None,
        aliases: Aliases,
    ) -> None:
        self.predictor = comparison.predictor if comparison else SIMPLE
        users = _listed_users(study.rows, aliases)
        self.is_personal = bool(trial and trial.has_won)
        if self.is_personal:
            lists = FileLists(study)
            found = {u: lists.for_user(u, LENGTH) for u in progress(users, "lists")}
        else:
            popular = popular_lists(study, study.rows, study.seen, users)
            found = {u: pd.DataFrame({"item": popular[u]}, dtype="str") for u in users}
        self.has_seen_all = {user for user, picks in found.items() if picks.empty}
        if study.kind == "ratings":
            found = self._with_ratings(study, found)
        self.of_user = found

    def _with_ratings(
        self, study: Study, found: dict[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        # A personal list has that model's predictions already.
        if not (self.is_personal and self.predictor == LEAD):
            found = self._predicted(study, found)
        # What is left to a person who has rated most items can be plainly poor.
        stars = study.rows["rating"]
        middle = (stars.min() + stars.max()) / 2
        least = stars.groupby(study.rows["user"]).mean().clip(upper=middle)
        return {
            user: picks if picks.empty else picks[picks["rating"] >= least[user]]
            for user, picks in found.items()
        }

    def _predicted(
        self, study: Study, found: dict[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        model = model_named(self.predictor, study)
        model.fit(study.rows[IDS], study.rows["rating"])
        for user, picks in found.items():
            if picks.empty:
                continue
            pairs = picks.assign(user=user)[IDS]
            picks = picks.filter(["item", "because"])
            picks["rating"] = model.predict(pairs)
            if self.predictor == LEAD:
                picks["low"], picks["high"] = model.predict_interval(pairs, 0.9)
            if not self.is_personal:
                picks = picks.sort_values("rating", ascending=False, kind="stable")
            found[user] = picks
        return found


def _listed_users(rows: pd.DataFrame, aliases: Aliases) -> list[str]:
    """Return everyone or, if they are many, a busy, a typical and a quiet user."""
    counts = rows["user"].value_counts()
    if len(counts) > MOST_LISTS:
        return [counts.index[int(len(counts) * share)] for share in (0.1, 0.5, 0.9)]
    return sorted(counts.index, key=lambda u: _in_natural_order(str(aliases.hide(u))))


def _in_natural_order(name: str) -> str:
    """Put s2 before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
