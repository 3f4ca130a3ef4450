"""A noise for each user and each item (derived in chapter 17).

A rating's precision is τ · s_user · s_item, and s is called steadiness. On each side,

    s_j ~ Gamma(ν, ν)        log ν ~ N(LOG_NU_MEAN, LOG_NU_SD²), with ν ≥ LEAST_NU

A large ν holds every s near 1, which is the fate of data with one noise for all.
"""

import numpy as np
from scipy.special import gammaln

from factorbook.common.arrays import Floats, Floats32, Positions, Unsigned
from factorbook.models.solvers.kernel import kernel

LOG_NU_MEAN, LOG_NU_SD = 3.0, 1.5
LEAST_NU = 1.0  # below it, the prior's density is greatest at s = 0
STEP_SIZES = (0.15, 0.5, 1.5)


def draw_nu(
    nu: float, counts: Positions, squares: Floats, rng: np.random.Generator
) -> float:
    """Take a Metropolis step, with every s integrated out so that none holds ν back.

    `squares` is each id's sum of squared errors, times their precision without its s.
    """
    ids_with = np.bincount(counts)
    lengths = np.flatnonzero(ids_with)

    def log_density(nu: float) -> float:
        ratios = gammaln(nu + lengths / 2) - gammaln(nu) - lengths / 2 * np.log(nu)
        misfit = np.sum((nu + counts / 2) * np.log1p(squares / (2 * nu)))
        prior = ((np.log(nu) - LOG_NU_MEAN) / LOG_NU_SD) ** 2 / 2
        return float(ids_with[lengths] @ ratios - misfit - prior)

    proposal = nu * np.exp(STEP_SIZES[rng.integers(len(STEP_SIZES))] * rng.normal())
    if proposal < LEAST_NU:
        return nu
    is_taken = log_density(proposal) - log_density(nu) > -rng.exponential()
    return float(proposal) if is_taken else nu


def draw_steadiness(
    nu: float, counts: Positions, squares: Floats, rng: np.random.Generator
) -> Floats:
    """Draw each id's s. It is chapter 8's Gamma update, once for each id."""
    return rng.standard_gamma(nu + counts / 2) / (nu + squares / 2)


@kernel
def row_precisions(pairs: Unsigned, s: Floats, tau: float) -> Floats32:
    precisions = np.empty(len(pairs), np.float32)
    for n in range(len(pairs)):
        precisions[n] = tau * s[pairs[n, 0]] * s[pairs[n, 1]]
    return precisions


@kernel
def squares_by_id(pairs: Unsigned, side: int, e: Floats32, s: Floats) -> Floats:
    """Add up e² for each id of one side, each times the other side's steadiness."""
    squares = np.zeros(len(s))
    for n in range(len(pairs)):
        squares[pairs[n, side]] += s[pairs[n, 1 - side]] * e[n] ** 2
    return squares
