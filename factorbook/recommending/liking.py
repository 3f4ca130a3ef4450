"""The chance that a user likes an item, if they choose it (chapter 15)."""

from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from factorbook.arrays import Floats, Positions, Singles
from factorbook.models.base import RatingModel, model_named
from factorbook.models.parts import Forecast, Parts, Predictive
from factorbook.recommending.histories import Histories
from factorbook.recommending.new_user import BayesianNewUser, fold_in
from factorbook.recommending.scoring import FlatParts, flat
from factorbook.state import Arrays, State, as_array, under

# Ranking multiplies every item by every factor of every draw. The draws mostly repeat
# each other, so it keeps only this many directions of them, side by side.
DIRECTIONS, ITEMS_FOR_DIRECTIONS = 64, 2000


class Raters(NamedTuple):
    """Some users' parts, at their means and with their doubt, and their steadiness.

    The two kinds of parts are the same for a user whom the fit saw.
    """

    mean: Parts
    drawn: Parts
    steadiness: Floats


class Liking:
    """A Bayesian model of the ratings, whose ids are the positions of Histories.

    A rating counts as liked if it is above `bar`. `directions` has a row for each
    factor of each draw, and by default is found from the model.
    """

    def __init__(
        self,
        model: RatingModel,
        histories: Histories,
        bar: float,
        directions: Singles | None = None,
    ) -> None:
        assert model.posterior_ is not None
        self.model, self.bar = model, bar
        self.posterior: Predictive = model.posterior_
        self._constant = model.parts(pd.DataFrame(index=[0]), [])
        # Each has a last entry for a stranger, which the position -1 picks.
        self._is_rated = {
            name: np.bincount(getattr(histories, name), minlength=n + 1) > 0
            for name, n in zip(("user", "item"), histories.shape, strict=True)
        }
        if directions is None:
            directions = self._main_directions(histories)
        self.directions = directions

    @classmethod
    def fitted(
        cls, model: RatingModel, histories: Histories, ratings: Floats, liked: float
    ) -> Self:
        pairs = pd.DataFrame({"user": histories.user, "item": histories.item})
        just_below = ratings[ratings < liked].max(initial=min(ratings.min(), liked))
        bar = float(just_below + liked) / 2
        return cls(model.fit(pairs, ratings), histories, bar)

    def known(self, users: Positions) -> Raters:
        """Return the parts of these users. -1 is a stranger."""
        return Raters(*self._parts_of("user", users))

    def newcomer(
        self, items: Positions, ratings: Floats, about: Mapping[Hashable, object]
    ) -> Raters:
        """Fold in whichever of these ratings are of items that others have rated."""
        who = pd.DataFrame(
            [{_named("user", k): v for k, v in about.items()} | {"user": -1}]
        )
        rows = pd.DataFrame({"item": items, "rating": ratings})
        rows = rows[self._is_rated["item"][items]]
        if rows.empty:
            mean, drawn = (
                self.model.parts(who, ["user"], one) for one in (False, True)
            )
            return Raters(mean, drawn, self.posterior.steadiness(who, ["user"]))
        person = fold_in(self.model, rows.merge(who, how="cross"))
        assert isinstance(person, BayesianNewUser)
        mean, drawn = map(self._constant.plus, (person.block, person.drawn_block))
        return Raters(mean, drawn, person.steadiness[None])

    def chance(self, users: Raters) -> Singles:
        """Return the chance that a rating is above the bar, by (user, item)."""
        (own, tastes), (offsets, vectors) = flat(users.mean), self._for_ranking
        tastes = tastes @ self.directions / users.mean.offsets.shape[1]
        scores = own[:, None] + offsets + tastes @ vectors.T
        return self.posterior.chance_above(scores, self.bar, users.steadiness)

    def stars(
        self, users: Raters, who: Positions, items: Positions, level: float
    ) -> dict[str, Floats]:
        """Return the `rating`, `low` and `high` of each pair."""
        if not len(items):
            return dict.fromkeys(["rating", "low", "high"], np.empty(0))
        mean, drawn, steadiness = self._parts_of("item", items)

        def y_hat(own: Parts, theirs: Parts) -> Floats:
            pairs = np.einsum("ndf,ndf->nd", own.vectors[who], theirs.vectors)
            return (
                own.offsets[who] + theirs.offsets - self._constant.offsets + pairs
            ).T

        both = (users.steadiness[who] * steadiness).T
        forecast = Forecast(y_hat(users.mean, mean), y_hat(users.drawn, drawn), both)
        low, high = self.posterior.interval_of(forecast, level)
        found = {"rating": self.posterior.rating_of(forecast), "low": low, "high": high}
        return {k: one.clip(*self.model.rating_range_) for k, one in found.items()}

    def get_state(self) -> Arrays:
        model = as_array([self.model.saved_name(), self.model.get_params()])
        own = {"model": model, "bar": np.array(self.bar), "directions": self.directions}
        return own | under("model", self.model.get_state())

    @classmethod
    def from_state(cls, state: State, histories: Histories) -> Self:
        name, settings = state.value("model")
        model = model_named(name)(**settings)
        model.set_state(state.part("model"))
        if not isinstance(model, RatingModel) or model.posterior_ is None:
            raise ValueError(f"{name} is not a Bayesian model of ratings")
        width = flat(model.parts(pd.DataFrame(index=[0]), []))[1].shape[1]
        directions = state.floats("directions", width, "directions")
        return cls(model, histories, float(state.floats("bar")), directions)

    def _main_directions(self, histories: Histories) -> Singles:
        """Return the top eigenvectors of the Gram matrix of the most-rated items."""
        most_rated = np.argsort(-np.bincount(histories.item), stable=True)
        V = flat(Parts(*self._tables["item"][:2]))[1][most_rated[:ITEMS_FOR_DIRECTIONS]]
        return np.linalg.eigh(V.T @ V)[1][:, -DIRECTIONS:].copy()

    def _parts_of(self, name: str, ids: Positions) -> tuple[Parts, Parts, Floats]:
        """An unrated id is at its prior's mean, but for intervals it is drawn."""
        offsets, vectors, steadiness = (one[ids] for one in self._tables[name])
        mean = drawn = Parts(offsets, vectors)
        if not self._is_rated[name][ids].all():
            drawn = self.model.parts(pd.DataFrame({name: ids}), [name], drawn=True)
        return mean, drawn, steadiness

    @cached_property
    def _tables(self) -> dict[str, tuple[Floats, np.ndarray, Floats]]:
        """Asking the model for a few ids would take a quarter of a list's time."""
        tables = {}
        for name, is_rated in self._is_rated.items():
            rows = pd.DataFrame({name: range(len(is_rated))})
            offsets, vectors = self.model.parts(rows, [name])
            tables[name] = offsets, vectors, self.posterior.steadiness(rows, [name])
        return tables

    @cached_property
    def _for_ranking(self) -> FlatParts:
        offsets, vectors = flat(Parts(*self._tables["item"][:2]))
        return offsets[:-1] - self._constant.offsets.mean(), vectors[
            :-1
        ] @ self.directions


def by_position(table: pd.DataFrame | None, role: str) -> pd.DataFrame | None:
    """Rename a roster's attributes, so that none can be taken for another column."""
    if table is None:
        return None
    return table.rename(columns=partial(_named, role)).rename_axis(role)


def _named(role: str, attribute: Hashable) -> str:
    return f"{role}'s {attribute!r}"


def liking_factor(choosing: Singles, chance: Singles, power: float) -> Singles:
    """Return what multiplies each score. Dislike must not lift a negative one."""
    return np.where(choosing > 0, chance ** np.float32(power), np.float32(1))
