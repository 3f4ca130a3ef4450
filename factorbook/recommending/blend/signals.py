"""Four ways to score what a user will choose next (chapter 15).

They are EASE, `ImplicitFM`'s factors, what others chose next, and popularity.
Each has `scores(histories, means)`, by (user, item), and `shares(history, mean, item)`:
what each row of one user's history adds to that item's score. `means` holds what the
users' attributes say of their factors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorbook.common.arrays import Floats, Floats32
from factorbook.models.solvers.ease import Ease
from factorbook.models.solvers.implicit import STEPS_TO_CONVERGE, FixedSide, improve
from factorbook.models.solvers.sequence import Followers
from .histories import Histories

OLD_CHOICE = 0.1  # what is left of a choice's weight, however long ago it was


@dataclass(frozen=True)
class ItemToItem[Weights: (Ease, Followers)]:
    """A weight for each pair of items, applied to a history whose old choices fade.

    A choice's weight halves with every `half_life` later ones, but has a `floor`. With
    `memory` later ones, it is dropped.
    """

    weights: Weights
    half_life: float
    floor: float = OLD_CHOICE
    memory: float = np.inf

    def scores(self, histories: Histories, means: Floats32) -> Floats32:
        return self.weights.scores(histories.matrix(self._recency(histories)))

    def shares(self, history: Histories, mean: Floats32, item: int) -> Floats:
        weights = self.weights.weights_to(item)[history.item]
        return history.strength * self._recency(history) * weights

    def _recency(self, histories: Histories) -> Floats:
        age = histories.n_later
        return (age < self.memory) * (self.floor + 2.0 ** (-age / self.half_life))


@dataclass(frozen=True)
class Factors:
    """ImplicitFM's item factors, with each user folded in from their history."""

    V: Floats32
    of_attributes: Floats32  # the factors of the users' attributes
    is_chosen: np.ndarray  # by anyone: no other item's blanks count
    confidence: float
    penalty: float

    @cached_property
    def _fixed(self) -> FixedSide:
        return FixedSide.of(self.V * self.is_chosen[:, None])

    def scores(self, histories: Histories, means: Floats32) -> Floats32:
        C = histories.matrix(self.confidence)
        rotation, _, gram = self._fixed
        fixed = FixedSide(rotation, self._rotated, gram)
        U = improve(means, C, fixed, self.penalty, means, STEPS_TO_CONVERGE)
        has_none = np.diff(C.indptr) == 0
        U[has_none] = means[has_none]
        return U @ self.V.T

    def shares(self, history: Histories, mean: Floats32, item: int) -> Floats:
        # The score is v·A⁻¹b, and b has a term for each choice.
        H = self._rotated[history.item].astype(float)
        c = self.confidence * history.strength.astype(float)
        A = np.diag(self._fixed.gram + self.penalty) + (H.T * c) @ H
        return np.where(c > 0, 1 + c, 0) * (H @ np.linalg.solve(A, self._rotated[item]))

    @cached_property
    def _rotated(self) -> Floats32:
        return self.V @ self._fixed.rotation


@dataclass(frozen=True)
class Popularity:
    """The same for everyone. The 1 lets an item that nobody has chosen be ranked."""

    counts: Floats32

    def scores(self, histories: Histories, means: Floats32) -> Floats32:
        return np.tile(self.counts + 1, (histories.shape[0], 1))

    def shares(self, history: Histories, mean: Floats32, item: int) -> Floats:
        return np.zeros(len(history.item))


type Signal = ItemToItem | Factors | Popularity
