"""From each draw's ŷ and noise to an interval for a new rating (chapter 12)."""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr, ndtri

from factorbook.arrays import Floats


def mixture_interval(means: Floats, sds: Floats, level: float) -> Floats:
    """Return the two ends of each row's central interval."""
    tails = (1 - level) / 2, (1 + level) / 2
    return np.array([mixture_quantile(means, sds, tail) for tail in tails])


def mixture_quantile(means: Floats, sds: Floats, chance: float) -> Floats:
    """Return each row's quantile of the mixture of N(means[s], sds[s]²)."""
    sds = sds[:, None]

    def excess(value: Floats, row: Floats) -> Floats:
        return ndtr((value - means[:, row.astype(int)]) / sds).mean(axis=0) - chance

    # The mixture's quantile lies among those of its parts.
    parts = means + sds * ndtri(chance)
    bracket = parts.min(axis=0) - sds.min(), parts.max(axis=0) + sds.min()
    rows, close_enough = np.arange(means.shape[1]), {"xatol": 1e-3 * sds.min()}
    return find_root(excess, bracket, args=(rows,), tolerances=close_enough).x
