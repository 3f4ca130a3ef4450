"""The block update that ALS and Gibbs sampling share (chapters 5 and 12).

Row j of `theta` is the block θ_j = (w_j, v_j). With all else held still, the
prediction for row n is a constant plus h_n·θ_j, where

    h_n = x_nj · (1, s_n − x_nj v_j)      and      s_n = Σ_l x_nl v_l.

So θ_j is a linear regression on h_n, whose target t_n is what the rest of the
model leaves of the rating. With noise precision τ, and a prior of mean m and
precisions λ, its conditional is Normal with precision A and mean A⁻¹ b:

    A = τ Σ h_n h_nᵀ + diag(λ)      and      b = τ Σ t_n h_n + λ m.

ALS moves θ_j to that mean. Gibbs sampling draws it. A row with the weight c_n
enters both sums c_n times, which is done by scaling its h_n and t_n by √c_n.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from .design import CsrArrays
from .fm import fm_predict
from .kernel import kernel

ROWS_AT_ONCE = 248  # few enough to stay in the processor's fastest cache
SYSTEMS_AT_ONCE = 32
# Rounding could leave a nearly singular A with no Cholesky factor. This faint pull
# towards the block's present value prevents that, and does not move the minimum.
RIDGE_FOR_ROUNDING = 1e-5


class Prior(NamedTuple):
    """Column j has the prior mean `m[field[j]]` and precisions `lam[field[j]]`."""

    field: Positions
    m: Floats
    lam: Floats


class Moves(NamedTuple):
    """How each block leaves its present value.

    In standard deviations from the conditional's mean, the move takes ε to
    ρ ε + √(1 − ρ²) `noise`. Column j's factors have ρ = `rho[j]`, and its weight,
    given those factors, has `weight_rho`. With every ρ at 0, standard Normal noise
    gives a plain Gibbs draw, and no noise gives the step of ALS.
    """

    noise: Floats32
    rho: Floats32
    weight_rho: float


def update_blocks_in_numpy(
    X: sparse.csr_array, y: Floats, c: Floats, w0: float, theta: Floats, tau: float,
    prior: Prior, moves: Moves,
) -> None:  # fmt: skip
    """Do what `update_blocks` must do, for every column. The rest is only for speed."""
    for j, (x, g) in enumerate(zip(X.T.toarray(), prior.field, strict=True)):
        w, V, lam = theta[:, 0], theta[:, 1:], prior.lam[g]
        H = x[:, None] * np.c_[np.ones(len(x)), X @ V - np.outer(x, V[j])]
        t = y - fm_predict(X, w0, w, V) + H @ theta[j]
        A = tau * (c * H.T) @ H + np.diag(lam)
        mean = np.linalg.solve(A, tau * (c * H.T) @ t + lam * prior.m[g])
        C = np.linalg.cholesky(A)
        rho = np.r_[moves.weight_rho, [moves.rho[j]] * len(V[j])]
        epsilon = rho * (C.T @ (theta[j] - mean)) + np.sqrt(1 - rho**2) * moves.noise[j]
        theta[j] = mean + np.linalg.solve(C.T, epsilon)


@kernel
def update_blocks(
    start: int,
    stop: int,
    columns: CsrArrays,
    root_weights: Floats32,
    is_pairs: bool,
    e: Floats32,
    S: Floats32,
    w0: float,
    theta: Floats32,
    tau: float,
    prior: Prior,
    moves: Moves,
) -> None:
    """Update θ_j for the columns from `start` to `stop`, which share no row.

    The errors e and the sums S are kept true, except in a design of pairs,
    which reads its partner's block directly and needs neither. `root_weights` has
    √c_n for each entry of `columns`, or is empty if the rows have no weights.
    """
    d = theta.shape[1]
    height = (d + 3) // 3 * 3
    Z = np.zeros((height, ROWS_AT_ONCE), np.float32)  # each column is (h_n, t_n)
    products = np.empty((height, height))
    systems = np.empty((d + 1, d, SYSTEMS_AT_ONCE), np.float32)
    solutions = np.zeros((d, SYSTEMS_AT_ONCE), np.float32)
    change = np.empty(d, np.float32)

    for first in range(start, stop, SYSTEMS_AT_ONCE):
        for slot in range(SYSTEMS_AT_ONCE):
            j = first + slot
            if j >= stop:
                _fill_unused(systems, solutions, slot)
                continue
            products[:] = 0
            end = int(np.intp(columns.indptr[j + 1]))
            for begin in range(np.intp(columns.indptr[j]), end, ROWS_AT_ONCE):
                length = min(end - begin, ROWS_AT_ONCE)
                if is_pairs:
                    _read_partners(Z, columns, begin, length, w0, theta)
                else:
                    _read_rows(Z, columns, begin, length, e, S, theta[j])
                if len(root_weights):
                    for f in range(d + 1):
                        for n in range(length):
                            Z[f, n] *= root_weights[begin + n]
                padded = (length + 7) // 8 * 8  # zeros add nothing, and eights are fast
                for n in range(length, padded):
                    for f in range(d + 1):
                        Z[f, n] = 0
                add_products(Z, padded, products)

            field = prior.field[j]
            for f in range(d):
                for g in range(f):
                    systems[f, g, slot] = tau * products[f, g]
                lam, m = prior.lam[field, f], prior.m[field, f]
                ridge = RIDGE_FOR_ROUNDING * tau * products[f, f]
                systems[f, f, slot] = tau * products[f, f] + lam + ridge
                systems[d, f, slot] = (
                    tau * products[d, f] + lam * m + ridge * theta[j, f]
                )
            _set_noise(solutions, systems, slot, theta, j, moves)

        solve_with_noise(systems, solutions)

        for j in range(first, min(first + SYSTEMS_AT_ONCE, stop)):
            stride = np.float32(1) - moves.rho[j]
            for f in range(d):
                change[f] = stride * (solutions[f, j - first] - theta[j, f])
            if not is_pairs:
                _write_rows(columns, j, e, S, theta[j], change)
            for f in range(d):
                theta[j, f] += change[f]


@kernel
def _set_noise(
    noise: Floats32, systems: Floats32, slot: int, theta: Floats32, j: int, moves: Moves
) -> None:
    """Set the noise so that going 1 − ρ of the way to the solution makes the move."""
    d, rho, weight_rho = theta.shape[1], moves.rho[j], moves.weight_rho
    shrink = np.sqrt((1 + rho) / (1 - rho))
    slope = -systems[d, 0, slot]
    for f in range(d):
        noise[f, slot] = shrink * moves.noise[j, f]
        slope += systems[f, 0, slot] * theta[j, f]
    # The first noise reaches the weight alone, so it can trade ρ for the weight's own.
    epsilon = slope / np.sqrt(systems[0, 0, slot])
    fresh = np.sqrt(1 - weight_rho**2) * moves.noise[j, 0]
    noise[0, slot] = ((weight_rho - rho) * epsilon + fresh) / (1 - rho)


@kernel
def _read_rows(
    Z: Floats32,
    columns: CsrArrays,
    begin: int,
    length: int,
    e: Floats32,
    S: Floats32,
    block: Floats32,
) -> None:
    """Fill Z with h_n and t_n = h_n·θ_j − e_n for some of a column's rows."""
    d = len(block)
    rows, x = columns.indices[begin:], columns.data[begin:]
    for n in range(length):
        for f in range(d - 1):
            Z[f + 1, n] = S[rows[n], f]
        Z[0, n], Z[d, n] = x[n], x[n] * block[0] - e[rows[n]]
    for f in range(1, d):
        h, t, v = Z[f], Z[d], block[f]
        for n in range(length):
            h[n] = x[n] * (h[n] - x[n] * v)
            t[n] += h[n] * v


