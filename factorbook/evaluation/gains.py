"""The one test of whether a gain on held-out rows is real.

A gain is real if its 95% interval, from a paired t-test, lies above zero. The best of
many settings always looks good on the rows that chose it, so `scores_after_tuning`
scores each row with settings that were chosen on other rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from factorbook.common.arrays import Floats, Positions

FALSE_ALARMS = 0.05  # half of them on each side
N_FOLDS = 3


class Gain(NamedTuple):
    """A mean gain, its standard error, and its interval."""

    estimate: float
    standard_error: float
    low: float
    high: float

    @property
    def is_real(self) -> bool:
        return self.low > 0

    @property
    def is_slight(self) -> bool:
        """Whether it is within one standard error, so that a search may ignore it."""
        return self.estimate <= self.standard_error


def mean_gain(gains: Floats, groups: Positions | None = None, n_tries: int = 1) -> Gain:
    """Average the gains of some rows, or users, over a reference.

    Rows in one of the `groups`, such as a user's, may err together. If `n_tries` rivals
    get this test, each has a wider interval, so that luck has no more chance in all.
    """
    estimate = float(gains.mean())
    totals = gains - estimate
    if groups is not None:
        totals = np.bincount(groups, totals)[np.unique(groups)]
    if (n := len(totals)) < 2:
        return Gain(estimate, np.inf, -np.inf, np.inf)
    error = float(np.sqrt(totals @ totals * n / (n - 1)) / len(gains))
    margin = error * float(stdtrit(n - 1, 1 - FALSE_ALARMS / (2 * n_tries)))
    return Gain(estimate, error, estimate - margin, estimate + margin)


def scores_after_tuning[Settings](
    tune: Callable[[np.ndarray], Settings],
    score: Callable[[Settings], Floats],
    n_rows: int,
) -> Floats:
    """Score each held-out row, or user, with settings that it had no part in choosing.

    `tune` chooses on the rows that a mask marks, and `score` gives every row a number.
    """
    fold, scores = np.arange(n_rows) % N_FOLDS, np.zeros(n_rows)
    for n in range(min(N_FOLDS, n_rows) if n_rows > 1 else 0):
        scores[fold == n] = score(tune(fold != n))[fold == n]
    return scores
