"""Non-negative factorization of the observed cells only (derived in chapter 11).

The loss is Σ (u_i·v_j − r_ij)² over the ratings, plus λ (θ − c)² + α θ for every
entry θ of U and V. The centre c is the entry that predicts the mean rating.
"""

import numpy as np

from factorbook.arrays import Floats, Positions
from factorbook.models.solvers.kernel import compiled
from factorbook.progress_bars import progress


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
