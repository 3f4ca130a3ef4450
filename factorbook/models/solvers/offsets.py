"""User and item offsets by alternating shrunken means (derived in chapter 1)."""

import numpy as np
from scipy import sparse

from factorbook.arrays import Floats, Positions

MAX_SWEEPS = 500
TOLERANCE = 1e-5
FIRST_PENALTY, PENALTIES, LEAST_SWEEPS = 3.0, (0.01, 1000), 4


def fit_offsets(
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
    # An item's sum of r − μ − a[user] is a fixed part, less its raters' offsets.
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


def fit_offsets_and_penalty(
    user: Positions, item: Positions, r: Floats
) -> tuple[float, Floats]:
    """Return μ and a, where the penalty is the noise's variance over the offsets'.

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
        # The ratings cannot tell a + c and b − c apart, so the penalty alone settles c.
        c = (b.sum() - a.sum()) / len(counts)
        a, b = a + c, b - c
        n_fitted, size = np.sum(counts / (counts + penalty)), a @ a + b @ b
        noise = squares / max(len(r) - n_fitted, 1)
        last, penalty = penalty, np.clip(noise * n_fitted / (size or 1), *PENALTIES)
        if n >= LEAST_SWEEPS and abs(penalty / last - 1) < 0.005:
            break
    return mu, a
