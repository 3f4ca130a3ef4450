"""A factorization machine of what people choose (chapter 15).

A penalty shrinks a score towards 0. But with no evidence of taste, the best guess that
a user chooses an item is the share of all users who did. No fixed amount of shrinkage
suits both sparse and dense tables, so it is learned from held-out choices.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats, Floats32
from factorbook.common.checks import check_amount, check_count, checked_amounts
from factorbook.common.resources import check_memory, one_blas_thread, thread_count
from factorbook.common.state import Arrays, State, named_arrays
from factorbook.evaluation.gains import mean_gain
from factorbook.evaluation.ranking import DEPTH, ndcg_of, top_positions
from factorbook.features.attributes import id_table, warn_of_unread
from factorbook.features.choices import (
    refuse_unread_numbers,
    strength_of_counts,
    typical_count,
)
from factorbook.features.columns import find_columns
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vocabulary import Vocabulary
from .base import ScoringModel
from .parts import Parts
from .predictive import in_pieces
from .solvers.implicit import Attributes, choice_bytes, fit_factors, noise_penalty
from .tuning import Setting

SHRINKAGES = (0.999, 0.9, 0.75, 0.5, 0.0)  # with the first, factors only break ties
HELD_OUT, FEW_USERS, MOST_USERS = 0.2, 30, 1000
SHORTLIST, SCORES_AT_ONCE = 300, 2**21


@dataclass(repr=False, eq=False)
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

    rank: int = 64
    confidence: float = 3
    penalty: Setting = "auto"
    n_iter: int = 10
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0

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
        table = as_table(X)
        columns = find_columns(table, "X")
        roles = Roles(columns.user, columns.item)
        if counts is None:
            counts = table.get(columns.amount)
        if counts is None:
            refuse_unread_numbers(table, columns, "Pass it as counts=, or drop it.")
        given = np.ones(len(table)) if counts is None else counts
        amounts = checked_amounts(given, len(table), "count")
        people, user = id_table(table[roles.user], users, "user")
        things, item = id_table(table[roles.item], items, "item")
        read = [*people.attributes, *things.attributes, getattr(counts, "name", None)]
        warn_of_unread(table, columns, read, "ImplicitFM")
        shape = len(people.ids), len(things.ids)
        check_memory(choice_bytes(shape, len(table), self.rank))

        C = sparse.csr_array((amounts, (user, item)), shape)
        C.eliminate_zeros()
        C.data = strength_of_counts(C.data, typical_count(C.data))
        C.data *= self.confidence
        self.fit_confidences(C, (people.Z, things.Z))
        self.roles_: Roles = roles
        self.users_, self.items_ = people.ids, things.ids
        return self

    def fit_confidences(self, C: sparse.csr_array, attributes: Attributes) -> Floats32:
        """Fit each chosen cell's c. Return the factors of the users' attributes."""
        penalty = noise_penalty(C) if self.penalty == "auto" else float(self.penalty)
        rng = np.random.default_rng(self.random_state)
        fit = partial(
            fit_factors, attributes=attributes, rank=self.rank, penalty=penalty,
            rng=rng, n_threads=thread_count(self.n_threads),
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
        return of_users.of_attributes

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

        def some(at: slice) -> Floats:
            return self.parts(table.iloc[at], vocabularies).offsets[:, 0]

        return in_pieces(some, len(table), self.U_.shape[1] // 8 + 1, 1)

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
        own = named_arrays(self, "U V item_offsets penalty shrinkage", "_")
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

    def _blocks(self, name: Hashable, ids: pd.Series) -> Floats32:
        """Return each id's bias and then its factors."""
        positions = self.vocabularies()[name].positions(ids)
        if name == self.roles_.item:
            blocks = np.c_[self.item_offsets_[positions], self.V_[positions]]
            return blocks * (positions >= 0)[:, None]
        factors = self.U_[positions]
        if (positions < 0).any():
            factors[positions < 0] = self.U_.mean(axis=0)
        return np.pad(factors, [(0, 0), (1, 0)])


def popularity(C: sparse.csr_array) -> Floats32:
    """Return the share of the users who chose each item."""
    n_users = np.count_nonzero(C.count_nonzero(1))
    return (C.count_nonzero(0) / n_users).astype(np.float32)


def hold_out(
    C: sparse.csr_array, rng: np.random.Generator
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Split off a fifth of some users' choices. Each user keeps at least one."""
    lengths = np.diff(C.indptr)
    n_held = np.minimum(HELD_OUT * lengths + rng.random(len(lengths)), lengths - 1)
    n_held[rng.permutation(np.flatnonzero(n_held >= 1))[MOST_USERS:]] = 0
    is_held = np.zeros(C.nnz, bool)
    for user in np.flatnonzero(n_held >= 1):
        places = rng.choice(lengths[user], int(n_held[user]), replace=False)
        is_held[C.indptr[user] + places] = True
    kept, held = C.copy(), C.copy()
    kept.data[is_held], held.data[~is_held] = 0, 0
    kept.eliminate_zeros()
    held.eliminate_zeros()
    return kept, held


def choose_shrinkage(
    U: Floats32, V: Floats32, kept: sparse.csr_array, held: sparse.csr_array
) -> float:
    """Return the strongest shrinkage within one standard error of the best NDCG."""
    users, shares = np.flatnonzero(held.count_nonzero(1)), popularity(kept)
    if not len(users):
        return SHRINKAGES[0]
    blocks, bonus = [], np.zeros_like(shares)
    bonus[top_positions(shares[None], SHORTLIST // 2)] = 100  # always on the shortlist
    for some in map(list, batched(users, SCORES_AT_ONCE // len(V) + 1)):
        scores, is_hit = U[some] @ V.T, held[some].astype(bool).toarray()
        scores[kept[some].nonzero()] = -1e9
        best = top_positions(scores + bonus, SHORTLIST)
        own, hits = (np.take_along_axis(one, best, 1) for one in (scores, is_hit))
        mixed = ((1 - s) * own + s * shares[best] for s in SHRINKAGES)
        lists = (np.take_along_axis(hits, top_positions(m, DEPTH), 1) for m in mixed)
        blocks.append([ndcg_of(one, is_hit.sum(axis=1)) for one in lists])
    ndcg = np.concatenate(blocks, axis=1)
    losses = [mean_gain(ndcg[ndcg.mean(axis=1).argmax()] - one) for one in ndcg]
    if len(users) < FEW_USERS and not losses[0].is_real:  # their error is a rough guess
        return SHRINKAGES[0]
    return next(s for s, loss in zip(SHRINKAGES, losses, strict=True) if loss.is_slight)
