"""The offsets baseline that every other model must beat (chapter 1)."""

import numpy as np
import pandas as pd

from factorbook.arrays import Floats, Positions
from factorbook.checks import check_amount
from factorbook.models.pair_model import Blocks, PairModel, Pairs
from factorbook.models.parts import UserPrior
from factorbook.models.solvers.offsets import fit_offsets
from factorbook.models.tuning import Setting, choose_penalty, make_folds
from factorbook.state import Arrays, State, attribute_arrays


class Baseline(PairModel):
    """The mean rating, plus an offset for the user and one for the item.

    Prediction: μ + a_i + b_j, clipped to the range of the training ratings.

    Loss: Σ (prediction − rating)² + penalty · (‖a‖² + ‖b‖²).

    Update: a_i = Σ_j (r_ij − μ − b_j) / (n_i + penalty), in turn with b_j.

    An unknown id has offset 0, and the other id's offset is still used.

    Parameters
    ----------
    penalty : float or "auto"
        "auto" chooses it on held-out training ratings, then refits on them all.
    random_state : int, Generator or None
        Decides which ratings are held out.

    Attributes
    ----------
    mean_ : float
    user_offsets_, item_offsets_ : pandas.Series, indexed by id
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

    def __init__(
        self,
        penalty: Setting = "auto",
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.penalty = penalty
        self.random_state = random_state

    def fit_pairs(self, pairs: Pairs) -> None:
        check_amount("penalty", self.penalty)
        ratings, penalty = (pairs.user, pairs.item, pairs.r, pairs.shape), self.penalty
        if penalty == "auto":
            rng = np.random.default_rng(self.random_state)
            penalty = choose_offset_penalty(*ratings, rng)
        self.mean_, a, b = fit_offsets(*ratings, penalty)
        self.user_offsets_ = pd.Series(a, pairs.users.ids, name="offset")
        self.item_offsets_ = pd.Series(b, pairs.items.ids, name="offset")
        self.penalty_ = penalty

    def blocks(self) -> Blocks:
        a, b = np.append(self.user_offsets_, 0), np.append(self.item_offsets_, 0)
        return Blocks(self.mean_, a[:, None], b[:, None])

    def user_prior(self) -> UserPrior:
        return UserPrior(np.zeros((1, 1)), np.full((1, 1), self.penalty_))

    def get_state(self) -> Arrays:
        names = ("mean", "user_offsets", "item_offsets", "penalty")
        return super().get_state() | attribute_arrays(self, names)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.mean_ = float(state.floats("mean"))
        self.user_offsets_, self.item_offsets_ = (
            pd.Series(state.floats(name, len(ids)), ids.ids, name="offset")
            for name, ids in [
                ("user_offsets", self.users_),
                ("item_offsets", self.items_),
            ]
        )
        self.penalty_ = float(state.amounts("penalty"))


def choose_offset_penalty(
    user: Positions,
    item: Positions,
    r: Floats,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> float:
    """Return the penalty on the offsets that best predicts held-out ratings."""

    def trial(penalty: float, fit: Positions, held: Positions) -> Floats:
        mu, a, b = fit_offsets(user[fit], item[fit], r[fit], shape, penalty)
        return mu + a[user[held]] + b[item[held]]

    return choose_penalty(trial, r, make_folds(len(r), rng), "the penalty")
