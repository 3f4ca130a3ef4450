"""The block update over every cell of the table, blanks included (chapter 15).

A chosen cell has the target 1 and the weight 1 + c, and a blank has the target 0 and
the weight 1. With the items' factors V held still, a user's factors solve A u = b:

    A = VᵀV + Σ c_j v_j v_jᵀ + λ I      and      b = Σ (1 + c_j) v_j + λ m,

where the sums run over the chosen items only, and m is the mean of the prior. The
Gram matrix VᵀV stands for all the blanks, and is the same for every user.

`solve_exactly` is that formula. `improve` gets close to it without forming any A.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.progress import progress
from .kernel import kernel

N_STEPS = 3  # in each sweep: the next carries on from where these stop
STEPS_TO_CONVERGE = 60
WORK_AT_ONCE = 2**24
CLOSE_ENOUGH = 1e-11  # a squared residual, as a share of the squared solution
# An attribute's penalty over an id's: it takes about ten members to earn its factors.
ATTRIBUTE_PENALTY = 10
SHARE_OF_NOISE = 0.7

type Attributes = tuple[sparse.csr_array, sparse.csr_array]  # the users', the items'


class Side(NamedTuple):
    """The factors of the users or of the items, and those of their attributes.

    With Z for the attributes, the prior mean of `factors` is Z @ `of_attributes`.
    """

    factors: Floats32
    of_attributes: Floats32


class FixedSide(NamedTuple):
    """The side that is held still, rotated so that its Gram matrix is diagonal."""

    rotation: Floats32
    factors: Floats32
    gram: Floats32

    @classmethod
    def of(cls, V: Floats32) -> "FixedSide":
        gram, rotation = np.linalg.eigh(V.T @ V)
        return cls(rotation, V @ rotation, gram.clip(0))


def noise_penalty(C: sparse.csr_array) -> float:
    """Return a penalty that switches off any factor no stronger than chance.

    Random cells with the variance s² give an m × n table a largest singular value of
    about s (√m + √n), and the penalty removes the directions weaker than itself.
    """
    m, n = (np.count_nonzero(C.count_nonzero(axis)) for axis in (1, 0))
    pulls = 1 + C.data.astype(float)
    variance = pulls @ pulls / (m * n) - (pulls.sum() / (m * n)) ** 2
    return float(SHARE_OF_NOISE * max(variance, 0.01) ** 0.5 * (m**0.5 + n**0.5))


def choice_bytes(shape: tuple[int, int], n_choices: int, rank: int) -> int:
    """Estimate the working memory of factors that are fitted to choices."""
    return 60 * n_choices + 20 * int(rank) * (sum(shape) + int(rank))


def fit_factors(
    C: sparse.csr_array,
    attributes: Attributes,
    rank: int,
    penalty: float,
    n_iter: int,
    rng: np.random.Generator,
    n_threads: int,
    start: tuple[Side, Side] | None = None,
) -> tuple[Side, Side]:
    """Alternate between the users and the items. C holds the c of each chosen cell.

    An id with no choice stays out of the table, since its blanks say nothing. It gets
    its prior mean. An earlier fit can be the `start`.
    """
    active = [np.flatnonzero(C.count_nonzero(axis)) for axis in (1, 0)]
    if tuple(map(len, active)) != C.shape:
        C = C[active[0]][:, active[1]]
    tables = C, C.T.tocsr()
    Z = [all_ids[ids] for all_ids, ids in zip(attributes, active, strict=True)]
    used = [np.unique(one.indices) for one in Z]  # the other attributes stay at zero
    Z = [one[:, columns] for one, columns in zip(Z, used, strict=True)]
    F = [np.zeros((len(ids), rank), np.float32) for ids in active]
    G = [np.zeros((one.shape[1], rank), np.float32) for one in Z]
    F[1] = np.float32(0.01) * rng.standard_normal(F[1].shape, np.float32)
    if start is not None:
        F = [side.factors[ids] for side, ids in zip(start, active, strict=True)]
        G = [side.of_attributes[ids] for side, ids in zip(start, used, strict=True)]
    for _ in progress(range(n_iter), "sweeps"):
        for s in (0, 1):
            fixed, means = FixedSide.of(F[1 - s]), _means(Z[s], G[s])
            F[s] = improve(F[s], tables[s], fixed, penalty, means, N_STEPS, n_threads)
            G[s] = _regress(F[s], Z[s], G[s])
    for s in (0, 1):
        G[s], fitted = np.zeros((attributes[s].shape[1], rank), np.float32), G[s]
        G[s][used[s]] = fitted
    users, items = (Side(attributes[s] @ G[s], G[s]) for s in (0, 1))
    users.factors[active[0]], items.factors[active[1]] = F
    return users, items


def _means(Z: sparse.csr_array, G: Floats32) -> Floats32:
    return Z @ G if len(G) else np.zeros((1, G.shape[1]), np.float32)


def _regress(F: Floats32, Z: sparse.csr_array, start: Floats32) -> Floats32:
    """Return the G that minimises ‖F − Z G‖² + ATTRIBUTE_PENALTY ‖G‖²."""
    if not len(start):
        return start
    # Dividing each column by its length makes a few steps enough.
    scale = (Z.power(2).sum(axis=0)[:, None] + ATTRIBUTE_PENALTY) ** -0.5

    def product(flat: Floats32) -> Floats32:
        G = scale * flat.reshape(start.shape)
        return scale * (Z.T @ (Z @ G) + ATTRIBUTE_PENALTY * G)

    A = LinearOperator((start.size,) * 2, product, dtype=np.float32)
    flat, _ = cg(A, (scale * (Z.T @ F)).ravel(), (start / scale).ravel(), maxiter=10)
    return scale * flat.reshape(start.shape)


def solve_exactly(
    V: Floats32, chosen: Positions, c: Floats, penalty: float, m: Floats
) -> Floats:
    """Return one user's factors, given the confidence c in each chosen item."""
    H = V[chosen]
    A = V.T @ V + (H.T * c) @ H + penalty * np.eye(V.shape[1])
    return np.linalg.solve(A, (1 + c) @ H + penalty * m)


