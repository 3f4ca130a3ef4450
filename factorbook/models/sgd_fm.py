"""The factorization machine, fitted by stochastic gradient descent (chapters 3 and 4).

The loss is Σ (ŷ − y)² + λ_w ‖w‖² + λ_v ‖V‖². Each step looks at one row, and
charges each of its columns the share 1/n_j of that column's penalty, where n_j
counts the rows that use column j. So a step touches only the row's own columns,
and an epoch charges every penalty exactly once.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from factorbook.common.arrays import Floats, Positions, Unsigned
from factorbook.common.checks import check_amount, check_count
from factorbook.common.progress import progress
from factorbook.common.resources import check_memory
from factorbook.common.state import Arrays, State, named_arrays
from factorbook.features.tables import Table
from factorbook.features.vectorizer import Vectorizer
from .fm_base import PenalisedFM
from .fm_input import TrainingSet, training_set
from .solvers.fm import Parameters, fm_predict
from .solvers.kernel import kernel
from .tuning import Setting, choose_penalty, make_folds

# The default rate is this over the largest ‖x‖², which is 2 for a user and an item.
RATE_TIMES_NORM = 0.04
INITIAL_SD = 0.05
# Ratings are standardised, so predicting their mean has a squared error of 1.
DIVERGED_ERROR = 100.0


@dataclass(repr=False, eq=False)
class SgdFM(PenalisedFM):
    """A factorization machine, fitted by stochastic gradient descent.

    Prediction: w0 + Σ_j w_j x_j + Σ_{j<l} (v_j·v_l) x_j x_l, clipped to the range
    of the training ratings.

    Loss: Σ (prediction − rating)² + weight_penalty·‖w‖² + factor_penalty·‖V‖².

    Update: one row at a time, against the gradient of that row's share of the loss.

    An unknown id has no column, so it adds nothing and the rest is still used.
    With ids alone and the default `weight_penalty`, w0 and the items' weights are then
    shifted against each other, to put an unknown item at `Baseline`'s level.

    The fit runs on standardised ratings and on columns scaled to within ±1, so
    the settings mean the same on any scale. The attributes are in the original
    units.

    Parameters
    ----------
    rank : int
        The number of factors in each v_j.
    weight_penalty, factor_penalty : float or "auto"
        "auto" chooses them on held-out training ratings, then refits on them all.
        Factors that do not help are switched off, by an infinite penalty.
    learning_rate : float or "auto"
        The first epoch's rate, which then falls towards zero. "auto" is lowered until
        the fit does not diverge.
    n_iter : int
        The number of epochs.
    features : Vectorizer or None
        How to encode a table. By default whole numbers and text are ids, fractions
        are numbers, and a time is left out.
    random_state : int, Generator or None

    Attributes
    ----------
    w0_ : float
    w_ : array of shape (p,)
    V_ : array of shape (p, rank)
    features_ : the fitted Vectorizer, or None after a design matrix
    weight_penalty_, factor_penalty_, learning_rate_ : float

    References
    ----------
    Rendle (2010), *Factorization machines*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> model = fb.SgdFM(rank=3, weight_penalty=3, factor_penalty=10)
    >>> model.fit(train[["user", "item"]], train["rating"]).factors("item").shape
    (100, 3)
    """

    rank: int = 10
    weight_penalty: Setting = "auto"
    factor_penalty: Setting = "auto"
    learning_rate: Setting = "auto"
    n_iter: int = 50
    features: Vectorizer | None = None
    random_state: int | np.random.Generator | None = 0

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the ratings.

        Parameters
        ----------
        X : a table, or a design matrix that is already encoded, with n rows
        y : n ratings
            A repeated pair keeps its latest rating, unless X has its context.

        Returns
        -------
        This model.
        """
        check_count("rank", self.rank, 0)
        check_count("n_iter", self.n_iter, 1)
        check_amount("weight_penalty", self.weight_penalty)
        check_amount("factor_penalty", self.factor_penalty)
        check_amount("learning_rate", self.learning_rate, zero=False)
        data = training_set(X, y, self.features).in_use()
        check_memory(40 * data.X.nnz + 24 * len(data.scales) * (int(self.rank) + 1))
        if self.learning_rate != "auto":
            return self._fit_at(self.learning_rate, data)
        rate = RATE_TIMES_NORM / max(float(data.X.power(2).sum(axis=1).max()), 1)
        while True:
            try:
                return self._fit_at(rate, data)
            except DivergenceError:  # a few huge ratings, such as play counts, do this
                rate /= 4

    def get_state(self) -> Arrays:
        own = named_arrays(self, "factor_penalty learning_rate", "_")
        return super().get_state() | own

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.factor_penalty_ = float(state.amounts("factor_penalty"))
        self.learning_rate_ = float(state.amounts("learning_rate"))

    def _user_factor_penalty(self) -> float:
        return self.factor_penalty_

    def _fit_at(self, rate: float, data: TrainingSet) -> Self:
        rng = np.random.default_rng(self.random_state)
        lambda_w, lambda_v = self._penalties(data.X, data.y, rate, rng)
        parameters = fit_sgd(
            data.X, data.y, self.rank, lambda_w, lambda_v, rate, self.n_iter, rng
        )
        self._remember_fit(data, *parameters)
        self.weight_penalty_, self.factor_penalty_ = lambda_w, lambda_v
        self.learning_rate_ = rate
        return self

    def _penalties(
        self, X: sparse.csr_array, y: Floats, rate: float, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Choose the weights' penalty without factors, and then the factors'."""
        folds = make_folds(len(y), rng)
        seed = rng.integers(2**32)  # every trial gets the same start and shuffles

        def trial(
            lambda_w: float, lambda_v: float, fit: Positions, held: Positions
        ) -> Floats:
            rank = self.rank if lambda_v < np.inf else 0
            parameters = fit_sgd(
                X[fit], y[fit], rank, lambda_w, lambda_v, rate, self.n_iter,
                np.random.default_rng(seed),
            )  # fmt: skip
            return fm_predict(X[held], *parameters)

        lambda_w, lambda_v = self.weight_penalty, self.factor_penalty
        if lambda_w == "auto":
            lambda_w = choose_penalty(
                lambda penalty, fit, held: trial(penalty, np.inf, fit, held),
                y, folds, "weight_penalty",
            )  # fmt: skip
        if lambda_v == "auto":
            lambda_v = choose_penalty(
                partial(trial, lambda_w), y, folds if self.rank else [],
                "factor_penalty", needs_clear_gain=True,
            )  # fmt: skip
        return lambda_w, lambda_v


class DivergenceError(ValueError):
    """The steps grew instead of converging."""


def fit_sgd(
    X: sparse.csr_array,
    y: Floats,
    rank: int,
    lambda_w: float,
    lambda_v: float,
    rate: float,
    n_epochs: int,
    rng: np.random.Generator,
) -> Parameters:
    """Return `w0, w, V` for standardised ratings `y`.

    The rate falls in a straight line towards zero, so that the steps converge.
    """
    n, p = X.shape
    counts = np.bincount(X.indices, minlength=p)
    share = 1 / np.maximum(counts, 1)
    w0, w = 0.0, np.zeros(p)
    V = rng.normal(0, INITIAL_SD, (p, rank))
    V[counts == 0] = 0  # no step reaches these, and the penalty's minimum is 0

    # Jumping between rows at random would spend most of the time waiting for
    # memory. So the rows are shuffled once, and each epoch shuffles runs of them.
    shuffle = rng.permutation(n)
    X, y = X[shuffle], y[shuffle]
    # Unsigned positions spare Numba a test for negative indexing at every access.
    indptr, indices = X.indptr.astype(np.uintp), X.indices.astype(np.uint32)
    run_length = min(max(n // 1000, 1), 64)
    run_starts = np.arange(0, n, run_length)

    for epoch in progress(range(n_epochs), "epochs"):
        step = rate * (1 - epoch / n_epochs)
        order = (rng.permutation(run_starts)[:, None] + np.arange(run_length)).ravel()
        order = order[order < n].astype(np.uintp)
        w0, error = sgd_epoch(
            indptr, indices, X.data, y, order, w0, w, V,
            lambda_w * share, lambda_v * share, step,
        )  # fmt: skip
        if not error < DIVERGED_ERROR:  # true of NaN as well
            raise DivergenceError(
                f"Gradient descent diverged in epoch {epoch + 1}: the learning rate "
                f"is too large. Try a tenth of learning_rate={rate:g}."
            )
    return w0, w, V


@kernel
def sgd_epoch(
    indptr: Unsigned,
    indices: Unsigned,
    data: Floats,
    y: Floats,
    order: Unsigned,
    w0: float,
    w: Floats,
    V: Floats,
    row_lambda_w: Floats,
    row_lambda_v: Floats,
    rate: float,
) -> tuple[float, float]:
    """Step once for each row in `order`, changing w and V in place.

    Return the new w0, and the mean squared error met along the way.

    In NumPy, with X written out:
        for x, target in zip(X[order], y[order]):
            e, j = fm_predict(csr_array(x[None]), w0, w, V)[0] - target, x != 0
            slope = 2 * rate * e * np.c_[x, x[:, None] * (x @ V - x[:, None] * V)]
            w0 -= 2 * rate * e / np.sqrt(len(order))
            w[j] = (w - slope[:, 0])[j] / (1 + 2 * rate * row_lambda_w[j])
            V[j] = (V - slope[:, 1:])[j] / (1 + 2 * rate * row_lambda_v[j, None])
    """
    rank = V.shape[1]
    # Dividing by 1 + 2·rate·λ has the same resting point as subtracting the
    # penalty's gradient, but cannot overshoot zero, however large λ is.
    keep_w = 1 / (1 + 2 * rate * row_lambda_w)
    keep_v = 1 / (1 + 2 * rate * row_lambda_v)
    # Every row moves w0, so a far smaller step serves it and adds less noise.
    rate_w0 = rate / np.sqrt(len(order))
    s = np.empty(rank)
    total = 0.0

    for row in order:
        s[:] = 0.0
        prediction = w0
        for entry in range(indptr[row], indptr[row + np.uintp(1)]):
            j, x = indices[entry], data[entry]
            prediction += w[j] * x
            for f in range(rank):
                prediction += s[f] * V[j, f] * x  # pairs with the earlier columns
                s[f] += V[j, f] * x
        e = prediction - y[row]
        total += e * e

        w0 -= rate_w0 * 2 * e
        for entry in range(indptr[row], indptr[row + np.uintp(1)]):
            j, x = indices[entry], data[entry]
            step, keep = rate * 2 * e * x, keep_v[j]
            w[j] = (w[j] - step) * keep_w[j]
            for f in range(rank):
                V[j, f] = (V[j, f] - step * (s[f] - V[j, f] * x)) * keep
    return w0, total / len(order)
