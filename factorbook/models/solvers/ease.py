"""A weight for every pair of items, without a matrix of items by items (chapter 15).

With X for the choices, G = XᵀX and M = (G + λI)⁻¹ G, EASE's weight from item j to
another item l is M_jl / (1 − M_ll). M has G's eigenvectors, and turns an eigenvalue e
into e / (e + λ). The largest few are treated exactly. The rest are small beside λ, so
e / (e + λ) is close to a constant `tail` times e, and

    M ≈ Q diag(e / (e + λ) − tail · e) Qᵀ + tail · XᵀX.

That needs memory in proportion to the items and the choices. It is exact if the rank
reaches the number of users or of items.
"""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from factorbook.common.arrays import Floats32

# Dividing by these powers of the counts keeps busy users and famous items from
# deciding every weight. A score gets only some of its item's fame back.
USER_POWER, ITEM_POWER, RESTORED_POWER = 0.25, 0.3, 0.2
SPARE_DIRECTIONS, POWER_STEPS = 32, 5
NUMBERS_AT_ONCE = 2**22


class Spectrum(NamedTuple):
    """The largest eigenvalues of a Gram matrix, rising, with their eigenvectors."""

    values: Floats32
    vectors: Floats32


def degree_scaled(X: sparse.csr_array) -> tuple[sparse.csr_array, Floats32]:
    """Return X with its rows and columns scaled, and the scales of the columns."""
    rows, columns = (
        np.maximum(X.sum(axis), 1) ** np.float32(-power)
        for axis, power in [(1, USER_POWER), (0, ITEM_POWER)]
    )
    return (sparse.diags_array(rows) @ X @ sparse.diags_array(columns)).tocsr(), columns


def spectrum(N: sparse.csr_array, rank: int, rng: np.random.Generator) -> Spectrum:
    """Find NᵀN's top directions, by multiplying random ones by it again and again."""
    width = min(rank + SPARE_DIRECTIONS, *N.shape)
    Q = rng.standard_normal((N.shape[1], width), np.float32)
    for _ in range(POWER_STEPS):  # LU keeps the directions apart, for less than QR
        Q = linalg.lu(N.T @ (N @ Q), permute_l=True, check_finite=False)[0]
    Q = linalg.qr(N.T @ (N @ Q), mode="economic", check_finite=False)[0]
    NQ = N @ Q
    values, turn = np.linalg.eigh(NQ.T @ NQ)
    return Spectrum(values[-rank:].clip(0), Q @ turn[:, -rank:])


def noise_level(N: sparse.csr_array) -> float:
    """Return about the largest eigenvalue that NᵀN would have if N were random."""
    m, n = (np.count_nonzero(N.count_nonzero(axis)) for axis in (1, 0))
    return float(np.square(N.data, dtype=float).sum() * (m**-0.5 + n**-0.5) ** 2)


class Ease:
    """The weights for the `degree_scaled` table N, applied but never written out."""

    def __init__(
        self, N: sparse.csr_array, scales: Floats32, top: Spectrum, penalty: float
    ) -> None:
        self.N, self.scales, self.top, self.penalty = N, scales, top, penalty
        e, lam = top.values, np.float32(penalty)
        self.tail = 1 / (lam + e[0])
        self.gains = e / (e + lam) - self.tail * e
        Q, self.Nt = top.vectors, N.T
        self.diagonal = np.einsum("jf,jf,f->j", Q, Q, self.gains)
        self.diagonal += self.tail * N.power(2).sum(axis=0)
        restored = scales ** np.float32(-RESTORED_POWER / ITEM_POWER)
        self.out_scales = restored / (1 - self.diagonal)

    def scores(self, histories: sparse.csr_array) -> Floats32:
        """Return the histories times the weights, by (user, item)."""
        x = copy(histories)
        x.data = x.data * self.scales[x.indices]
        return self._off_diagonal(x) * self.out_scales

    def weights_to(self, item: int) -> Floats32:
        """Return what each item adds to the score of this one."""
        one = sparse.eye_array(1, len(self.scales), k=item, dtype="f", format="csr")
        return self._off_diagonal(one)[0] * self.scales * self.out_scales[item]

    def _off_diagonal(self, x: sparse.csr_array) -> Floats32:
        Q, dense = self.top.vectors, x.toarray()
        found = (x @ Q * self.gains) @ Q.T
        if self._small_gram is not None:
            found += self.tail * (x @ self._small_gram)
        else:
            size = NUMBERS_AT_ONCE // self.N.shape[0] + 1
            for rows in (slice(n, n + size) for n in range(0, len(dense), size)):
                found[rows] += self.tail * (self.Nt @ (self.N @ dense[rows].T)).T
        return found - dense * self.diagonal

    @cached_property
    def _small_gram(self) -> Floats32 | None:
        """With few items and many users, NᵀN is smaller than N, and so is quicker."""
        is_small = self.N.shape[1] ** 2 <= self.N.nnz
        return (self.Nt @ self.N).toarray(order="C") if is_small else None