def improve(
    U: Floats32,
    C: sparse.csr_array,
    fixed: FixedSide,
    penalty: float,
    means: Floats32,
    n_steps: int,
    n_threads: int = 1,
) -> Floats32:
    """Return the rows of U, moved towards their solutions. C holds each c."""
    rotation, diagonal = fixed.rotation, fixed.gram + np.float32(penalty)
    indptr, indices = C.indptr.astype(np.intp), C.indices.astype(np.uint32)
    moved = np.empty_like(U)

    def work(span: tuple[int, int]) -> None:
        start, stop = span
        rotated = U[start:stop] @ rotation
        pulls = np.zeros_like(rotated)
        pulls += (means if len(means) == 1 else means[start:stop]) @ rotation * penalty
        _conjugate_gradients(
            indptr[start : stop + 1], indices, C.data,
            fixed.factors, diagonal, pulls, rotated, n_steps,
        )  # fmt: skip
        moved[start:stop] = rotated @ rotation.T

    if len(U) == 1:
        work((0, 1))
        return moved
    # The pieces do not depend on the number of threads, so neither does the result.
    cost = (indptr + 8 * np.arange(len(indptr))) * U.shape[1]
    marks = np.linspace(0, cost[-1], 2 * (cost[-1] // WORK_AT_ONCE + 1) + 1)
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(work, pairwise(np.searchsorted(cost, marks))))
    return moved


@kernel
def _conjugate_gradients(
    indptr: Positions,
    indices: np.ndarray,
    c: Floats32,
    V: Floats32,
    diagonal: Floats32,
    pulls: Floats32,
    U: Floats32,
    n_steps: int,
) -> None:
    """Solve A u = b by steps that need only products with A, and start from U.

    Most of A is its `diagonal`, so dividing by that makes a few steps enough.
    """
    k = U.shape[1]
    residual, direction = np.empty(k, np.float32), np.empty(k, np.float32)
    product = np.empty(k, np.float32)
    for i in range(len(U)):
        u, first, last = U[i], indptr[i], indptr[i + 1]
        for f in range(k):
            residual[f] = pulls[i, f] - diagonal[f] * u[f]
        for entry in range(first, last):
            j = indices[entry]
            amount = np.float32(1) + c[entry] * (np.float32(1) - _dot(V, j, u))
            for f in range(k):
                residual[f] += amount * V[j, f]

        direction[:], previous = 0, np.float32(1)
        for _ in range(n_steps):
            size = scale = curvature = np.float32(0)
            for f in range(k):
                size += residual[f] * residual[f] / diagonal[f]
                scale += diagonal[f] * u[f] * u[f]
            if size <= CLOSE_ENOUGH * scale + 1e-30:
                break
            kept = size / previous
            for f in range(k):
                direction[f] = residual[f] / diagonal[f] + kept * direction[f]
                product[f] = diagonal[f] * direction[f]
            for entry in range(first, last):
                j = indices[entry]
                amount = c[entry] * _dot(V, j, direction)
                for f in range(k):
                    product[f] += amount * V[j, f]
            for f in range(k):
                curvature += direction[f] * product[f]
            stride, previous = size / curvature, size
            for f in range(k):
                u[f] += stride * direction[f]
                residual[f] -= stride * product[f]


@kernel
def _dot(V: Floats32, j: int, x: Floats32) -> np.float32:
    total = np.float32(0)
    for f in range(len(x)):
        total += V[j, f] * x[f]
    return total
