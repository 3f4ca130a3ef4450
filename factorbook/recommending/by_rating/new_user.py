"""Folding in a new user, without refitting the model (chapter 13)."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, finite_numbers
from factorbook.common.checks import check_on_scale
from factorbook.features.columns import column_named, latest_rows, time_column
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.unknown_ids import typed_items, warn_if_unknown
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.base import RatingModel
from factorbook.models.parts import Forecast, Person
from .catalogue import in_blocks, roles_of


class NewUser:
    """One person, as seen by a fitted model. `fold_in` makes it.

    Its methods are the model's, and take rows that need no user column.

    Attributes
    ----------
    model : the model, which is shared and unchanged
    ratings : pandas.DataFrame
    block : array with the axes (draw, entry)
        The person's weight and factors. Only a Bayesian model has more than one draw.
    """

    def __init__(
        self, model: RatingModel, ratings: pd.DataFrame, block: Floats
    ) -> None:
        self.model, self.ratings, self.block = model, ratings.copy(), block

    def predict(self, X: Table) -> Floats:
        """Predict this person's rating for each row of `X`."""
        return np.clip(self.predict_unclipped(X), *self.model.rating_range_)

    def predict_unclipped(self, X: Table) -> Floats:
        """Predict without keeping to the scale, so that the best items do not tie."""
        return self._by_blocks(X, lambda rows: self._sums(rows, self.block).mean(0))

    @property
    def _fields(self) -> list[Hashable]:
        roles = roles_of(self.model)
        return [roles.item, *roles.attributes]

    def _sums(self, rows: pd.DataFrame, block: Floats, drawn: bool = False) -> Floats:
        """Add the person to the rows' parts, by (draw, row)."""
        return self.model.parts(rows, self._fields, drawn).plus(block).offsets.T

    def _by_blocks(self, X: Table, summary: Callable[[pd.DataFrame], Floats]) -> Floats:
        """Apply `summary` to a few rows at a time."""
        item, table = self._fields[0], as_table(X).reset_index(drop=True)
        require_columns(table, self._fields)
        warn_if_unknown(table, {item: self.model.vocabularies()[item]})
        blocks = in_blocks(table, len(self.block))
        return np.concatenate([*map(summary, blocks)], axis=-1)


class BayesianNewUser(NewUser):
    """A `NewUser` who also has a block and a steadiness drawn for each draw."""

    def __init__(
        self, model: RatingModel, ratings: pd.DataFrame, person: Person
    ) -> None:
        super().__init__(model, ratings, person.block)
        assert person.drawn_block is not None and person.steadiness is not None
        assert model.posterior_ is not None
        self.drawn_block, self.steadiness = person.drawn_block, person.steadiness
        self.posterior = model.posterior_

    def predict_unclipped(self, X: Table) -> Floats:
        if self.model.is_additive:  # uncertainty changes no mean, so skip its cost
            return super().predict_unclipped(X)
        return self._forecast(X, self.posterior.rating_of)

    def predict_draws(self, X: Table) -> Floats:
        """Return each draw's expected rating, unclipped, with the axes (draw, row)."""
        return self._forecast(X, self.posterior.draws_of)

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return `(low, high)`: a new rating falls between with probability `level`."""
        ends = self._forecast(X, lambda one: self.posterior.interval_of(one, level))
        low, high = ends.clip(*self.model.rating_range_)
        return low, high

    def _forecast(self, X: Table, summary: Callable[[Forecast], Floats]) -> Floats:
        def some(rows: pd.DataFrame) -> Floats:
            steadiness = self.steadiness * self.posterior.steadiness(rows, self._fields)
            drawn = self._sums(rows, self.drawn_block, drawn=True)
            return summary(Forecast(self._sums(rows, self.block), drawn, steadiness.T))

        return self._by_blocks(X, some)


def fold_in(
    model: RatingModel, ratings: Table, random_state: int | None = 0
) -> NewUser:
    """Learn one person's weight and factors, with the rest of a model held still.

    The update is the model's own: a ridge regression towards its prior for a user,
    kept non-negative if its factors are, and solved once for each of its draws.
    `HierarchicalFM` also reads which items they rated, and learns how steady they are.

    Parameters
    ----------
    model : a model fitted on a table of users and items
    ratings : table
        The person's items and their `rating`, and any attributes that the model
        reads. Unknown items are counted in an `UnknownIdWarning`. If most are unknown,
        and no attribute describes them, that is an error. A repeated item keeps its
        latest rating.
    random_state : int or None
        For the person's draws.

    Returns
    -------
    person
        Pass it to `recommend`, or call its `predict`. From a Bayesian model it also
        has `predict_interval` and `predict_draws`. Their rows need no user column.

    References
    ----------
    Salakhutdinov and Mnih (2008), *Bayesian probabilistic matrix factorization using
    Markov chain Monte Carlo*, for a user's conditional.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> model = fb.GibbsFM().fit(train[["user", "item"]], train["rating"])
    >>> me = fb.fold_in(model, {"item": [1, 260, 296], "rating": [2, 5, 4.5]})
    >>> me.predict_draws({"item": [1196, 1210]}).shape
    (175, 2)
    """
    roles_of(model)  # refuses what is no model of users and items
    if not isinstance(model, RatingModel):
        raise TypeError(
            f"{type(model).__name__} is not a model of ratings. To make a list for "
            "someone new from their choices, use Recommender.recommend_for."
        )
    table = _checked(model, ratings)
    rng = np.random.default_rng(random_state)
    person = model.new_user(table, table["rating"].to_numpy(), rng)
    if model.posterior_ is None:
        return NewUser(model, table, person.block)
    return BayesianNewUser(model, table, person)


def _checked(model: RatingModel, ratings: Table) -> pd.DataFrame:
    """Catch the slips of someone typing their own ratings."""
    roles, table = roles_of(model), as_table(ratings, "ratings")
    for role, name in [("rating", "rating"), ("item", roles.item)]:
        found = column_named(role, table)
        if name not in table and found not in roles.attributes:
            table = table.rename(columns={found: name})
    require_columns(table, [roles.item, "rating", *roles.attributes], "ratings")
    r = finite_numbers(table["rating"], "rating")
    if roles.user in table and (n_users := table[roles.user].nunique()) > 1:
        raise ValueError(f"fold_in takes one user's ratings, but these have {n_users}.")
    check_on_scale(r, model.rating_range_)
    items, known = table[roles.item], model.vocabularies()[roles.item]
    typed_items(items, known, model.describes_items(table))
    table = table.assign(rating=r)
    if roles.describing("rating"):
        return table
    item = Vocabulary(items).positions(items)
    return table.iloc[latest_rows(item, table.get(time_column(table)))]
