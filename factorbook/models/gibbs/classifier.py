"""The Bayesian factorization machine for yes, no and stars (chapter 16)."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats
from factorbook.common.checks import check_sampler, checked_weights
from factorbook.common.resources import thread_count
from factorbook.common.state import Arrays, State
from factorbook.features.tables import Table, as_table, inputs_state, restore_inputs
from factorbook.features.vectorizer import Vectorizer
from factorbook.models.fm_base import FeatureModel
from factorbook.models.fm_input import fields_of, training_set
from factorbook.models.parts import Parts
from factorbook.models.predictive import in_pieces
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.ordered import (
    class_probabilities,
    ordered_hyperparameters,
)
from factorbook.models.solvers.sweeper import Sweeper
from .chains import Plan, extend
from .labels import Labels, read_labels, warn_if_misordered
from .posterior import Posterior, most_draws
from .rescaling import RescalingSampler
from .sampler import OrderedLikelihood


@dataclass(repr=False, eq=False)
class GibbsFMClassifier(ClassifierMixin, FeatureModel):
    """`GibbsFM` for two classes, or for several that have an order.

    Model: a hidden score z ~ N(ŷ, 1), with the ŷ and the priors of `GibbsFM`. Learned
    thresholds cut z into the classes. That is the probit, or ordered probit, model.

    Update: each z is drawn within its class, and then the thresholds. Every other
    unknown is drawn as in `GibbsFM`, with z for the rating. Now and then, each field's
    spread is also drawn with z integrated out, which rare classes need.

    Prediction: each class's probability, averaged over the kept draws.

    An unknown id is integrated out, so its probabilities are less sure.

    Parameters
    ----------
    rank : int
        The number of factors in each v_j.
    n_iter : int
        The number of sweeps. The first eighth are warm-up, and are not kept.
    draws_mb, features, groups, n_threads, random_state : as for `GibbsFM`

    Attributes
    ----------
    classes_ : array
        The labels, sorted as scikit-learn sorts them. So are `predict_proba`'s columns.
    order_ : array
        The labels from lowest to highest.
    thresholds_ : array of shape (classes − 1,)
        Their means over the draws. Only their distances from ŷ have a meaning.
    posterior_ : Posterior
        The kept draws of ŷ's parameters, as stacked arrays.
    features_ : the fitted Vectorizer, or None after a design matrix

    References
    ----------
    Albert and Chib (1993), *Bayesian analysis of binary and polychotomous response
    data*. Rendle (2012), *Factorization machines with libFM*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> liked = train["rating"] >= 4
    >>> model = fb.GibbsFMClassifier().fit(train[["user", "item"]], liked)
    >>> model.classes_.tolist(), model.predict_proba(test[:3]).shape
    ([False, True], (3, 2))
    >>> round(model.score(test, test["rating"] >= 4), 1)
    0.7
    """

    rank: int = 10
    n_iter: int = 200
    draws_mb: float = 500
    features: Vectorizer | None = None
    groups: ArrayLike | None = None
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : a table, or a design matrix that is already encoded, with n rows
        y : n labels
            Each row counts, even if it repeats a pair.
            Two classes may be booleans, numbers or text. More must be numbers, or an
            ordered pandas categorical. The limit is 101. scikit-learn's
            `cross_val_predict` renumbers text alphabetically, and its scorers refuse
            half stars, so give those tools whole numbers, such as `y.cat.codes`.

        Returns
        -------
        This model.
        """
        check_sampler(self.rank, self.n_iter, self.draws_mb)
        n_threads = thread_count(self.n_threads)
        X = sparse.csr_array(X) if sparse.issparse(X) else as_table(X)
        labels, classes = read_labels(y, X.shape[0])
        data = training_set(X, classes, self.features, are_events=True)
        warn_if_misordered(data.X, classes, labels.classes[labels.order])
        all_fields = fields_of(data.X, data.encoding.vectorizer, self.groups)
        data = data.in_use()
        fields, rank, n_iter = all_fields.only(data.columns), self.rank, self.n_iter
        max_draws = most_draws(data, fields, rank, n_iter, self.draws_mb, n_threads)

        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        hyper = ordered_hyperparameters(n_iter, classes)
        chain = Plan(rank, hyper=hyper).start(fields, max_draws, seed)
        design = Design(data.X, data.ratings)
        likelihood = OrderedLikelihood(design.arrange(classes))
        with Sweeper(design, rank, n_threads) as sweeper:
            sampler = RescalingSampler(sweeper, fields.of_column, likelihood, hyper)
            draws = extend(chain, sampler, n_iter, rank)[1]

        hidden = replace(data, mean=0.0, sd=1.0)  # a hidden score is not standardised
        self.posterior_ = Posterior.of(draws, hidden, all_fields, seed)
        self._labels = labels
        self._thresholds = np.array(likelihood.trace)[draws.sweeps]
        self._remember_encoding(data.encoding)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._labels.classes

    @property
    def order_(self) -> np.ndarray:
        return self._labels.classes[self._labels.order]

    @property
    def thresholds_(self) -> Floats:
        return self._thresholds.mean(axis=0)

    def predict_proba(self, X: Table) -> Floats:
        """Return each class's probability.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read

        Returns
        -------
        array of shape (n, classes), with its columns in the order of `classes_`
        """
        rows, place = self._encode(X), np.argsort(self._labels.order)

        def some(at: slice) -> Floats:
            y_hat, variance = self.posterior_.mean_and_variance(rows.only(at))
            sd = np.sqrt(1 + variance)
            return class_probabilities(y_hat, sd, self._thresholds).T[place]

        n_threads = thread_count(self.n_threads)
        return in_pieces(some, len(rows.table), len(self._thresholds), n_threads).T

    def predict(self, X: Table) -> np.ndarray:
        """Return each row's likeliest label.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read

        Returns
        -------
        array of shape (n,)
        """
        check_is_fitted(self)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy. Unlike scikit-learn's own, it takes half stars.

        Parameters
        ----------
        X, y, sample_weight : n rows, their labels, and their weights or None

        Returns
        -------
        float: the share of rows whose likeliest label is the true one
        """
        guesses, labels = self.predict(X), np.ravel(y)
        if len(labels) != len(guesses):
            raise ValueError(
                f"X has {len(guesses)} rows but y has {len(labels)} labels."
            )
        weights = checked_weights(sample_weight, len(labels))
        return float(np.average(guesses == labels, weights=weights))

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        X = self._encode_only(rows, fields)
        offsets, vectors = self.posterior_.parts(X, fields, drawn)
        return Parts(offsets - self._thresholds.mean(axis=1), vectors)

    def get_state(self) -> Arrays:
        own = {"inputs": inputs_state(self), "thresholds": self._thresholds}
        own |= self._labels.get_state() | self.posterior_.get_state()
        return self._encoding_state() | own

    def set_state(self, state: State) -> None:
        restore_inputs(self, state, "inputs")
        self._restore_encoding(state)
        self.posterior_ = Posterior.from_state(state, self._n_columns)
        self._labels = Labels.from_state(state)
        self._thresholds = state.floats("thresholds", "draws", len(self.classes_) - 1)

    def _all_factors(self) -> Floats:
        return self.posterior_.factors()
