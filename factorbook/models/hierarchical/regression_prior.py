"""A prior whose mean is a regression on what is known of each id (chapter 17).

    θ_jf ~ N(x_j·B_f, 1/λ_f)        B_cf ~ N(0, 1/κ_gf)        B_0f ~ N(0, 1)

Column 0 of x is a constant, and any other column c is in a field g. λ and each κ_g
have the priors that `solvers/conditionals.py` gives a field's λ, so a field that says
nothing shrinks to nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.models.solvers import conditionals
from factorbook.models.solvers.design import CsrArrays
from factorbook.models.solvers.kernel import kernel

RHO = -0.5
RIDGE_PENALTY = 2.0


class Regression(NamedTuple):
    """One draw. `precisions` has λ in row 0, then each field's κ. `means` is x B."""

    B: Floats32
    precisions: Floats
    means: Floats32


class Regressors:
    """x for every id of one side. The constant's `field` is 0, and no other's is."""

    def __init__(self, x: sparse.csc_array, field: Positions) -> None:
        self.x, self.field = x.astype(np.float32, copy=False), field
        self.columns = CsrArrays.of(self.x)
        self.sizes = np.append(x.shape[0], np.bincount(field)[1:])[:, None]

    def next_draw(
        self,
        last: Regression,
        theta: Floats32,
        hyper: conditionals.Hyperparameters,
        rng: np.random.Generator,
        is_fixed: bool,
    ) -> Regression:
        """Draw B given θ, then the precisions."""
        B, precisions = last.B.copy(), last.precisions
        left, lam = theta - last.means, precisions[0]
        kappa = np.vstack([np.ones(B.shape[1]), precisions[1:]])
        noise = rng.standard_normal(B.shape, np.float32)
        draw_coefficients(self.columns, self.field, lam, kappa, noise, RHO, B, left)
        if not is_fixed:
            squares = conditionals.field_sums(B, self.field, len(precisions))[2]
            squares[0] = np.einsum("jf,jf->f", left, left)
            rates = conditionals.draw_rates(precisions, hyper, rng)
            precisions = conditionals.draw_precisions(self.sizes, squares, rates, rng)
        return Regression(B, precisions, theta - left)


def ridge_passes(x: Regressors, B: Floats32, left: Floats32, n_passes: int) -> None:
    """Move B towards a ridge regression's solution: the same update, with no noise."""
    penalties = np.full((len(x.sizes), B.shape[1]), RIDGE_PENALTY)
    penalties[0], ones, none = 0, np.ones(B.shape[1]), np.zeros_like(B)
    for _ in range(n_passes):
        draw_coefficients(x.columns, x.field, ones, penalties, none, 0.0, B, left)


@kernel
def draw_coefficients(
    columns: CsrArrays,
    field: Positions,
    lam: Floats,
    kappa: Floats,
    noise: Floats32,
    rho: float,
    B: Floats32,
    left: Floats32,
) -> None:
    """Draw each row of B in turn, and keep `left`, which is θ − x B, true.

    In NumPy, with x written out:
        for c, column in enumerate(x.T):
            left += np.outer(column, B[c])
            precision = kappa[field[c]] + lam * (column @ column)
            mean, sd = lam * (column @ left) / precision, precision**-0.5
            B[c] = mean + rho * (B[c] - mean) + np.sqrt(1 - rho**2) * sd * noise[c]
            left -= np.outer(column, B[c])
    """
    d = B.shape[1]
    total, change = np.empty(d, np.float32), np.empty(d, np.float32)
    for c in range(len(B)):
        total[:], squares = 0, np.float32(0)
        for entry in range(columns.indptr[c], columns.indptr[c + 1]):
            j, x = columns.indices[entry], columns.data[entry]
            squares += x * x
            for f in range(d):
                total[f] += x * left[j, f]
        for f in range(d):
            precision = kappa[field[c], f] + lam[f] * squares
            mean = lam[f] * (total[f] + squares * B[c, f]) / precision
            fresh = noise[c, f] * np.sqrt((1 - rho**2) / precision)
            change[f] = (1 - rho) * (mean - B[c, f]) + fresh
            B[c, f] += change[f]
        for entry in range(columns.indptr[c], columns.indptr[c + 1]):
            j, x = columns.indices[entry], columns.data[entry]
            for f in range(d):
                left[j, f] -= x * change[f]
