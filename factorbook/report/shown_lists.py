"""The page's lists. They use no method that the page's own tests do not bear out."""

import re

import pandas as pd

from factorbook.progress_bars import progress
from factorbook.report.list_trial import LENGTH, ListTrial, popular_lists
from factorbook.report.lists import FileLists
from factorbook.report.predictions import LEAD, SIMPLE, Comparison, model_named
from factorbook.report.privacy import Aliases
from factorbook.report.study import IDS, Study

MOST_LISTS = 300


class ShownLists:
    """Personal lists if they beat popularity, and otherwise what most people liked.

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
            picks = picks.filter(["item", "because"]).assign(
                rating=model.predict(pairs)
            )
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
