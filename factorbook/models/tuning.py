"""Choosing a penalty on ratings held out from the training set (chapter 1)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from factorbook.arrays import Floats, Positions
from factorbook.evaluation.gains import mean_gain, scores_after_tuning
from factorbook.progress_bars import progress

type Setting = float | Literal["auto"]
type Fold = tuple[Positions, Positions]
type FitAndPredict = Callable[[float, Positions, Positions], Floats]

LADDER = np.ldexp(1.0, np.arange(7, -7, -1))  # 128, 64, ..., 1/64
N_FOLDS = 10
ENOUGH_HELD_OUT = 8000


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
    ladder: Floats = LADDER,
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
            misses = [
                fit_and_predict(penalty, fit, held) - y[held] for fit, held in folds
            ]
            squares[penalty] = counts * np.concatenate(misses) ** 2
        return float(squares[penalty].mean())

    best = np.inf
    for penalty in progress(ladder.tolist(), f"choosing {label}"):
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
