"""Non-negative matrix factorization that ignores the empty cells (chapter 11).

The loss is Σ (u_i·v_j − r_ij)² over the ratings, plus λ (θ − c)² + α θ for every
entry θ of U and V. The centre c is the entry that predicts the mean rating.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import check_amount, check_count
from factorbook.common.progress import progress
from factorbook.common.resources import check_memory
from factorbook.common.state import Arrays, State, named_arrays
from .baseline import baseline_biases
from .pair_model import Blocks, PairModel, Pairs
from .parts import UserPrior
from .solvers.als import LEAST_PENALTY
from .solvers.kernel import compiled
from .tuning import Setting, choose_penalty, make_folds


@dataclass(repr=False, eq=False)
class MaskedNMF(PairModel):
    """Ratings as a sum of non-negative parts, fitted to the observed cells only.

    Prediction: u_i·v_j with no biases, clipped to the range of the training ratings.

    Loss: Σ (prediction − rating)², plus penalty·(θ − c)² + sparsity·θ for each
    entry θ of U and V, where c = √(mean rating / rank).

    Update: each entry in turn moves to its best non-negative value.

    An unknown id gets a row full of c, and the other id's factors are still used.
    With the default penalty, an unknown item is then moved to `Baseline`'s level.

    Ratings must not be negative. The fit runs on ratings divided by their
    standard deviation, so the settings mean the same on any scale. The
    attributes are in the original units.

    Parameters
    ----------
    rank : int
        The number of parts.
    penalty : float or "auto"
        "auto" chooses it on held-out training ratings, then refits on them all.
    sparsity : float
        Larger values put more entries at exactly zero, at a cost in accuracy.
    n_iter : int
        The number of sweeps through all the entries.
    random_state : int, Generator or None

    Attributes
    ----------
    user_factors_, item_factors_ : pandas.DataFrame, indexed by id
    centre_ : float
    penalty_ : float

    References
    ----------
    Lee and Seung (1999), *Learning the parts of objects by non-negative matrix
    factorization*. Zhang and others (2006), *Learning from incomplete ratings using
    non-negative matrix factorization*.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> model = fb.MaskedNMF(rank=3, penalty=5).fit(train, train["rating"])
    >>> model.item_factors_.shape, bool(model.item_factors_.min(axis=None) >= 0)
    ((100, 3), True)
    """

    rank: int = 10
    penalty: Setting = "auto"
    sparsity: float = 0.0
    n_iter: int = 40
    random_state: int | np.random.Generator | None = 0

    def fit_pairs(self, pairs: Pairs) -> None:
        user, item, r, users, items = pairs
        check_count("rank", self.rank, 1)
        check_count("n_iter", self.n_iter, 1)
        check_amount("penalty", self.penalty)
        check_amount("sparsity", self.sparsity, auto=False)
        if r.min() < 0:
            row = int(np.argmax(r < 0))
            raise ValueError(
                f"The rating in row {row} is negative ({r[row]:g}), and NMF cannot "
                "predict below zero. Shift the scale to start at 0, or use SgdFM."
            )
        check_memory(64 * len(r) + 24 * (len(users) + len(items)) * int(self.rank))
        unit = float(r.std() if np.ptp(r) else r[0] or 1.0)
        y = r / unit
        rng = np.random.default_rng(self.random_state)
        seed = rng.integers(2**32)  # every fit gets the same start

        def solve(penalty: float, rows: Positions) -> tuple[Floats, Floats]:
            return fit_nmf(
                user[rows], item[rows], y[rows], pairs.shape, self.rank,
                penalty, self.sparsity, self.n_iter, np.random.default_rng(seed),
            )  # fmt: skip

        def trial(penalty: float, fit: Positions, held: Positions) -> Floats:
            return nmf_predict(user[held], item[held], *solve(penalty, fit))

        penalty = self.penalty
        if penalty == "auto":
            penalty = choose_penalty(trial, y, make_folds(len(y), rng), "the penalty")

        U, V = solve(penalty, np.arange(len(y)))
        self.user_factors_ = pd.DataFrame(np.sqrt(unit) * U, users.ids)
        self.item_factors_ = pd.DataFrame(np.sqrt(unit) * V, items.ids)
        self.unit_, self.sparsity_ = unit, self.sparsity
        self.centre_, self.penalty_ = centre_for(r.mean(), self.rank), penalty
        self.unrated_offset_ = 0.0
        if self.penalty == "auto":
            mu, a = baseline_biases(user, item, r)
            at_centre = self.centre_ * np.sqrt(unit) * U.sum(axis=1)
            self.unrated_offset_ = float(np.mean((mu + a - at_centre)[user]))

    def blocks(self) -> Blocks:
        def table(factors: pd.DataFrame) -> Floats:
            padded = np.pad(factors, [(0, 1), (0, 0)], constant_values=self.centre_)
            return np.pad(padded, [(0, 0), (1, 0)])  # led by a weight of 0

        items = table(self.item_factors_)
        items[-1, 0] = self.unrated_offset_
        return Blocks(0.0, table(self.user_factors_), items)

    def user_prior(self) -> UserPrior:
        # λ (θ − c)² + α θ is λ (θ − c + α/2λ)² plus a constant.
        penalty, rank = max(self.penalty_, LEAST_PENALTY), self.user_factors_.shape[1]
        centre = self.centre_ - self.unit_**0.5 * self.sparsity_ / (2 * penalty)
        return UserPrior(
            np.array([[0.0, *[centre] * rank]]),
            np.array([[np.inf, *[penalty * self.unit_] * rank]]),
            non_negative=True,
        )

    def get_state(self) -> Arrays:
        names = "user_factors item_factors unit centre penalty sparsity unrated_offset"
        return super().get_state() | named_arrays(self, names, "_")

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.user_factors_, self.item_factors_ = (
            pd.DataFrame(state.floats(f"{role}_factors", len(ids), "rank"), ids.ids)
            for role, ids in [("user", self.users_), ("item", self.items_)]
        )
        self.unit_, self.centre_, self.penalty_, self.sparsity_ = (
            float(state.amounts(name))
            for name in ("unit", "centre", "penalty", "sparsity")
        )
        self.unrated_offset_ = float(state.floats("unrated_offset"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


def centre_for(mean_rating: float, rank: int) -> float:
    """Return c such that two rows full of c predict the mean: rank · c² = mean."""
    return float(np.sqrt(mean_rating / rank))


def fit_nmf(
    user: Positions,
    item: Positions,
    r: Floats,
    shape: tuple[int, int],
    rank: int,
    penalty: float,
    sparsity: float,
    n_sweeps: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return non-negative U and V, by exact steps in one entry at a time."""
    c = centre_for(r.mean(), rank)
    if penalty == np.inf:
        return np.full((shape[0], rank), c), np.full((shape[1], rank), c)
    # Column-major, because each step runs down one column.
    U, V = (c * rng.uniform(0.5, 1.5, (rank, size)).T for size in shape)
    e = nmf_predict(user, item, U, V) - r
    # Unsigned positions spare Numba a test for negative indexing at every access.
    user, item = user.astype(np.uint32), item.astype(np.uint32)
    for _ in progress(range(n_sweeps), "sweeps"):
        for f in range(rank):
            update_column(U[:, f], user, V[:, f], item, e, penalty, c, sparsity)
            update_column(V[:, f], item, U[:, f], user, e, penalty, c, sparsity)
    return U, V


def nmf_predict(user: Positions, item: Positions, U: Floats, V: Floats) -> Floats:
    """Return u_i·v_j for each pair, without forming the whole product."""
    predictions = np.zeros(len(user))
    for f in range(U.shape[1]):
        predictions += U[user, f] * V[item, f]
    return predictions


@compiled
def update_column(
    u: Floats,
    own: Positions,
    v: Floats,
    other: Positions,
    e: Floats,
    penalty: float,
    c: float,
    sparsity: float,
) -> None:
    """Move every entry of the column u to its best value, and keep the errors e true.

    Rating n involves u[own[n]] and v[other[n]].
    """
    # Half the loss's first and second derivatives in each entry.
    slope = penalty * (u - c) + sparsity / 2
    curvature = np.full(len(u), float(penalty))
    for n in range(len(e)):
        slope[own[n]] += e[n] * v[other[n]]
        curvature[own[n]] += v[other[n]] ** 2

    change = np.empty(len(u))
    for i in range(len(u)):
        best = max(0.0, u[i] - slope[i] / curvature[i]) if curvature[i] > 0 else 0.0
        change[i], u[i] = best - u[i], best
    for n in range(len(e)):
        e[n] += change[own[n]] * v[other[n]]
