"""Ratings that are probably slips of the keyboard (chapters 9 and 14)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from factorbook.common.arrays import finite_numbers

FAR, GAP, MOST_OUTLIERS = 3.0, 1.25, 0.05
MOST_POINTS, LEAST_TOP = 21, 5.0  # of a scale: 0 to 10 in halves; five stars
# Counts take more values than 0 to 10, and their largest dwarfs the typical one.
LEAST_COUNT_VALUES, LONG_TAIL = 12, 4


def plausible_range(ratings: ArrayLike) -> tuple[float, float]:
    """Return the limits outside which a rating is a suspected slip of the keyboard.

    A robust standard deviation is the yardstick, as in chapter 9: a suspect is far
    from the median, cut off from the rest by a gap, and among at most 5% of the
    ratings. But a rare rating can be sincere. So on a scale of a few points, a suspect
    must also lie further off than the scale is wide. No value from 0 up to the rest is
    suspected, nor on such a scale any up to 5, and counts with a long tail have no
    upper limit.

    Parameters
    ----------
    ratings : numbers

    Returns
    -------
    low, high : float

    Examples
    --------
    >>> low, high = fb.plausible_range([5] * 90 + [4] * 20 + [1, 45])
    >>> low <= 1, high >= 45
    (True, False)
    """
    r = finite_numbers(ratings, "rating")
    values, counts = np.unique(r, return_counts=True)
    steps, middle = np.diff(values), float(np.median(r))
    step = np.quantile(steps, 0.5, method="lower") if len(steps) else 0
    unit = max(median_abs_deviation(r, scale="normal"), step)

    def upper_end(values: np.ndarray, counts: np.ndarray) -> float:
        """Walk upwards from the middle, which is 0, as far as the first real gap."""
        n_above = counts.sum() - counts.cumsum()
        is_gap = (np.diff(values) > GAP * unit) & (values[1:] > FAR * unit)
        is_end = np.append(
            is_gap & (n_above[:-1] <= max(MOST_OUTLIERS * len(r), 1)), True
        )
        return max(values[is_end.argmax()] + GAP * unit, FAR * unit)

    below = upper_end(middle - values[::-1], counts[::-1])
    low, high = middle - below, middle + upper_end(values - middle, counts)
    rest = values[(values >= low) & (values <= high)]
    if len(rest) <= MOST_POINTS:
        width = np.ptp(rest)
        low, high = min(low, rest[0] - width), max(high, rest[-1] + width, LEAST_TOP)
    is_long = len(rest) >= LEAST_COUNT_VALUES and rest[-1] > LONG_TAIL * middle
    if is_long and rest[0] >= 0:
        high = np.inf
    return float(min(low, 0)), float(high)
