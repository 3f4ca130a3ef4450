"""The probability that a user likes an item, if they choose it (chapter 15)."""

from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.state import Arrays, State, as_array, under
from factorbook.models.base import RatingModel, model_named
from factorbook.models.parts import FlatParts, Forecast, Parts, Predictive, flat
from factorbook.recommending.by_rating.new_user import BayesianNewUser, fold_in
from .histories import Histories

# Ranking multiplies every item by every factor of every draw. The draws mostly repeat
# each other, so it keeps only this many directions of them, side by side.
DIRECTIONS, ITEMS_FOR_DIRECTIONS = 64, 2000


class UserParts(NamedTuple):
    """Some users' parts, at their means and as drawn, and their steadiness.

    The two kinds of parts are the same for a user whom the fit saw.
    """

    mean: Parts
    drawn: Parts
    steadiness: Floats


class LikeModel:
    """A Bayesian model of the ratings, whose ids are the positions of Histories.

    A rating counts as liked if it is above `threshold`. `directions` has a row for each
    factor of each draw, and by default is found from the model.
    """

    def __init__(
        self,
        model: RatingModel,
        histories: Histories,
        threshold: float,
        directions: Floats32 | None = None,
    ) -> None:
        assert model.posterior_ is not None
        self.model, self.threshold = model, threshold
        self.posterior: Predictive = model.posterior_
        self._constant = model.parts(pd.DataFrame(index=[0]), [])
        # Each has a last entry for an unknown user, which the position -1 picks.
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
        threshold = float(just_below + liked) / 2
        return cls(model.fit(pairs, ratings), histories, threshold)

    def known(self, users: Positions) -> UserParts:
        """Return the parts of these users. -1 is an unknown user."""
        return UserParts(*self._parts_of("user", users))

    def new_user(
        self, items: Positions, ratings: Floats, about: Mapping[Hashable, object]
    ) -> UserParts:
        """Fold in whichever of these ratings are of items that others have rated."""
        named = {_named("user", name): value for name, value in about.items()}
        who = pd.DataFrame([named | {"user": -1}])
        rows = pd.DataFrame({"item": items, "rating": ratings})
        rows = rows[self._is_rated["item"][items]]
        if rows.empty:
            mean, drawn = (self.model.parts(who, ["user"], d) for d in (False, True))
            return UserParts(mean, drawn, self.posterior.steadiness(who, ["user"]))
        person = fold_in(self.model, rows.merge(who, how="cross"))
        assert isinstance(person, BayesianNewUser)
        mean, drawn = map(self._constant.plus, (person.block, person.drawn_block))
        return UserParts(mean, drawn, person.steadiness[None])

    def probability(self, users: UserParts) -> Floats32:
        """Return the probability of a like, by (user, item)."""
        (own, factors), (offsets, vectors) = flat(users.mean), self._for_ranking
        factors = factors @ self.directions / users.mean.offsets.shape[1]
        scores = own[:, None] + offsets + factors @ vectors.T
        return self.posterior.probability_above(
            scores, self.threshold, users.steadiness
        )

    def ratings(
        self, users: UserParts, who: Positions, items: Positions, level: float
    ) -> dict[str, Floats]:
        """Return the `rating`, `low` and `high` of each pair."""
        if not len(items):
            return dict.fromkeys(["rating", "low", "high"], np.empty(0))
        mean, drawn, steadiness = self._parts_of("item", items)

        def y_hat(own: Parts, theirs: Parts) -> Floats:
            pairs = np.einsum("ndf,ndf->nd", own.vectors[who], theirs.vectors)
            offsets = own.offsets[who] + theirs.offsets - self._constant.offsets
            return (offsets + pairs).T

        both = (users.steadiness[who] * steadiness).T
        forecast = Forecast(y_hat(users.mean, mean), y_hat(users.drawn, drawn), both)
        low, high = self.posterior.interval_of(forecast, level)
        found = {"rating": self.posterior.rating_of(forecast), "low": low, "high": high}
        return {k: one.clip(*self.model.rating_range_) for k, one in found.items()}

    def get_state(self) -> Arrays:
        model = as_array([self.model.saved_name(), self.model.get_params()])
        own = {"model": model, "bar": np.array(self.threshold)}
        own["directions"] = self.directions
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

    def _main_directions(self, histories: Histories) -> Floats32:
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
        offsets = offsets - self._constant.offsets.mean()
        return offsets[:-1], vectors[:-1] @ self.directions


def by_position(table: pd.DataFrame | None, role: str) -> pd.DataFrame | None:
    """Rename a side's attributes, so that none can be taken for another column."""
    if table is None:
        return None
    return table.rename(columns=partial(_named, role)).rename_axis(role)


def _named(role: str, attribute: Hashable) -> str:
    return f"{role}'s {attribute!r}"


def like_factor(scores: Floats32, probability: Floats32, power: float) -> Floats32:
    """Return what multiplies each score. Dislike must not lift a negative one."""
    return np.where(scores > 0, probability ** np.float32(power), np.float32(1))
