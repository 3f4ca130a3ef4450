"""The design matrix, arranged for updating one column at a time (chapter 5)."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions, Unsigned
from .kernel import compiled

# In units of the work for one entry of X.
WORK_PER_COLUMN = 40
WORTH_A_THREAD = 20_000
# Python cannot see Ctrl-C inside compiled code, so no call is given more than this
# many multiplications.
LONGEST_CALL = 10**9

type Span = tuple[int, int]


class CsrArrays(NamedTuple):
    """The three arrays of chapter 2, for the rows or the columns of a matrix.

    Unsigned positions spare Numba a test for negative indexing at every access.
    """

    indptr: Unsigned
    indices: Unsigned
    data: Floats32

    @classmethod
    def of(cls, X: sparse.csr_array | sparse.csc_array) -> "CsrArrays":
        indices = X.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(X.indptr.astype(np.uintp), indices, X.data.astype("f4", copy=False))


class Design:
    """X by rows and by columns, with the ratings y and any weights of the rows.

    If every row holds just two ones, as for a user and an item, `is_pairs` is
    true, and each entry of `columns` holds the row's other column and its
    rating. Otherwise it holds the row and the value x, as usual.

    Pairs are also sorted. `arrange` puts a value for each row in that same order.
    """

    def __init__(
        self, X: sparse.csr_array, y: np.ndarray, weights: Floats | None = None
    ) -> None:
        X, self.is_pairs = X.astype(np.float32, copy=False), is_pairs(X)
        self._order: np.ndarray | slice = slice(None)
        if self.is_pairs:  # in this order, memory is read far less at random
            order = np.argsort(X.indices[::2], stable=True)
            X, self._order = X[order], order.astype(X.indptr.dtype)
        self.y, self.rows = self.arrange(y).astype(np.float32), CsrArrays.of(X)
        self.weights = None if weights is None else self.arrange(weights)
        self.columns = CsrArrays.of(X.tocsc())
        self.counts = np.diff(self.columns.indptr).astype(np.intp)
        self.edges = batch_edges(self.columns, len(y))
        if self.is_pairs:
            _point_at_partners(self.columns, self.rows, self.y)

    def arrange(self, values: np.ndarray) -> np.ndarray:
        """Take a value for each row of X to the order of this design's rows."""
        return values[self._order]

    @cached_property
    def row_of_entry(self) -> np.ndarray:
        """The row of each entry of `columns`."""
        if self.is_pairs:
            return _rows_by_column(self.columns, self.rows)
        return self.columns.indices

    def row_spans(self, n_threads: int, rank: int) -> list[Span]:
        """Share the rows out among the threads."""
        return _share(self.rows.indptr, 0, n_threads, LONGEST_CALL // (rank + 9))

    def batches(self, n_threads: int, rank: int) -> list[list[Span]]:
        """Share each batch of columns out among the threads."""
        work = np.append(0, np.cumsum(self.counts + WORK_PER_COLUMN))
        most = LONGEST_CALL // (rank + 9) ** 2 + 1
        return [
            _share(work[start : stop + 1], start, n_threads, most)
            for start, stop in pairwise(self.edges.tolist())
        ]


def is_pairs(X: sparse.csr_array) -> bool:
    """Say whether every row holds just two ones."""
    return bool(np.all(np.diff(X.indptr) == 2) and np.all(X.data == 1))


def _share(
    work_so_far: Positions | Unsigned, first: int, n_threads: int, most: int
) -> list[Span]:
    start, work = int(work_so_far[0]), int(work_so_far[-1] - work_so_far[0])
    n_rounds = work // (most * n_threads) + 1
    n_shares = n_rounds * max(1, min(n_threads, work // WORTH_A_THREAD))
    marks = [start + work * i // n_shares for i in range(1, n_shares)]
    cuts = np.searchsorted(work_so_far, np.array(marks, work_so_far.dtype)).tolist()
    return list(pairwise(first + c for c in sorted({0, *cuts, len(work_so_far) - 1})))


@compiled
def batch_edges(columns: CsrArrays, n_rows: int) -> Positions:
    """Cut the columns into runs within which no two share a row."""
    p = len(columns.indptr) - 1
    edges, last_user_of = [0], np.full(n_rows, -1, np.int32)
    for j in range(p):
        for entry in range(columns.indptr[j], columns.indptr[j + 1]):
            row = columns.indices[entry]
            if last_user_of[row] >= edges[-1]:
                edges.append(j)
            last_user_of[row] = j
    edges.append(p)
    return np.array(edges)


@compiled
def _point_at_partners(columns: CsrArrays, rows: CsrArrays, y: Floats32) -> None:
    for j in range(len(columns.indptr) - 1):
        for entry in range(columns.indptr[j], columns.indptr[j + 1]):
            row = np.intp(columns.indices[entry])
            first, second = rows.indices[2 * row], rows.indices[2 * row + 1]
            columns.indices[entry] = second if first == j else first
            columns.data[entry] = y[row]


@compiled
def _rows_by_column(columns: CsrArrays, rows: CsrArrays) -> Positions:
    found, next_free = np.empty(len(rows.indices), np.intp), columns.indptr.copy()
    for entry, j in enumerate(rows.indices):
        found[next_free[j]] = entry // 2
        next_free[j] += 1
    return found
