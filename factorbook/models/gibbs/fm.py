"""The Bayesian factorization machine, fitted by Gibbs sampling (chapter 12)."""

import zlib
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats
from factorbook.common.checks import check_count, check_sampler
from factorbook.common.resources import thread_count
from factorbook.common.state import Arrays, State
from factorbook.features.tables import Table
from factorbook.features.vectorizer import Vectorizer
from factorbook.models.fm_base import FactorizationMachine, item_columns, unrated_level
from factorbook.models.fm_input import Fields, TrainingSet, fields_of, training_set
from factorbook.models.parts import Parts, UserPrior
from factorbook.models.solvers.sweeper import Sweeper
from .chains import Chain, Draws, Plan, chains_to_arviz, extend
from .fallback import choose_plan, piled_scale
from .posterior import Posterior, most_draws
from .sampler import Draw

if TYPE_CHECKING:
    import xarray as xr


@dataclass(repr=False, eq=False)
class GibbsFM(FactorizationMachine):
    """A factorization machine that learns its own priors, and says how sure it is.

    Model: rating ~ N(ŷ, 1/τ), with ŷ = w0 + Σ_j w_j x_j + Σ_{j<l} (v_j·v_l) x_j x_l.
    The entries of (w_j, v_j) have Normal priors, whose means and precisions are
    learned for each field. So is τ, and there is nothing to tune.

    Update: each unknown in turn is drawn from its conditional.

    Prediction: ŷ averaged over the kept draws, clipped to the training ratings' range.

    Each unknown id is drawn from its field's prior, so its interval is wider.

    Parameters
    ----------
    rank : int
        The number of factors in each v_j.
    n_iter : int
        The number of sweeps. The first eighth are warm-up, and are not kept.
    draws_mb : float
        The most megabytes that the kept draws may fill. If they would fill more,
        only every third, ninth, ... sweep is kept.
    features : Vectorizer or None
        How to encode a table. By default whole numbers and text are ids, fractions
        are numbers, and a time is left out.
    groups : a label for each column, or None
        The field of each column of a design matrix. By default they are found from X.
    n_threads : int or None
        None uses every core. The result is the same on any number.
    random_state : int, Generator or None
    fallback : bool
        If the rows are few or heavily weighted, or the errors are far from Normal, keep
        the factors only if they help on held-out rows. With few rows, or at most two
        factors, give those a wider prior. If the scale has a pile on one point, widen
        intervals to the points that their ends round to. With ids alone, centre an
        unknown item at `Baseline`'s level. False gives the plain sampler of chapter 12.

    Attributes
    ----------
    posterior_ : Posterior
        The kept draws, as stacked arrays. If most columns of a design matrix are empty,
        they hold only the others, which `posterior_.columns` lists.
    draws_ : list of Draw
        The same, one by one, for ratings standardised by `mean_` and `sd_`.
    rank_ : int
        The number of factors in use: `rank`, or 0 if they are all held at zero.
    n_iter_ : int
        The number of sweeps so far.
    features_ : the fitted Vectorizer, or None after a design matrix

    References
    ----------
    Freudenthaler, Schmidt-Thieme and Rendle (2011), *Bayesian factorization machines*.
    Rendle (2012), *Factorization machines with libFM*. Salakhutdinov and Mnih (2008),
    *Bayesian probabilistic matrix factorization using Markov chain Monte Carlo*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> model = fb.GibbsFM().fit(train[["user", "item"]], train["rating"])
    >>> round(fb.rmse(test["rating"], model.predict(test)), 1)
    0.8
    >>> low, high = model.predict_interval(test, level=0.9)
    >>> print(round(test["rating"].between(low, high).mean(), 1))
    0.9
    """

    rank: int = 10
    n_iter: int = 200
    draws_mb: float = 500
    features: Vectorizer | None = None
    groups: ArrayLike | None = None
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0
    fallback: bool = True

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : a table, or a design matrix that is already encoded, with n rows
        y : n ratings
            A repeated pair keeps its latest rating, unless X has its context.
        sample_weight : n numbers ≥ 0, or None
            A row with the weight c counts as c ratings.

        Returns
        -------
        This model.
        """
        check_sampler(self.rank, self.n_iter, self.draws_mb)
        if self.fallback not in (True, False):
            raise ValueError(f"fallback must be True or False, got {self.fallback!r}.")
        data = training_set(X, y, self.features, sample_weight)
        all_fields = fields_of(data.X, data.encoding.vectorizer, self.groups)
        checksum, data = _checksum(data), data.in_use()
        fields = all_fields.only(data.columns)
        rank, n_iter, n_threads = self.rank, self.n_iter, self._n_threads
        max_draws = most_draws(data, fields, rank, n_iter, self.draws_mb, n_threads)

        design, plan, points = data.design(), Plan(rank), np.empty(0)
        if self.fallback:
            plan = choose_plan(data, design, fields, rank, n_threads)
            points = piled_scale(data.ratings)
        # A generator of its own, so that resuming never depends on the caller's.
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        chain = plan.start(fields, max_draws, seed)
        with Sweeper(design, chain.rank, n_threads) as sweeper:
            chain, draws = extend(chain, chain.sampler(sweeper, fields), n_iter, rank)

        self.posterior_: Posterior = replace(
            Posterior.of(draws, data, all_fields, seed),
            scale_points=points,
            unknown_offsets=self._unknown_offsets(data, fields, draws),
        )
        self.chain_, self.checksum_ = chain, checksum
        self._remember_training(data)
        return self

    def resume(
        self,
        X: Table,
        y: ArrayLike,
        n_iter: int,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Carry the chain on, as if it had never stopped.

        Parameters
        ----------
        X, y, sample_weight : what `fit` had, in the same order
        n_iter : int
            The number of further sweeps.

        Returns
        -------
        This model.
        """
        check_count("n_iter", n_iter, 1)
        # A chain that was saved in format 1 or 2 counted each row of a repeated pair.
        for are_events in (False, True):
            data = training_set(X, y, self._encoding, sample_weight, are_events)
            if _checksum(data) == self.checksum_:
                break
        else:
            raise ValueError(
                "resume needs the rows and ratings that fit had, in the same order and "
                "with the same weights. For other data, call fit."
            )
        chain, old = self.chain_, self.posterior_
        data, fields = data.in_use(old.columns), old.fields.only(old.columns)
        n_draws, rank = min(chain.max_draws, chain.n_sweeps + n_iter), old.draws.rank
        most_draws(data, fields, rank, n_draws, np.inf, self._n_threads)  # may refuse
        with Sweeper(data.design(), chain.rank, self._n_threads) as sweeper:
            sampler = chain.sampler(sweeper, fields)
            chain, draws = extend(chain, sampler, n_iter, rank, old.draws)
        offsets = old.unknown_offsets
        if offsets.any():
            offsets = self._unknown_offsets(data, fields, draws)
        self.posterior_ = replace(
            old, draws=draws, unknown_offsets=offsets, shared_unknowns=None
        )
        self.chain_ = chain
        return self

    @property
    def n_iter_(self) -> int:
        return self.chain_.n_sweeps

    @property
    def rank_(self) -> int:
        return self.chain_.rank

    @property
    def mean_(self) -> float:
        return self._fitted.mean

    @property
    def sd_(self) -> float:
        return self._fitted.sd

    @property
    def draws_(self) -> list[Draw]:
        draws = self._fitted.draws
        return [draws.read(s) for s in range(len(draws.sweeps))]

    def predict_unclipped(self, X: Table) -> Floats:
        return self._fitted.predict(self._encode(X), self._n_threads)

    def predict_draws(self, X: Table) -> Floats:
        """Return each draw's expected rating, unclipped and with no noise.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read

        Returns
        -------
        array of shape (draws, n)
        """
        return self._fitted.predict_draws(self._encode(X), self._n_threads)

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return the central interval for a new rating, noise included.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read
        level : float
            The probability that the rating falls inside.

        Returns
        -------
        low, high : arrays of shape (n,)
        """
        ends = self._fitted.predict_interval(self._encode(X), self._n_threads, level)
        low, high = ends.clip(*self.rating_range_)
        return low, high

    def noise_sd_draws(self) -> Floats:
        """Return each draw's standard deviation of a rating about its ŷ.

        Returns
        -------
        array of shape (draws,)
        """
        return self._fitted.noise_sd

    def to_arviz(self, X: Table | None = None) -> "xr.DataTree":
        """Return this chain's traces for ArviZ.

        Parameters
        ----------
        X : rows whose predictions to include, or None

        Returns
        -------
        xarray.DataTree, as from `chains_to_arviz`, which joins several chains
        """
        return chains_to_arviz([self], X)

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        return self.posterior_.parts(self._encode_only(rows, fields), fields, drawn)

    def user_prior(self) -> UserPrior:
        assert self.roles_ is not None
        return self.posterior_.prior(self.roles_.user)

    def get_state(self) -> Arrays:
        own = self.posterior_.get_state() | self.chain_.get_state()
        return super().get_state() | own | {"checksum": np.array(self.checksum_)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.posterior_ = Posterior.from_state(state, self._n_columns)
        self.chain_ = Chain.from_state(state, self.posterior_.draws)
        self.checksum_ = int(state.array("checksum", "iu"))

    @property
    def _fitted(self) -> Posterior:
        check_is_fitted(self)
        return self.posterior_

    @property
    def _n_threads(self) -> int:
        return thread_count(self.n_threads)

    def _all_factors(self) -> Floats:
        return self.posterior_.factors()

    def _unknown_offsets(
        self, data: TrainingSet, fields: Fields, draws: Draws
    ) -> Floats:
        """Bring an unknown item's mean prediction to `Baseline`'s level."""
        offsets = np.zeros(len(fields.names))
        if self.fallback and (items := item_columns(data)):
            level, shares = unrated_level(data, items)
            g, users = fields.of_column[items.start], shares.astype("f4") @ draws.theta
            m, pairs = draws.m[:, g], np.vecdot(users[:, 1:], draws.m[:, g, 1:])
            offsets[g] = level - np.mean(draws.w0 + users[:, 0] + m[:, 0] + pairs)
        return offsets


def _checksum(data: TrainingSet) -> int:
    """Return a checksum of the data as float32, which is the same on any processor."""
    checksum, X = 0, data.X
    for numbers in (X.indptr, X.indices, X.data, data.ratings, data.weights):
        if numbers is not None:
            checksum = zlib.crc32(numbers.astype("<f4"), checksum)
    return checksum
