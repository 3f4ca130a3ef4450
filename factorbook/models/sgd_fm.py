"""The factorization machine, fitted by gradient descent (chapters 3 and 4)."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from factorbook.arrays import Floats, Positions
from factorbook.checks import check_amount, check_count
from factorbook.features.tables import Table
from factorbook.features.vectorizer import Vectorizer
from factorbook.models.fm_base import PenalisedFM
from factorbook.models.fm_input import TrainingSet, training_set
from factorbook.models.resources import check_memory
from factorbook.models.solvers.fm import fm_predict
from factorbook.models.solvers.sgd import DivergenceError, fit_sgd
from factorbook.models.tuning import Setting, choose_penalty, make_folds
from factorbook.state import Arrays, State, attribute_arrays

# The default rate is this over the largest ‖x‖², which is 2 for a user and an item.
RATE_TIMES_NORM = 0.04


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

    def __init__(
        self,
        rank: int = 10,
        weight_penalty: Setting = "auto",
        factor_penalty: Setting = "auto",
        learning_rate: Setting = "auto",
        n_iter: int = 50,
        features: Vectorizer | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.rank = rank
        self.weight_penalty = weight_penalty
        self.factor_penalty = factor_penalty
        self.learning_rate = learning_rate
        self.n_iter = n_iter
        self.features = features
        self.random_state = random_state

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
        names = ("factor_penalty", "learning_rate")
        return super().get_state() | attribute_arrays(self, names)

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
                partial(trial, lambda_w),
                y,
                folds if self.rank else [],
                "factor_penalty",
                needs_clear_gain=True,
            )
        return lambda_w, lambda_v
