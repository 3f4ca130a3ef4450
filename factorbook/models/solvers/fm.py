"""The factorization machine's prediction rule (derived in chapter 3)."""

from scipy import sparse

from factorbook.common.arrays import Floats

type Parameters = tuple[float, Floats, Floats]  # w0, w and V


def fm_predict(X: sparse.csr_array, w0: float, w: Floats, V: Floats) -> Floats:
    """Return w0 + Σ_j w_j x_j + Σ_{j<l} (v_j·v_l) x_j x_l for each row x of X."""
    square_of_sum = ((X @ V) ** 2).sum(axis=1)
    sum_of_squares = X.power(2) @ (V**2).sum(axis=1)
    return w0 + X @ w + (square_of_sum - sum_of_squares) / 2
