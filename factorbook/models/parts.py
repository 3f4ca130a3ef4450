"""A prediction taken apart into offsets and vectors, and the prior of a new user.

Split a row's fields into those of the user and those of the item. Every model of the
book then predicts

    offset(user's) + offset(item's) − offset(no fields) + vector · vector,

which makes lists a matrix product, and a new user a ridge regression (chapter 13).
An offset is the constant, plus the fields' biases and the pairs among them.
A Bayesian model has one such split for each draw. Any other has a single draw. In an
ordered model the sum is a hidden score, and its `Predictive` turns that into a rating.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from factorbook.common.arrays import Floats, Floats32
from .solvers.als import LEAST_PENALTY, MOST_PENALTY

type FlatParts = tuple[Floats, np.ndarray]


class Parts(NamedTuple):
    """In the ratings' units, with the axes (row, draw) and (row, draw, factor)."""

    offsets: Floats
    vectors: np.ndarray

    def plus(self, blocks: np.ndarray) -> "Parts":
        """Add an id to each row: its weight and factors, by ([row,] draw, entry)."""
        weights, factors = blocks[..., 0], blocks[..., 1:].astype(self.vectors.dtype)
        pairs = np.einsum("...f,...f->...", self.vectors, factors)
        return Parts(self.offsets + weights + pairs, self.vectors + factors)


class UserPrior(NamedTuple):
    """What is believed of a user's weight and factors before any of their ratings.

    Folding in adds penalty · (entry − mean)² for each entry to the squared errors.
    Both arrays are in the ratings' units, with the axes (draw, entry), and the weight
    is the first entry. An infinite penalty holds an entry at its mean.
    """

    mean: Floats
    penalty: Floats
    non_negative: bool = False


class Person(NamedTuple):
    """Someone folded in. Their block, by (draw, entry), is its mean given each draw.

    A Bayesian model also draws one, and a number that multiplies their noise precision.
    """

    block: Floats
    drawn_block: Floats | None = None
    steadiness: Floats | None = None


class Forecast(NamedTuple):
    """The sums of some rows' parts, and their ids' steadiness, each by (draw, row).

    Whatever the fit never saw is at its expected value in `mean`, and drawn in `drawn`.
    """

    mean: Floats
    drawn: Floats
    steadiness: Floats


class Predictive(Protocol):
    """How a Bayesian model gets from the sum of the parts to a rating."""

    @property
    def noise_sd(self) -> Floats:
        """Each draw's standard deviation of the noise, at a steadiness of 1."""

    def steadiness(self, rows: pd.DataFrame, fields: Collection[Hashable]) -> Floats:
        """Return what the named ids multiply the noise precision by, by (row, draw)."""

    def rating_of(self, forecast: Forecast) -> Floats:
        """Return each row's expected rating."""

    def draws_of(self, forecast: Forecast) -> Floats:
        """Return the expected rating by (draw, row)."""

    def interval_of(self, forecast: Forecast, level: float) -> Floats:
        """Return the two ends of each row's interval for a new rating."""

    def probability_above(
        self, scores: Floats, bar: float, steadiness: Floats
    ) -> Floats32:
        """Roughly, from mean sums by (user, item) and steadiness by (user, draw)."""


def flat(parts: Parts) -> FlatParts:
    """Lay the draws side by side, so that one dot product adds them all up."""
    n_rows, n_draws, rank = parts.vectors.shape
    return parts.offsets.mean(axis=1), parts.vectors.reshape(n_rows, n_draws * rank)


def ridge_fold_in(
    items: Parts,
    r: Floats,
    prior: UserPrior,
    noise_sd: Floats | None,
    rng: np.random.Generator,
) -> Person:
    """Solve a ridge regression for each draw. With its `noise_sd`, draw a block too."""
    # By draw and row, the prediction is g + H · block.
    g, vectors = items
    H = np.concatenate([np.ones((*g.shape, 1)), vectors], axis=-1).swapaxes(0, 1)
    t, Ht = r - g.T, H.swapaxes(1, 2)
    penalty = prior.penalty.clip(LEAST_PENALTY, MOST_PENALTY)
    A = Ht @ H + penalty[..., None] * np.eye(H.shape[-1])
    b = Ht @ t[..., None] + (penalty * prior.mean)[..., None]

    if prior.non_negative:
        # With A = C Cᵀ, the loss is ‖Cᵀ θ − C⁻¹ b‖² plus a constant.
        C = np.linalg.cholesky(A)
        systems = zip(C.swapaxes(1, 2), np.linalg.solve(C, b)[..., 0], strict=True)
        return Person(np.array([nnls(*one)[0] for one in systems]))
    if noise_sd is None:
        return Person(np.linalg.solve(A, b)[..., 0])

    # A⁻¹ C ε has the covariance A⁻¹, and this A is chapter 12's divided by τ.
    C, epsilon = np.linalg.cholesky(A), rng.standard_normal(b.shape)
    push = noise_sd[:, None, None] * C @ epsilon
    solved = np.linalg.solve(A, np.concatenate([b, b + push], axis=-1))
    return Person(solved[..., 0], solved[..., 1], np.ones(len(A)))
