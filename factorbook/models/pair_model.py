"""What the models of a user and an item alone have in common."""

from abc import abstractmethod
from collections.abc import Collection, Hashable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import checked_ratings
from factorbook.common.state import Arrays, State
from factorbook.features.columns import find_columns, latest_rows
from factorbook.features.roles import Roles
from factorbook.features.tables import (
    Table,
    as_table,
    column_names,
    remember_inputs,
    require_columns,
)
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vocabulary import Vocabulary
from .base import RatingModel
from .parts import Parts


class Pairs(NamedTuple):
    """Rating `r[n]` is by user number `user[n]` of `users`, and likewise its item."""

    user: Positions
    item: Positions
    r: Floats
    users: Vocabulary
    items: Vocabulary

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)


class Blocks(NamedTuple):
    """A pair's prediction is `constant`, both weights and the factors' dot product.

    Each table has a row for each id, and a last one for an unknown id. A row holds
    the weight and then the factors.
    """

    constant: float
    users: Floats
    items: Floats


class PairModel(RatingModel):
    """A model of (user, item) pairs, which predicts from its `blocks`.

    X holds columns with usual names for a user and an item, or just two columns in
    that order.
    """

    roles_: Roles

    @abstractmethod
    def fit_pairs(self, pairs: Pairs) -> None:
        """Learn from checked ratings, and store the result."""

    @abstractmethod
    def blocks(self) -> Blocks:
        """Return the fitted weights and factors."""

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the ratings of some pairs.

        Parameters
        ----------
        X : DataFrame, dict of lists or 2-D array, with n rows
            Its user and item are found by their names, or else by their order.
        y : n ratings
            A repeated pair keeps its latest rating, or with no times its last.

        Returns
        -------
        This model.
        """
        table = as_table(X)
        columns, r = find_columns(table, "X"), checked_ratings(y, len(table))
        roles = Roles(columns.user, columns.item)
        users, items = Vocabulary(table[roles.user]), Vocabulary(table[roles.item])
        user = users.positions(table[roles.user])
        item = items.positions(table[roles.item])
        rows = latest_rows(user * len(items) + item, table.get(columns.time))
        r = r[rows]
        self.fit_pairs(Pairs(user[rows], item[rows], r, users, items))
        self.roles_, self.users_, self.items_ = roles, users, items
        self.rating_range_ = (float(r.min()), float(r.max()))
        remember_inputs(self, table.shape[1], column_names(table))
        return self

    def predict_unclipped(self, X: Table) -> Floats:
        check_is_fitted(self)
        table, vocabularies = as_table(X), self.vocabularies()
        require_columns(table, list(vocabularies))
        warn_if_unknown(table, vocabularies)
        return self.parts(table, vocabularies).offsets[:, 0]

    def vocabularies(self) -> dict[Hashable, Vocabulary]:
        return {self.roles_.user: self.users_, self.roles_.item: self.items_}

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        constant, *tables = self.blocks()
        shape = (len(rows), 1, tables[0].shape[1] - 1)
        parts = Parts(np.full(shape[:2], constant), np.zeros(shape))
        for (name, ids), table in zip(self.vocabularies().items(), tables, strict=True):
            if name in fields:  # an unknown id's position, -1, picks the last row
                parts = parts.plus(table[ids.positions(rows[name]), None])
        return parts

    @abstractmethod
    def get_state(self) -> Arrays:
        ids = self.users_.get_state("users") | self.items_.get_state("items")
        return super().get_state() | self.roles_.get_state() | ids

    @abstractmethod
    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.roles_ = Roles.from_state(state)
        self.users_ = Vocabulary.from_state(state, "users", self.roles_.user)
        self.items_ = Vocabulary.from_state(state, "items", self.roles_.item)
