"""The factorization machine, fitted by alternating least squares (chapter 5)."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import check_amount, check_count
from factorbook.common.resources import check_memory, thread_count
from factorbook.common.state import Arrays, State, as_array
from factorbook.features.roles import Roles
from factorbook.features.tables import Table
from factorbook.features.vectorizer import Vectorizer
from .fm_base import PenalisedFM
from .fm_input import Fields, TrainingSet, fields_of, training_set
from .solvers.als import fit_als
from .solvers.design import Design
from .solvers.fm import Parameters, fm_predict
from .solvers.sweeper import sweep_bytes
from .tuning import PENALTY_GRID, Setting, choose_penalty, make_folds

# A genre or a number is in far more rows than an id, and needs a heavier penalty.
ATTRIBUTE_GRID = 16 * PENALTY_GRID
FALLBACK_PENALTY = 16.0

type Solver = Callable[[Design, float, Floats], Parameters]


@dataclass(repr=False, eq=False)
class AlsFM(PenalisedFM):
    """A factorization machine, fitted by alternating least squares.

    Prediction: w0 + Σ_j w_j x_j + Σ_{j<l} (v_j·v_l) x_j x_l, clipped to the range
    of the training ratings.

    Loss: Σ (prediction − rating)² + weight_penalty·‖w‖² + factor_penalty·‖V‖².

    Update: each column's (w_j, v_j) in turn moves to its best value, given the rest.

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
    weight_penalty : float or "auto"
        "auto" chooses it on held-out training ratings, then refits on them all.
    factor_penalty : float, dict from each field to a float, or "auto"
        "auto" chooses one penalty for the users and the items, and one for the rest.
        Factors that do not help are switched off, by an infinite penalty.
    n_iter : int
        The number of sweeps through the columns.
    features : Vectorizer or None
        How to encode a table. By default whole numbers and text are ids, fractions
        are numbers, and a time is left out.
    groups : a label for each column, or None
        The field of each column of a design matrix. By default they are found from X.
    n_threads : int or None
        None uses every core. The result is the same on any number.
    random_state : int, Generator or None

    Attributes
    ----------
    w0_ : float
    w_ : array of shape (p,)
    V_ : array of shape (p, rank)
    features_ : the fitted Vectorizer, or None after a design matrix
    weight_penalty_ : float
    factor_penalty_ : dict from each field to a float

    References
    ----------
    Rendle and others (2011), *Fast context-aware recommendations with factorization
    machines*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> model = fb.AlsFM(weight_penalty=3, factor_penalty=10)
    >>> model = model.fit(train[["user", "item"]], train["rating"])
    >>> round(fb.rmse(test["rating"], model.predict(test)), 1)
    0.8
    """

    rank: int = 10
    weight_penalty: Setting = "auto"
    factor_penalty: Setting | Mapping[Hashable, float] = "auto"
    n_iter: int = 30
    features: Vectorizer | None = None
    groups: ArrayLike | None = None
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0

    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the ratings.

        Parameters
        ----------
        X : a table, or a design matrix that is already encoded, with n rows
        y : n ratings
            A repeated pair keeps its latest rating, unless X has its context.
        sample_weight : n numbers ≥ 0, or None
            What each row's squared error is multiplied by.

        Returns
        -------
        This model.
        """
        check_count("rank", self.rank, 0)
        check_count("n_iter", self.n_iter, 1)
        check_amount("weight_penalty", self.weight_penalty)
        n_threads = thread_count(self.n_threads)
        data = training_set(X, y, self.features, sample_weight)
        fields = fields_of(data.X, data.encoding.vectorizer, self.groups)
        check_memory(sweep_bytes(data.X, self.rank, n_threads) + 12 * data.X.nnz)
        data = data.in_use()
        fields = fields.only(data.columns)

        rng = np.random.default_rng(self.random_state)
        seed = int(rng.integers(2**32))  # every fit gets the same start

        def solve(design: Design, lambda_w: float, lambda_v: Floats) -> Parameters:
            settings = lambda_w, lambda_v, self.n_iter, n_threads
            start = np.random.default_rng(seed)
            return fit_als(design, fields.of_column, self.rank, *settings, start)

        lambda_w, lambda_v = self._penalties(data, fields, solve, rng)
        self._remember_fit(data, *solve(data.design(), lambda_w, lambda_v))
        self.weight_penalty_ = lambda_w
        self.factor_penalty_ = dict(zip(fields.names, lambda_v.tolist(), strict=True))
        return self

    def get_state(self) -> Arrays:
        return super().get_state() | {
            "fields.names": as_array(list(self.factor_penalty_)),
            "factor_penalty": np.array(list(self.factor_penalty_.values())),
        }

    def set_state(self, state: State) -> None:
        super().set_state(state)
        names = state.value("fields.names")
        if self.features_ is not None and names != list(self.features_.fields_):
            raise ValueError("the penalties name other fields than the model reads")
        penalties = state.amounts("factor_penalty", len(names)).tolist()
        self.factor_penalty_ = dict(zip(names, penalties, strict=True))

    def _user_factor_penalty(self) -> float:
        assert self.roles_ is not None
        return self.factor_penalty_[self.roles_.user]

    def _penalties(
        self, data: TrainingSet, fields: Fields, solve: Solver, rng: np.random.Generator
    ) -> tuple[float, Floats]:
        """Choose the weights' penalty without factors, and then the factors'."""
        given, lambda_w = self._given_factor_penalties(fields), self.weight_penalty
        if given is not None and lambda_w != "auto":
            return lambda_w, given
        X, y, folds = data.X, data.y, make_folds(len(data.y), rng)
        designs = {id(fit): data.design(fit) for fit, _ in folds}
        is_attribute = _is_attribute(fields, data.encoding.roles)
        choose = partial(choose_penalty, y=y, weights=data.weights)

        def trial(w: float, on_ids: float, on_rest: float, *fold: Positions) -> Floats:
            (fit, held), lambda_v = fold, np.where(is_attribute, on_rest, on_ids)
            return fm_predict(X[held], *solve(designs[id(fit)], w, lambda_v))

        if lambda_w == "auto":
            lambda_w = choose(
                lambda penalty, *fold: trial(penalty, np.inf, np.inf, *fold),
                folds=folds, label="weight_penalty",
            )  # fmt: skip
        if given is not None:
            return lambda_w, given

        folds = folds if self.rank else []
        choose = partial(choose, folds=folds, needs_clear_gain=True)
        on_ids = choose(
            lambda penalty, *fold: trial(lambda_w, penalty, np.inf, *fold),
            label="factor_penalty",
        )
        if not is_attribute.any():
            return lambda_w, np.full(len(is_attribute), on_ids)
        # Attributes interact through the ids' factors, so those must be on.
        tried = FALLBACK_PENALTY if on_ids == np.inf else on_ids
        on_rest = choose(
            lambda penalty, *fold: trial(
                lambda_w, on_ids if penalty == np.inf else tried, penalty, *fold
            ),
            label="the attributes' penalty",
            grid=ATTRIBUTE_GRID,
        )
        on_ids = on_ids if on_rest == np.inf else tried
        return lambda_w, np.where(is_attribute, on_rest, on_ids)

    def _given_factor_penalties(self, fields: Fields) -> Floats | None:
        given = self.factor_penalty
        if not isinstance(given, Mapping):
            check_amount("factor_penalty", given)
            return None if given == "auto" else np.full(len(fields.names), given, float)
        if set(given) != set(fields.names):
            raise ValueError(
                f"factor_penalty must name the fields {fields.names}, "
                f"got {list(given)}."
            )
        for name in fields.names:
            check_amount(f"factor_penalty[{name!r}]", given[name], auto=False)
        return np.array([given[name] for name in fields.names], float)


def _is_attribute(fields: Fields, roles: Roles | None) -> np.ndarray:
    """Mark all but the users and the items, which in a matrix are the widest fields."""
    if roles is not None:
        return np.array([name in roles.attributes for name in fields.names])
    widths = np.bincount(fields.of_column, minlength=len(fields.names))
    return np.argsort(np.argsort(-widths, kind="stable")) >= 2
