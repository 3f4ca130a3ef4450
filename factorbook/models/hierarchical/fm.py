"""The factorization machine whose priors know each user and item (chapter 17)."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats
from factorbook.common.checks import check_sampler, checked_ratings
from factorbook.common.resources import one_blas_thread, thread_count
from factorbook.common.state import Arrays, State
from factorbook.features.attributes import warn_of_unread
from factorbook.features.columns import find_columns, latest_rows, time_column
from factorbook.features.roles import Roles
from factorbook.features.tables import (
    Table,
    as_table,
    column_names,
    remember_inputs,
    require_columns,
)
from factorbook.features.times import seconds_in
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.base import RatingModel
from factorbook.models.parts import Parts, Person, UserPrior
from factorbook.models.predictive import MOST_POINTS, in_pieces
from factorbook.models.solvers.chain import draws_that_fit, sweeps_to_keep
from .fallback import choose_plan
from .fitting import Ratings, sample, unrated_offsets
from .fold_in import fold_in_user
from .posterior import HierarchicalPosterior, Normals
from .sides import SideInfo
from .time_biases import LENGTHS

# Working memory for each rating, for each kind of time, and for each entry of a block.
ROW_BYTES, TIME_BYTES, ENTRY_BYTES = 150, 20, 60


@dataclass(repr=False, eq=False)
class HierarchicalFM(RatingModel):
    """The book's most accurate model of ratings. It has nothing to tune.

    Model: z = w0 + w_user + w_item + v_user·v_item + time biases + noise. On a
    scale of at most 21 points, z is a hidden score, which learned thresholds cut into
    ratings. Otherwise it is the rating. The noise has the precision τ s_user s_item.
    The prior of a user's (w, v) has a mean that is a regression on their attributes
    and on which items they rated in the training rows. Items mirror this.

    Update: each unknown in turn is drawn from its conditional. A part that the data
    do not support shrinks to nothing. If the errors are far from Normal, and the rest
    does not help on held-out rows, only biases, attributes and time are used.

    Prediction: the expected rating, averaged over the kept draws.

    An id with no ratings is predicted from its attributes, with a wider interval. If it
    is not in `users` or `items`, they are read from columns of the same names in X.
    If the items have none, an unrated one gets about what `Baseline` would predict.

    Parameters
    ----------
    users, items : DataFrames indexed by id, or None
        Attributes. Text is a category, "a|b" or a list is a set, and a number is a
        number. A `label` or `title` is not fitted. They may hold ids with no ratings.
    rank : int
        The number of factors in each v.
    n_iter : int
        The number of sweeps. The first eighth are warm-up, and are not kept.
    draws_mb : float
        The most megabytes that the kept draws may fill.
    n_threads : int or None
        None uses every core. The result is the same on any number.
    random_state : int, Generator or None

    Attributes
    ----------
    scale_ : array
        The distinct training ratings, or none if there are more than 101.
    is_ordered_ : bool
        Whether z is a hidden score.
    rank_ : int
        `rank`, or 0 if the data cannot support factors.
    steadiness_ : dict
        For "user" and "item", a Series of each rated id's mean s. Above 1 is steady.
    time_sd_ : pandas.Series
        For each kind of time bucket in use, the spread of its biases.
    posterior_ : the kept draws, as stacked arrays

    References
    ----------
    Koren (2008), *Factorization meets the neighborhood*. Agarwal and Chen (2009),
    *Regression-based latent factor models*. Albert and Chib (1993), *Bayesian analysis
    of binary and polychotomous response data*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> model = fb.HierarchicalFM(items=fb.load_films()[["genres", "year"]])
    >>> _ = model.fit(train[["user", "item", "timestamp"]], train["rating"])
    >>> round(fb.rmse(test["rating"], model.predict(test)), 1)
    0.8
    >>> model.predict_pmf(test).columns.tolist()
    [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0]
    """

    users: pd.DataFrame | None = None
    items: pd.DataFrame | None = None
    rank: int = 10
    n_iter: int = 200
    draws_mb: float = 500
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0

    @one_blas_thread()
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : table of `user` and `item`, with n rows
            It may have a `timestamp` of dates or Unix times. Any other column gets a
            warning, since it is not read.
        y : n ratings
            A repeated pair keeps its latest rating, or with no times its last.

        Returns
        -------
        This model.
        """
        check_sampler(self.rank, self.n_iter, self.draws_mb)
        table, n_threads = as_table(X), thread_count(self.n_threads)
        columns, r = find_columns(table, "X"), checked_ratings(y, len(table))
        roles, times = Roles(columns.user, columns.item), table.get(columns.time)
        users, user = SideInfo.of(table[roles.user], self.users, "user")
        items, item = SideInfo.of(table[roles.item], self.items, "item")
        attributes = [*users.attributes, *items.attributes]
        warn_of_unread(table, columns, attributes, "HierarchicalFM")
        seconds = None if times is None else seconds_in(times)
        latest = latest_rows(user * items.n_rated + item, times)
        rows = Ratings((users, items), user, item, r, seconds).only(latest)

        kept = sweeps_to_keep(self.n_iter, self._max_draws(rows))
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        plan = choose_plan(rows, self.rank, n_threads)
        posterior = sample(rows, plan, kept, seed, n_threads)
        if not items.attributes:
            offsets = unrated_offsets(posterior, rows, n_threads)
            posterior = replace(posterior, unrated_offsets=offsets)
        self.posterior_: HierarchicalPosterior = posterior
        self.roles_: Roles = roles
        self.rating_range_ = (float(rows.r.min()), float(rows.r.max()))
        remember_inputs(self, table.shape[1], column_names(table))
        return self

    @property
    def scale_(self) -> Floats:
        return self.posterior_.points

    @property
    def is_ordered_(self) -> bool:
        return self.posterior_.is_ordered

    @property
    def is_additive(self) -> bool:
        return not (self.is_ordered_ or len(self.posterior_.unrated_offsets))

    @property
    def rank_(self) -> int:
        return len(self.posterior_.units) - 1

    @property
    def steadiness_(self) -> dict[str, pd.Series]:
        return {
            role: pd.Series(
                side.steadiness[:, :-1].mean(axis=0, dtype=float),
                side.info.ids.ids[: side.info.n_rated],
            )
            for role, side in zip(("user", "item"), self.posterior_.sides, strict=True)
        }

    @property
    def time_sd_(self) -> pd.Series:
        times, unit = self.posterior_.times, self.posterior_.sd
        variances = {kind: biases.variances[-1] for kind, biases in times.items()}
        return unit * pd.Series(variances, dtype=float) ** 0.5

    def predict_unclipped(self, X: Table) -> Floats:
        check_is_fitted(self)
        return self._summarise(X, self.posterior_.rating)

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return an interval for a new rating, noise included.

        On a scale of points, it is the shortest run of them that has at least the
        probability `level`, widened if need be to hold the prediction. Else it is
        central.

        Parameters
        ----------
        X : n rows of `user` and `item`
            Without a `timestamp`, they are for a time that the fit never saw.
        level : float
            The probability that the rating falls inside.

        Returns
        -------
        low, high : arrays of shape (n,)
        """
        check_is_fitted(self)
        ends = self._summarise(X, lambda z: self.posterior_.interval(z, level))
        low, high = ends.clip(*self.rating_range_)
        return low, high

    def predict_pmf(self, X: Table) -> pd.DataFrame:
        """Return the probability of each point of the scale.

        Parameters
        ----------
        X : n rows, as for `predict_interval`

        Returns
        -------
        DataFrame with X's index, and a column for each of `scale_`
        """
        check_is_fitted(self)
        if not len(self.scale_):
            raise ValueError(
                f"The ratings take more than {MOST_POINTS} values, so they are no "
                "scale of points. Use predict_interval, or round them before the fit."
            )
        table = as_table(X)
        pmf = self._summarise(table, lambda z: self.posterior_.pmf(z).T)
        return pd.DataFrame(pmf.T, table.index, pd.Index(self.scale_, name="rating"))

    def vocabularies(self) -> dict[Hashable, Vocabulary]:
        return {s.info.name: s.info.ids for s in self.posterior_.sides}

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        return self.posterior_.parts(self._unambiguous(rows), fields, drawn)

    def user_prior(self) -> UserPrior:
        return self.posterior_.unknown_user()

    @one_blas_thread()
    def new_user(
        self, rows: pd.DataFrame, r: Floats, rng: np.random.Generator
    ) -> Person:
        return fold_in_user(self.posterior_, self._unambiguous(rows), r, rng)

    def describes_items(self, rows: pd.DataFrame) -> bool:
        attributes = self.posterior_.sides[1].info.attributes
        return bool(self._unambiguous(rows).columns.isin(attributes).any())

    def get_state(self) -> Arrays:
        own = self.roles_.get_state() | self.posterior_.get_state()
        return super().get_state() | own

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.roles_ = Roles.from_state(state)
        self.posterior_ = HierarchicalPosterior.from_state(state, self.roles_)

    @one_blas_thread()
    def _summarise(self, X: Table, summary: Callable[[Normals], Floats]) -> Floats:
        table, posterior = self._unambiguous(as_table(X)), self.posterior_
        require_columns(table, list(self.vocabularies()))
        warn_if_unknown(table, self.vocabularies())
        user, item = (side.info.positions(table) for side in posterior.sides)
        when, seconds = time_column(table), np.full(len(table), np.nan)
        if posterior.times and when is not None:
            seconds = seconds_in(table[when])

        def some(at: slice) -> Floats:
            z = posterior.normals(table.iloc[at], user[at], item[at], seconds[at])
            return summary(z)

        # A row with an unknown id has every entry of every draw in memory.
        cost = len(posterior.w0) * (self.rank_ // 4 + 1)
        return in_pieces(some, len(table), cost, thread_count(self.n_threads))

    def _unambiguous(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Keep a new id from being described by a column that means something else."""
        users, items = both = [side.info for side in self.posterior_.sides]
        for name in set(users.attributes) & set(items.attributes) & set(rows.columns):
            if any(s.name in rows and s.positions(rows).min() < 0 for s in both):
                raise ValueError(
                    f"Both users= and items= have a column {name!r}, so in X it could "
                    "describe either. Rename one of them, or leave it out of X."
                )
        if "rating" in (*users.attributes, *items.attributes):
            return rows.drop(columns="rating", errors="ignore")
        return rows

    def _max_draws(self, rows: Ratings) -> int:
        users, items = rows.sides
        n_ids, d = users.n_rated + items.n_rated, int(self.rank) + 1
        n_attributes = users.Z.shape[1] + items.Z.shape[1]
        draw_bytes = 4 * (n_ids + d * (n_ids + items.n_rated + 2 * n_attributes + 8))
        per_row = ROW_BYTES + (0 if rows.seconds is None else TIME_BYTES * len(LENGTHS))
        working = per_row * len(rows.r) + ENTRY_BYTES * d * (n_ids + n_attributes)
        working += 140 * thread_count(self.n_threads) * (d + 3) ** 2
        return draws_that_fit(self.draws_mb, draw_bytes, working, self.n_iter)
