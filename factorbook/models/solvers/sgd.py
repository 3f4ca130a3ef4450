"""Stochastic gradient descent for the FM (derived in chapter 4).

The loss is Σ (ŷ − y)² + λ_w ‖w‖² + λ_v ‖V‖². Each step looks at one row, and
charges each of its columns the share 1/n_j of that column's penalty, where n_j
counts the rows that use column j. So a step touches only the row's own columns,
and an epoch charges every penalty exactly once.
"""

import numpy as np
from scipy import sparse

from factorbook.arrays import Floats, Unsigned
from factorbook.models.solvers.kernel import kernel
from factorbook.progress_bars import progress

INITIAL_SD = 0.05
# Ratings are standardised, so predicting their mean has a squared error of 1.
DIVERGED_ERROR = 100.0


class DivergenceError(ValueError):
    """The steps grew instead of settling."""


def fit_sgd(
    X: sparse.csr_array,
    y: Floats,
    rank: int,
    lambda_w: float,
    lambda_v: float,
    rate: float,
    n_epochs: int,
    rng: np.random.Generator,
) -> tuple[float, Floats, Floats]:
    """Return `w0, w, V` for standardised ratings `y`.

    The rate falls in a straight line towards zero, so that the steps settle.
    """
    n, p = X.shape
    counts = np.bincount(X.indices, minlength=p)
    share = 1 / np.maximum(counts, 1)
    w0, w = 0.0, np.zeros(p)
    V = rng.normal(0, INITIAL_SD, (p, rank))
    V[counts == 0] = 0  # no step reaches these, and the penalty's minimum is 0

    # Jumping between rows at random would spend most of the time waiting for
    # memory. So the rows are shuffled once, and each epoch shuffles runs of them.
    shuffle = rng.permutation(n)
    X, y = X[shuffle], y[shuffle]
    # Unsigned positions spare Numba a test for negative indexing at every access.
    indptr, indices = X.indptr.astype(np.uintp), X.indices.astype(np.uint32)
    run_length = min(max(n // 1000, 1), 64)
    run_starts = np.arange(0, n, run_length)

    for epoch in progress(range(n_epochs), "epochs"):
        step = rate * (1 - epoch / n_epochs)
        order = (rng.permutation(run_starts)[:, None] + np.arange(run_length)).ravel()
        order = order[order < n].astype(np.uintp)
        w0, error = sgd_epoch(
            indptr, indices, X.data, y, order, w0, w, V,
            lambda_w * share, lambda_v * share, step,
        )  # fmt: skip
        if not error < DIVERGED_ERROR:  # true of NaN as well
            raise DivergenceError(
                f"Gradient descent diverged in epoch {epoch + 1}: the learning rate "
                f"is too large. Try a tenth of learning_rate={rate:g}."
            )
    return w0, w, V


@kernel
def sgd_epoch(
    indptr: Unsigned,
    indices: Unsigned,
    data: Floats,
    y: Floats,
    order: Unsigned,
    w0: float,
    w: Floats,
    V: Floats,
    row_lambda_w: Floats,
    row_lambda_v: Floats,
    rate: float,
) -> tuple[float, float]:
    """Step once for each row in `order`, changing w and V in place.

    Return the new w0, and the mean squared error met along the way.
    """
    rank = V.shape[1]
    # Dividing by 1 + 2·rate·λ has the same resting point as subtracting the
    # penalty's gradient, but cannot overshoot zero, however large λ is.
    keep_w = 1 / (1 + 2 * rate * row_lambda_w)
    keep_v = 1 / (1 + 2 * rate * row_lambda_v)
    # Every row moves w0, so a far smaller step serves it and adds less noise.
    rate_w0 = rate / np.sqrt(len(order))
    s = np.empty(rank)
    total = 0.0

    for row in order:
        s[:] = 0.0
        prediction = w0
        for entry in range(indptr[row], indptr[row + np.uintp(1)]):
            j, x = indices[entry], data[entry]
            prediction += w[j] * x
            for f in range(rank):
                prediction += s[f] * V[j, f] * x  # pairs with the earlier columns
                s[f] += V[j, f] * x
        e = prediction - y[row]
        total += e * e

        w0 -= rate_w0 * 2 * e
        for entry in range(indptr[row], indptr[row + np.uintp(1)]):
            j, x = indices[entry], data[entry]
            step, keep = rate * 2 * e * x, keep_v[j]
            w[j] = (w[j] - step) * keep_w[j]
            for f in range(rank):
                V[j, f] = (V[j, f] - step * (s[f] - V[j, f] * x)) * keep
    return w0, total / len(order)
