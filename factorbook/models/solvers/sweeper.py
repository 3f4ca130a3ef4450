"""One sweep through the blocks, shared out among threads (chapters 5 and 12)."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import Self

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32
from .blocks import SYSTEMS_AT_ONCE, Moves, Prior, update_blocks
from .design import Design, Span, is_pairs
from .rows import error_totals, predict_pairs, predict_rows

WORTH_HANDING_OVER = 2000  # rows; with fewer, waking a thread takes longer


class Sweeper:
    """Holds the targets, the errors e and the sums S of a fit. Use it in `with`.

    Whatever has a value for each row is in the design's order.

    The threads write to different rows and blocks, and add nothing up together,
    so their number does not change the result.
    """

    def __init__(self, design: Design, rank: int, n_threads: int) -> None:
        n_rows = len(design.y)
        self.design, self.n_threads = design, n_threads
        self.e = np.zeros(n_rows, np.float32)
        self.S = np.empty((0 if design.is_pairs else n_rows, rank), np.float32)
        self.row_spans = design.row_spans(n_threads, rank)
        self.batches = design.batches(n_threads, rank)
        self.targets, self.columns = design.y, design.columns
        self.weights = self.root_weights = np.empty(0, np.float32)
        self.helpers = ThreadPoolExecutor(max(n_threads - 1, 1))
        if design.weights is not None:
            self.set_weights(design.weights)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.helpers.shutdown()

    def refresh(self, w0: float, theta: Floats32) -> Floats32:
        """Compute e and S afresh, so that rounding errors cannot pile up. Return e."""
        return np.subtract(self.predictions(w0, theta), self.targets, out=self.e)

    def predictions(self, w0: float, theta: Floats32) -> Floats32:
        """Return ŷ, and compute S on the way."""
        rows, y_hat = self.design.rows, np.empty_like(self.e)
        if self.design.is_pairs:
            self.on_rows(predict_pairs, rows.indices.reshape(-1, 2), w0, theta, y_hat)
        else:
            self.on_rows(predict_rows, rows, w0, theta, y_hat, self.S)
        return y_hat

    def on_rows(self, work: Callable[..., None], *rest: object) -> None:
        """Call `work(start, stop, *rest)` for each share of the rows."""
        self._run(work, self.row_spans, *rest)

    def set_targets(self, targets: Floats | Floats32) -> None:
        """Fit these from now on, in place of the ratings. The errors follow."""
        previous, self.targets = self.targets, targets.astype(np.float32)
        self.e += previous - self.targets
        if self.design.is_pairs:
            by_column = self._by_entry(self.targets)
            self.columns = self.columns._replace(data=by_column)

    def set_weights(self, weights: Floats | Floats32) -> None:
        """Multiply each row's squared error by its weight from now on."""
        self.weights = weights.astype(np.float32)
        self.root_weights = self._by_entry(np.sqrt(self.weights))

    def totals(self) -> tuple[float, float, float]:
        """Return Σ 1, Σ e and Σ e² over the rows, with their weights."""
        return error_totals(self.e, self.weights)

    def update(
        self, w0: float, theta: Floats32, tau: float, prior: Prior, moves: Moves
    ) -> None:
        """Update every block of `theta` in place, one batch of columns at a time."""
        for spans in self.batches:
            self._run(
                update_blocks, spans, self.columns, self.root_weights,
                self.design.is_pairs, self.e, self.S, w0, theta, tau, prior, moves,
            )  # fmt: skip

    def meanwhile[T](self, work: Callable[[], T]) -> Callable[[], T]:
        """Start `work` on a spare thread, if any. Return a call that finishes it."""
        if self.n_threads == 1 or len(self.e) < WORTH_HANDING_OVER:
            return work
        return self.helpers.submit(work).result

    def _by_entry(self, by_row: Floats32) -> Floats32:
        """Give each entry of the columns its row's value."""
        rows, marks = self.design.row_of_entry, self.design.rows.indptr
        found = np.empty(len(rows), np.float32)

        def some(start: int, stop: int) -> None:
            entries = slice(marks[start], marks[stop])
            by_row.take(rows[entries], out=found[entries], mode="clip")

        self.on_rows(some)
        return found

    def _run(self, work: Callable[..., None], spans: list[Span], *rest: object) -> None:
        for mine, *others in batched(spans, self.n_threads):
            running = [self.helpers.submit(work, *span, *rest) for span in others]
            work(*mine, *rest)
            for job in running:
                job.result()


def sweep_bytes(X: sparse.csr_array, rank: int, n_threads: int) -> int:
    """Estimate the working memory of ALS or Gibbs sampling."""
    (n, p), d = X.shape, int(rank) + 1
    sums = 0 if is_pairs(X) else 4 * n * d
    systems = n_threads * (4 * SYSTEMS_AT_ONCE + 8) * (d + 3) ** 2
    return 16 * X.nnz + 24 * n + sums + 24 * p * d + systems
