"""The baseline of biases that every other model must beat (chapter 1).

It also says what to predict for an item that has no ratings and no attributes.
A model's prior describes the typical item, which is rare. But the typical rating is of
a popular item, and on most data the two levels are far apart. A new item could be
either. `Baseline` falls between them, so the other models' defaults take its level.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import check_amount
from factorbook.common.state import Arrays, State, named_arrays
from .pair_model import Blocks, PairModel, Pairs
from .parts import UserPrior
from .tuning import Setting, choose_penalty, make_folds

MOST_FOR_A_SEARCH = 5000  # rows; on more it would take a noticeable share of the fit
MAX_SWEEPS = 500
TOLERANCE = 1e-5
FIRST_PENALTY, PENALTIES, LEAST_SWEEPS = 3.0, (0.01, 1000), 4


@dataclass(repr=False, eq=False)
class Baseline(PairModel):
    """The mean rating, plus a bias for the user and one for the item.

    Prediction: μ + a_i + b_j, clipped to the range of the training ratings.

    Loss: Σ (prediction − rating)² + penalty · (‖a‖² + ‖b‖²).

    Update: a_i = Σ_j (r_ij − μ − b_j) / (n_i + penalty), in turn with b_j.

    An unknown id has the bias 0, and the other id's bias is still used.

    Parameters
    ----------
    penalty : float or "auto"
        "auto" chooses it on held-out training ratings, then refits on them all.
    random_state : int, Generator or None
        Decides which ratings are held out.

    Attributes
    ----------
    mean_ : float
    user_offsets_, item_offsets_ : pandas.Series of the biases, indexed by id
    penalty_ : float

    References
    ----------
    Koren, Bell and Volinsky (2009), *Matrix factorization techniques for recommender
    systems*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> model = fb.Baseline().fit(train[["user", "item"]], train["rating"])
    >>> round(fb.rmse(test["rating"], model.predict(test)), 2)
    0.83
    """

    penalty: Setting = "auto"
    random_state: int | np.random.Generator | None = 0

    def fit_pairs(self, pairs: Pairs) -> None:
        check_amount("penalty", self.penalty)
        ratings, penalty = (pairs.user, pairs.item, pairs.r, pairs.shape), self.penalty
        if penalty == "auto":
            rng = np.random.default_rng(self.random_state)
            penalty = choose_bias_penalty(*ratings, rng)
        self.mean_, a, b = fit_biases(*ratings, penalty)
        self.user_offsets_ = pd.Series(a, pairs.users.ids, name="offset")
        self.item_offsets_ = pd.Series(b, pairs.items.ids, name="offset")
        self.penalty_ = penalty

    def blocks(self) -> Blocks:
        a, b = np.append(self.user_offsets_, 0), np.append(self.item_offsets_, 0)
        return Blocks(self.mean_, a[:, None], b[:, None])

    def user_prior(self) -> UserPrior:
        return UserPrior(np.zeros((1, 1)), np.full((1, 1), self.penalty_))

    def get_state(self) -> Arrays:
        own = named_arrays(self, "mean user_offsets item_offsets penalty", "_")
        return super().get_state() | own

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.mean_ = float(state.floats("mean"))
        self.user_offsets_, self.item_offsets_ = (
            pd.Series(state.floats(f"{role}_offsets", len(ids)), ids.ids, name="offset")
            for role, ids in [("user", self.users_), ("item", self.items_)]
        )
        self.penalty_ = float(state.amounts("penalty"))


def choose_bias_penalty(
    user: Positions,
    item: Positions,
    r: Floats,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> float:
    """Return the penalty on the biases that best predicts held-out ratings."""

    def trial(penalty: float, fit: Positions, held: Positions) -> Floats:
        mu, a, b = fit_biases(user[fit], item[fit], r[fit], shape, penalty)
        return mu + a[user[held]] + b[item[held]]

    return choose_penalty(trial, r, make_folds(len(r), rng), "the penalty")


def baseline_biases(
    user: Positions, item: Positions, r: Floats
) -> tuple[float, Floats]:
    """Return `Baseline`'s μ and its users' biases, or on many rows nearly those."""
    if len(r) > MOST_FOR_A_SEARCH:
        return fit_biases_and_penalty(user, item, r)
    ratings = user, item, r, (int(user.max()) + 1, int(item.max()) + 1)
    penalty = choose_bias_penalty(*ratings, np.random.default_rng(0))
    return fit_biases(*ratings, penalty)[:2]


def fit_biases(
    user: Positions, item: Positions, r: Floats, shape: tuple[int, int], penalty: float
) -> tuple[float, Floats, Floats]:
    """Return the mean μ, and the a and b that minimise

    Σ (μ + a[user] + b[item] − r)² + penalty · (‖a‖² + ‖b‖²).
    """
    n_users, n_items = shape
    mu = float(r.mean())
    # An id with no ratings has a sum of 0, so any positive divisor gives it 0.
    user_divisor = np.maximum(np.bincount(user, minlength=n_users), 1) + penalty
    item_divisor = np.maximum(np.bincount(item, minlength=n_items), 1) + penalty
    small_change = TOLERANCE * r.std()
    # An item's sum of r − μ − a[user] is a fixed part, less its raters' biases.
    of_user = np.bincount(user, r - mu, n_users)
    of_item = np.bincount(item, r - mu, n_items)
    rated = sparse.csr_array((np.ones(len(r)), (user, item)), shape)
    rated_by = rated.T

    a = np.zeros(n_users)
    for _ in range(MAX_SWEEPS):
        b = (of_item - rated_by @ a) / item_divisor
        previous, a = a, (of_user - rated @ b) / user_divisor
        if np.abs(a - previous).max() <= small_change:
            break
    return mu, a, b


def fit_biases_and_penalty(
    user: Positions, item: Positions, r: Floats
) -> tuple[float, Floats]:
    """Return μ and a, where the penalty is the noise's variance over the biases'.

    That is empirical Bayes. It comes near what a search finds, for far less work.
    """
    n_users, n_items = np.bincount(user), np.bincount(item)
    counts, mu = np.append(n_users, n_items), float(r.mean())
    e, a, penalty = r - mu, np.zeros(len(n_users)), FIRST_PENALTY
    for n in range(MAX_SWEEPS):
        b = np.bincount(item, e - a[user]) / (n_items + penalty)
        left = e - b[item]
        sums = np.bincount(user, left)
        a = sums / (n_users + penalty)
        squares = left @ left - 2 * a @ sums + n_users @ a**2
        # The ratings cannot tell a + c and b − c apart, so the penalty alone decides c.
        c = (b.sum() - a.sum()) / len(counts)
        a, b = a + c, b - c
        n_fitted, size = np.sum(counts / (counts + penalty)), a @ a + b @ b
        noise = squares / max(len(r) - n_fitted, 1)
        last, penalty = penalty, np.clip(noise * n_fitted / (size or 1), *PENALTIES)
        if n >= LEAST_SWEEPS and abs(penalty / last - 1) < 0.005:
            break
    return mu, a
