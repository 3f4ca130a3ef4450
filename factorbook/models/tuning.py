"""Choosing a penalty, or a model, on held-out training ratings (chapter 1)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from factorbook.common.arrays import Floats, Positions
from factorbook.common.progress import progress
from factorbook.evaluation.gains import mean_gain, scores_after_tuning

type Setting = float | Literal["auto"]
type Fold = tuple[Positions, Positions]
type FitAndPredict = Callable[[float, Positions, Positions], Floats]
PENALTY_GRID = np.ldexp(1.0, np.arange(7, -7, -1))  # 128, 64, ..., 1/64
N_FOLDS = 10
ENOUGH_HELD_OUT = 8000
FEW_ROWS = 1000
# Both are 0 for a Normal. Past these, factors did harm on skewed and sparse sets.
MOST_SKEW, MOST_KURTOSIS = 1.0, 1.3
# The check has a seed of its own, so that all the chains of one model agree on it.
SEED = 0


def make_folds(n_rows: int, rng: np.random.Generator) -> list[Fold]:
    """Return `(fit rows, held-out rows)` pairs that each hold out a tenth.

    A large set needs one. A small one gets up to ten, since a penalty chosen on
    a few rows would be chosen by luck.
    """
    if n_rows < 2:
        return []
    tenths = np.array_split(rng.permutation(n_rows), min(N_FOLDS, n_rows))
    needed = -(-ENOUGH_HELD_OUT // len(tenths[0]))
    return [(np.delete(np.arange(n_rows), held), held) for held in tenths[:needed]]


def choose_penalty(
    fit_and_predict: FitAndPredict,
    y: Floats,
    folds: list[Fold],
    label: str,
    needs_clear_gain: bool = False,
    grid: Floats = PENALTY_GRID,
    weights: Floats | None = None,
) -> float:
    """Return the penalty with the least squared error on the held-out rows.

    The search halves the penalty until the error clearly rises, then tries half
    a step to each side of the best. An infinite penalty switches the penalised
    parameters off. With `needs_clear_gain`, they stay off unless they help on rows that
    did not choose the penalty, since the best of many trials often wins by luck.
    """
    if not folds:
        return np.inf
    squares: dict[float, Floats] = {}
    counts = 1 if weights is None else weights[np.concatenate([h for _, h in folds])]

    def error(penalty: float) -> float:
        if penalty not in squares:
            misses = [fit_and_predict(penalty, *fold) - y[fold[1]] for fold in folds]
            squares[penalty] = counts * np.concatenate(misses) ** 2
        return float(squares[penalty].mean())

    best = np.inf
    for penalty in progress(grid.tolist(), f"choosing {label}"):
        if error(penalty) > 1.01 * error(best):
            break
        best = min(best, penalty, key=error)
    best = min(best, best * 2**0.5, best / 2**0.5, key=error)

    if not needs_clear_gain:
        return best
    tuned = scores_after_tuning(
        lambda rows: min(squares, key=lambda penalty: squares[penalty][rows].mean()),
        squares.__getitem__,
        len(squares[best]),
    )
    return best if mean_gain(squares[np.inf] - tuned).is_real else np.inf


def looks_normal(errors: Floats) -> bool:
    """Judge by the skewness and the excess kurtosis."""
    e = errors - errors.mean()
    squares = e * e
    skew = np.mean(squares * e) / squares.mean() ** 1.5
    kurtosis = np.mean(squares * squares) / squares.mean() ** 2 - 3
    return bool(abs(skew) <= MOST_SKEW and kurtosis <= MOST_KURTOSIS)
