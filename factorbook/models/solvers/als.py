"""Alternating least squares for the FM (derived in chapter 5).

The loss is Σ c (ŷ − y)² + λ_w ‖w‖² + Σ_j λ_v ‖v_j‖², where λ_v may differ by field
and c is the row's weight, if it has one.
"""

import numpy as np

from factorbook.common.arrays import Floats, Positions
from factorbook.common.progress import progress
from .blocks import Moves, Prior
from .design import Design
from .fm import Parameters
from .sweeper import Sweeper

INITIAL_SD = 0.1
# Penalties of zero and infinity stand in as these, which keep A's factor finite.
LEAST_PENALTY, MOST_PENALTY = 1e-6, 1e15
# Dying factors are cut off here: arithmetic on subnormal numbers is very slow.
NEGLIGIBLE = 1e-8


def fit_als(
    design: Design,
    field: Positions,
    rank: int,
    lambda_w: float,
    lambda_v: Floats,
    n_iter: int,
    n_threads: int,
    rng: np.random.Generator,
) -> Parameters:
    """Return `w0, w, V`. Column j's factors have the penalty `lambda_v[field[j]]`."""
    if rank and np.all(lambda_v == np.inf):  # no factors, so save the work
        w0, w, _ = fit_als(design, field, 0, lambda_w, lambda_v, n_iter, n_threads, rng)
        return w0, w, np.zeros((len(w), rank))
    lam = np.column_stack([np.full(len(lambda_v), lambda_w), *[lambda_v] * rank])
    prior = Prior(field, np.zeros(lam.shape), lam.clip(LEAST_PENALTY, MOST_PENALTY))
    w0, theta = 0.0, rng.normal(0, INITIAL_SD, (len(field), rank + 1)).astype("f4")
    theta[:, 0] = 0
    theta[(lam == np.inf)[field]] = 0
    to_the_mean = Moves(np.zeros_like(theta), np.zeros(len(theta), np.float32), 0.0)

    with Sweeper(design, rank, n_threads) as sweeper:
        for _ in progress(range(n_iter), "sweeps"):
            e = sweeper.refresh(w0, theta)
            n, total, _ = sweeper.totals()
            w0 -= total / n
            e -= total / n
            sweeper.update(w0, theta, 1.0, prior, to_the_mean)
            theta[np.abs(theta) < NEGLIGIBLE] = 0
    return w0, theta[:, 0].astype(float), theta[:, 1:].astype(float)