@kernel
def _read_partners(
    Z: Floats32, columns: CsrArrays, begin: int, length: int, w0: float, theta: Floats32
) -> None:
    """The same for a pair: h_n is (1, its partner's factors)."""
    d = theta.shape[1]
    partners, y = columns.indices[begin:], columns.data[begin:]
    for n in range(length):
        Z[0, n], Z[d, n] = 1, y[n] - np.float32(w0) - theta[partners[n], 0]
    for f in range(1, d):
        for n in range(length):
            Z[f, n] = theta[partners[n], f]


@kernel
def _write_rows(
    columns: CsrArrays,
    j: int,
    e: Floats32,
    S: Floats32,
    block: Floats32,
    change: Floats32,
) -> None:
    """Pass a change in θ_j on to the errors and sums of the column's rows."""
    rank, own = S.shape[1], np.float32(0)
    for f in range(rank):
        own += change[f + 1] * block[f + 1]
    for entry in range(columns.indptr[j], columns.indptr[j + 1]):
        row, x = columns.indices[entry], columns.data[entry]
        slope = change[0] - x * own
        for f in range(rank):
            slope += change[f + 1] * S[row, f]
            S[row, f] += x * change[f + 1]
        e[row] += x * slope


@kernel
def _fill_unused(systems: Floats32, solutions: Floats32, slot: int) -> None:
    """Give a spare slot the harmless system I θ = 0."""
    for f in range(len(solutions)):
        for g in range(f, len(systems)):
            systems[g, f, slot] = f == g
        solutions[f, slot] = 0


