"""A factorization machine of what people choose (chapter 15)."""

from collections.abc import Collection, Hashable
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from factorbook.arrays import Floats, Singles
from factorbook.checks import check_amount, check_count
from factorbook.features.attributes import roster, warn_of_unread
from factorbook.features.choices import (
    checked_counts,
    refuse_unread_numbers,
    strength_of_counts,
    typical_count,
)
from factorbook.features.columns import find_columns
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.base import ScoringModel
from factorbook.models.parts import Parts
from factorbook.models.popularity_prior import choose_shrinkage, hold_out, popularity
from factorbook.models.resources import (
    check_memory,
    choice_bytes,
    one_blas_thread,
    thread_count,
)
from factorbook.models.solvers.implicit import fit_factors, noise_penalty
from factorbook.models.tuning import Setting
from factorbook.state import Arrays, State, attribute_arrays


class ImplicitFM(ScoringModel):
    """Factors fitted to every cell of the table: 1 for a choice, and 0 for a blank.

    Prediction: u_i·v_j, a score for ranking. Pass the model to `recommend`. With the
    default penalty it is shrunk towards p_j, the share of the users who chose the item:
    (1 − s) u_i·v_j + s p_j. The shrinkage s is chosen on held-out choices.

    Loss: Σ (1 + c_ij) (chosen_ij − u_i·v_j)² over all pairs, plus
    penalty · Σ ‖u_i − m_i‖², and the same for the items. A blank has c = 0. A choice
    has c = `confidence` · log(1 + count) / log(1 + the median count). The mean m_i is
    the sum of the factors of the id's attributes, or 0 if there are none.

    Update: chapter 5's, with the Gram matrix in place of the blanks.

    An id that has attributes but no choices gets its m. An unknown user is the
    average one, and an unknown item scores 0.

    Parameters
    ----------
    rank : int
        The number of factors.
    confidence : float
        The extra weight of a typical choice.
    penalty : float or "auto"
        "auto" switches off the factors that a random table of this size would have.
        A number gives the plain model, with s = 0.
    n_iter : int
        The number of sweeps. With "auto", the last half follow the choice of s.
    n_threads : int or None
        None uses every core.
    random_state : int, Generator or None

    Attributes
    ----------
    users_, items_ : Vocabulary
    U_, V_ : arrays, with a row of factors for each of those ids
        `U_` is already multiplied by 1 − s.
    item_offsets_ : array
        Each item's s p_j.
    penalty_, shrinkage_ : float

    References
    ----------
    Hu, Koren and Volinsky (2008), *Collaborative filtering for implicit feedback
    datasets*.

    Examples
    --------
    >>> choices = fb.load_movielens()[["user", "item"]]
    >>> model = fb.ImplicitFM(rank=32).fit(choices)
    >>> fb.recommend(model, choices, user=15, n=3).shape
    (3, 2)
    """

    roles_: Roles

    def __init__(
        self,
        rank: int = 64,
        confidence: float = 3,
        penalty: Setting = "auto",
        n_iter: int = 10,
        n_threads: int | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.rank = rank
        self.confidence = confidence
        self.penalty = penalty
        self.n_iter = n_iter
        self.n_threads = n_threads
        self.random_state = random_state

    @one_blas_thread()
    def fit(
        self,
        X: Table,
        counts: ArrayLike | None = None,
        users: pd.DataFrame | None = None,
        items: pd.DataFrame | None = None,
    ) -> Self:
        """Fit some choices.

        Parameters
        ----------
        X : table of n rows, with a user and an item
            Each row is a choice, whatever its rating. Repeated rows add up.
        counts : n numbers ≥ 0, or None
            How often each was chosen. By default, a `count` column of X, or else 1.
        users, items : DataFrames indexed by id, or None
            Attributes. Text is a category, "a|b" or a list is a set, and a number is
            a number. They may hold ids that have no choices.

        Returns
        -------
        This model.
        """
        check_count("rank", self.rank, 1)
        check_count("n_iter", self.n_iter, 1)
        check_amount("confidence", self.confidence, auto=False, zero=False)
        check_amount("penalty", self.penalty, zero=False)
        n_threads, table = thread_count(self.n_threads), as_table(X)
        columns = find_columns(table, "X")
        roles = Roles(columns.user, columns.item)
        if counts is None:
            counts = table.get(columns.amount)
        amounts = np.ones(len(table))
        if counts is not None:
            amounts = checked_counts(counts, len(table))
        else:
            refuse_unread_numbers(
                table, columns, "Pass it as counts=, or leave it out."
            )
        people, user = roster(table[roles.user], users, "user")
        things, item = roster(table[roles.item], items, "item")
        read = [*people.attributes, *things.attributes, getattr(counts, "name", None)]
        warn_of_unread(table, columns, read, "ImplicitFM")
        shape = len(people.ids), len(things.ids)
        check_memory(choice_bytes(shape, len(table), self.rank))

        C = sparse.csr_array((amounts, (user, item)), shape)
        C.eliminate_zeros()
        C.data = strength_of_counts(C.data, typical_count(C.data))
        C.data *= self.confidence
        penalty = noise_penalty(C) if self.penalty == "auto" else float(self.penalty)
        rng = np.random.default_rng(self.random_state)
        fit = partial(
            fit_factors, attributes=(people.Z, things.Z), rank=self.rank,
            penalty=penalty, rng=rng, n_threads=n_threads,
        )  # fmt: skip
        shrinkage, start, n_iter = 0.0, None, self.n_iter
        if self.penalty == "auto":
            kept, held = hold_out(C, rng)
            n_iter = n_iter // 2 or 1
            start = fit(kept, n_iter=self.n_iter - n_iter or 1)
            shrinkage = choose_shrinkage(start[0].factors, start[1].factors, kept, held)
        of_users, of_items = fit(C, n_iter=n_iter, start=start)
        self.U_, self.V_ = (1 - shrinkage) * of_users.factors, of_items.factors
        self.item_offsets_ = shrinkage * popularity(C)
        self.penalty_, self.shrinkage_ = penalty, shrinkage
        self.roles_, self.users_, self.items_ = roles, people.ids, things.ids
        return self

    def predict(self, X: Table) -> Floats:
        """Score some pairs. A score is not a probability, and may leave 0 to 1.

        Parameters
        ----------
        X : table of n rows, with a user and an item

        Returns
        -------
        array of shape (n,)
        """
        check_is_fitted(self)
        table, vocabularies = as_table(X), self.vocabularies()
        require_columns(table, list(vocabularies))
        warn_if_unknown(table, vocabularies)
        size = 2**22 // self.U_.shape[1] + 1
        blocks = (table.iloc[n : n + size] for n in range(0, len(table), size))
        return np.concatenate(
            [self.parts(rows, vocabularies).offsets[:, 0] for rows in blocks]
        )

    def vocabularies(self) -> dict[Hashable, Vocabulary]:
        return {self.roles_.user: self.users_, self.roles_.item: self.items_}

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        n, rank = len(rows), self.U_.shape[1]
        parts = Parts(np.zeros((n, 1)), np.zeros((n, 1, rank), np.float32))
        for name in (name for name in self.vocabularies() if name in fields):
            parts = parts.plus(self._blocks(name, rows[name])[:, None])
        return parts

    def get_state(self) -> Arrays:
        ids = self.users_.get_state("users") | self.items_.get_state("items")
        own = attribute_arrays(self, ("U", "V", "item_offsets", "penalty", "shrinkage"))
        return self.roles_.get_state() | ids | own

    def set_state(self, state: State) -> None:
        self.roles_ = Roles.from_state(state)
        self.users_ = Vocabulary.from_state(state, "users", self.roles_.user)
        self.items_ = Vocabulary.from_state(state, "items", self.roles_.item)
        self.U_ = state.floats("U", len(self.users_), "rank")
        self.V_ = state.floats("V", len(self.items_), "rank")
        self.item_offsets_ = state.floats("item_offsets", len(self.items_))
        self.penalty_ = float(state.amounts("penalty"))
        self.shrinkage_ = float(state.amounts("shrinkage"))

    def _blocks(self, name: Hashable, ids: pd.Series) -> Singles:
        """Return each id's offset and then its factors."""
        positions = self.vocabularies()[name].positions(ids)
        if name == self.roles_.item:
            blocks = np.c_[self.item_offsets_[positions], self.V_[positions]]
            return blocks * (positions >= 0)[:, None]
        factors = self.U_[positions]
        if (positions < 0).any():
            factors[positions < 0] = self.U_.mean(axis=0)
        return np.pad(factors, [(0, 0), (1, 0)])
