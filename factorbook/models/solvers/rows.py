"""Chapter 3's prediction rule for blocks θ_j = (w_j, v_j). `fm.py` has it in NumPy."""

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Unsigned
from .design import CsrArrays
from .kernel import kernel

NO_SUMS = np.empty((0, 0), np.float32)


@kernel
def predict_rows(
    start: int,
    stop: int,
    rows: CsrArrays,
    w0: float,
    theta: Floats32,
    out: Floats32,
    S: Floats32,
) -> None:
    """Write some rows' predictions to `out`, and their sums s_n to S if it has room."""
    rank, keep = theta.shape[1] - 1, len(S) > 0
    sums = S if keep else np.empty((1, rank), np.float32)
    for row in range(start, stop):
        begin, end = np.intp(rows.indptr[row]), np.intp(rows.indptr[row + 1])
        total = np.float32(w0)
        if end - begin == 2 and not keep:  # one dot product
            j, k = rows.indices[begin], rows.indices[begin + 1]
            x, z, dot = rows.data[begin], rows.data[begin + 1], np.float32(0)
            for f in range(rank):
                dot += theta[j, f + 1] * theta[k, f + 1]
            total += x * theta[j, 0] + z * theta[k, 0] + x * z * dot
        else:
            n = row if keep else 0
            for f in range(rank):
                sums[n, f] = 0
            for entry in range(begin, end):
                j, x = rows.indices[entry], rows.data[entry]
                slope = theta[j, 0]
                for f in range(rank):
                    slope += theta[j, f + 1] * sums[n, f]  # pairs with earlier columns
                    sums[n, f] += x * theta[j, f + 1]
                total += x * slope
        out[row] = total


@kernel
def predict_pairs(
    start: int, stop: int, pairs: Unsigned, w0: float, theta: Floats32, out: Floats32
) -> None:
    """The same rule where row n holds just two ones, in the columns `pairs[n]`."""
    d = theta.shape[1]
    for row in range(start, stop):
        j, k = pairs[row, 0], pairs[row, 1]
        total = np.float32(w0) + theta[j, 0] + theta[k, 0]
        for f in range(1, d):
            total += theta[j, f] * theta[k, f]
        out[row] = total


@kernel
def parts_of_rows(
    rows: CsrArrays, w0: Floats, theta: Floats32, offsets: Floats, sums: Floats32
) -> None:
    """The same rule for stacked draws: fill in ŷ and s_n by (row, draw).

    `sums` must start at zero.
    """
    rank = theta.shape[2] - 1
    for row in range(len(offsets)):
        for s in range(len(theta)):  # to assign a whole row takes seconds to compile
            offsets[row, s] = w0[s]
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            j, x = rows.indices[entry], rows.data[entry]
            for s in range(len(theta)):
                slope = theta[s, j, 0]
                for f in range(rank):
                    slope += theta[s, j, f + 1] * sums[row, s, f]
                    sums[row, s, f] += x * theta[s, j, f + 1]
                offsets[row, s] += x * slope


@kernel
def error_totals(e: Floats32, weights: Floats32) -> tuple[float, float, float]:
    """Return Σ c, Σ c e and Σ c e². Empty weights stand for c = 1."""
    count = total = squares = 0.0
    for n in range(len(e)):
        c = np.float64(weights[n]) if len(weights) else 1.0
        count += c
        total += c * e[n]
        squares += c * np.float64(e[n]) ** 2
    return count, total, squares
