"""The page's lists. They use no method that the page's own tests do not bear out."""

import re

import pandas as pd

from factorbook.progress_bars import progress
from factorbook.report.list_trial import LENGTH, ListTrial, popular_lists
from factorbook.report.lists import FileLists
from factorbook.report.predictions import LEAD, SIMPLE, Comparison, model_named
from factorbook.report.study import IDS, Study

MOST_LISTS = 300


class ShownLists:
    """Personal lists if they beat popularity, and otherwise what most people liked.

    Attributes
    ----------
    of_user : each list: `item`, and any `rating`, `low`, `high` and `because`
    predictor : the name of the model that predicts the ratings
    """

    def __init__(
        self, study: Study, trial: ListTrial | None, comparison: Comparison | None
    ) -> None:
        self.predictor = comparison.predictor if comparison else SIMPLE
        lists, users = FileLists(study), _listed_users(study.rows)
        self.is_personal = bool(trial and trial.has_won)
        if self.is_personal:
            found = {u: lists.for_user(u, LENGTH) for u in progress(users, "lists")}
        else:
            seen = study.table[IDS]  # an item is seen even if its rating was dropped
            popular = popular_lists(study, study.rows, seen, users)
            found = {u: pd.DataFrame({"item": popular[u]}, dtype="str") for u in users}
        if study.kind == "ratings":
            found = self._with_ratings(study, lists, found)
        self.of_user = found

    def _with_ratings(
        self, study: Study, lists: FileLists, found: dict[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        if self.predictor != LEAD:
            model = model_named(self.predictor, study)
            model.fit(study.rows[IDS], study.rows["rating"])
        # What is left to a person who has rated most items can be plainly poor.
        stars = study.rows["rating"]
        middle = (stars.min() + stars.max()) / 2
        least = stars.groupby(study.rows["user"]).mean().clip(upper=middle)
        for user, picks in found.items():
            if picks.empty:
                continue
            if self.predictor != LEAD:
                rating = model.predict(picks.assign(user=user)[IDS])
                picks = picks.filter(["item", "because"]).assign(rating=rating)
            elif not self.is_personal:
                picks = lists.club.recommend(user, LENGTH, items=picks["item"])
            if not self.is_personal:
                picks = picks.sort_values("rating", ascending=False, kind="stable")
            found[user] = picks[picks["rating"] >= least[user]]
        return found


def _listed_users(rows: pd.DataFrame) -> list[str]:
    """Return everyone or, if they are many, a busy, a typical and a quiet user."""
    counts = rows["user"].value_counts()
    if len(counts) > MOST_LISTS:
        return [counts.index[int(len(counts) * share)] for share in (0.1, 0.5, 0.9)]
    return sorted(counts.index, key=_in_natural_order)


def _in_natural_order(name: str) -> str:
    """Put s2 before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
