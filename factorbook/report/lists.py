"""A file's lists, with their reasons, as the report and the command show them."""

import warnings

import pandas as pd

from factorbook.recommending.lists import UnknownUserWarning
from factorbook.report.study import Study

LEAST_DECIMALS, MOST_DECIMALS = 2, 7  # the scores are float32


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
