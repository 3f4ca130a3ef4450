"""Which field each column of a design matrix belongs to (chapters 5 and 12)."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from factorbook.arrays import Positions
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.solvers.design import Lines, batch_edges

ROWS_AT_ONCE = 500_000  # a second copy of all of X would set the peak of a large fit


@dataclass(frozen=True)
class Fields:
    """Column j is in the field `names[of_column[j]]`."""

    names: list[Hashable]
    of_column: Positions

    def only(self, columns: Positions) -> "Fields":
        return Fields(self.names, self.of_column[columns])

    def always_filled(self, X: sparse.csr_array) -> Positions:
        """List the fields whose entries add up to 1 in every row, as ids' do."""
        n_fields = len(self.names)
        n_ones = np.zeros(n_fields, np.intp)
        field_of = sparse.eye_array(n_fields, format="csr")[self.of_column]
        for start in range(0, X.shape[0], ROWS_AT_ONCE):
            sums = X[start : start + ROWS_AT_ONCE] @ field_of
            ones = sums.indices[np.abs(sums.data - 1) < 1e-5]
            n_ones += np.bincount(ones, minlength=n_fields)
        return np.flatnonzero(n_ones == X.shape[0])

    def left_empty(self, X: sparse.csr_array, wanted: Positions) -> np.ndarray:
        """Mark, by (wanted field, row), where a row of X has no entry in the field."""
        place = np.full(len(self.names), len(wanted))
        place[wanted] = np.arange(len(wanted))
        is_empty = np.ones((len(wanted) + 1, X.shape[0]), bool)
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        is_empty[place[self.of_column[X.indices]], rows] = False
        return is_empty[:-1]


def fields_of(
    X: sparse.csr_array, vectorizer: Vectorizer | None, labels: ArrayLike | None
) -> Fields:
    """Go by the table's columns, else by `labels`, else by X's own pattern."""
    if vectorizer is not None:
        if labels is not None:
            raise ValueError(
                "groups= is for a design matrix. In a table, each column is a field."
            )
        sizes = [len(field) for field in vectorizer.fields_.values()]
        return Fields(list(vectorizer.fields_), np.repeat(range(len(sizes)), sizes))
    labels = _find_fields(X) if labels is None else labels
    if np.shape(labels) != X.shape[1:]:
        raise ValueError(
            f"groups must be a label for each of the {X.shape[1]} columns of X, "
            f"got shape {np.shape(labels)}."
        )
    column = pd.Series(labels, name="groups")
    fields = Vocabulary(column)
    return Fields(fields.ids.tolist(), fields.positions(column))


def _find_fields(X: sparse.csr_array) -> Positions:
    """Number each run of columns that covers every row just once. The rest get -1."""
    columns = Lines.of(X.tocsc())
    labels = np.full(X.shape[1], -1)
    for start, stop in pairwise(batch_edges(columns, X.shape[0])):
        if columns.indptr[stop] - columns.indptr[start] == X.shape[0]:
            labels[start:stop] = labels.max() + 1
    return labels