@kernel
def add_products(Z: Floats32, length: int, total: Floats) -> None:
    """Add Z Zᵀ to the lower triangle of `total`, using the first `length` columns.

    Z's rows are taken three against three, so that six reads feed nine sums.
    """
    for a in range(0, len(Z), 3):
        for b in range(0, a + 1, 3):
            s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = np.float32(0)
            for n in range(length):
                a0, a1, a2 = Z[a, n], Z[a + 1, n], Z[a + 2, n]
                b0, b1, b2 = Z[b, n], Z[b + 1, n], Z[b + 2, n]
                s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
                s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
                s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
            for i, sums in enumerate(
                ((s00, s01, s02), (s10, s11, s12), (s20, s21, s22))
            ):
                total[a + i, b] += sums[0]
                total[a + i, b + 1] += sums[1]
                total[a + i, b + 2] += sums[2]


@kernel
def solve_with_noise(systems: Floats32, noise: Floats32) -> None:
    """Overwrite `noise` with A⁻¹ b + C⁻ᵀ noise, where C Cᵀ = A (Cholesky).

    For standard Normal noise, that is a draw from N(A⁻¹ b, A⁻¹).

    NumPy would spend longer calling LAPACK for an 11 × 11 system than solving it.
    Here the systems lie side by side along the last axis, so the innermost loop of
    every step runs over them, and the processor does several in one instruction.
    A system of d unknowns is stored as the lower triangle of A, with b as row d.
    """
    d, n_systems = noise.shape
    C, rest = systems, np.empty(n_systems, np.float32)
    # Treating b as one more row of A turns it into C⁻¹ b on the way.
    for f in range(d):
        for g in range(f, d + 1):
            for s in range(n_systems):
                rest[s] = C[g, f, s]
            for i in range(f % 4):
                for s in range(n_systems):
                    rest[s] -= C[g, i, s] * C[f, i, s]
            for i in range(f % 4, f, 4):  # the same, four terms at a time
                for s in range(n_systems):
                    rest[s] -= (
                        C[g, i, s] * C[f, i, s]
                        + C[g, i + 1, s] * C[f, i + 1, s]
                        + C[g, i + 2, s] * C[f, i + 2, s]
                        + C[g, i + 3, s] * C[f, i + 3, s]
                    )
            if g == f:  # the diagonal is only ever divided by, so keep its inverse
                for s in range(n_systems):
                    C[f, f, s] = np.float32(1) / np.sqrt(rest[s])
            else:
                for s in range(n_systems):
                    C[g, f, s] = rest[s] * C[f, f, s]
    for f in range(d - 1, -1, -1):
        for s in range(n_systems):
            rest[s] = C[d, f, s] + noise[f, s]
        for later in range(f + 1, d):
            for s in range(n_systems):
                rest[s] -= C[later, f, s] * noise[later, s]
        for s in range(n_systems):
            noise[f, s] = rest[s] * C[f, f, s]
