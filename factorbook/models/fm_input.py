"""From what a user gives a factorization machine to its design matrix and fields."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone

from factorbook.common.arrays import Floats, Positions
from factorbook.common.checks import checked_ratings, checked_weights
from factorbook.features.columns import (
    find_pair,
    latest_rows,
    named_pair,
    pair_numbers,
    time_column,
)
from factorbook.features.defaults import default_features, is_design_matrix
from factorbook.features.leaks import check_no_leak
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table, column_names, require_columns
from factorbook.features.unknown_ids import warn
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from .solvers.design import CsrArrays, Design, batch_edges

ROWS_AT_ONCE = 500_000  # a second copy of all of X would set the peak of a large fit


@dataclass(frozen=True)
class Encoding:
    """How X becomes a matrix. With no `vectorizer`, it already is one."""

    vectorizer: Vectorizer | None
    roles: Roles | None
    n_inputs: int
    input_names: np.ndarray | None

    def matrix(self, X: Table) -> sparse.csr_array:
        """Encode rows in the way that the training rows were."""
        if self.vectorizer is not None:
            return self.vectorizer.encode(as_table(X))
        if not sparse.issparse(X):
            X = table = as_table(X)
            if self.input_names is not None and column_names(table) is not None:
                require_columns(table, self.input_names.tolist())
                X = table[self.input_names]
            elif named_pair(table.columns):
                raise TypeError("This model was fitted on a matrix, so X must be one.")
        matrix = _checked_matrix(X)
        if matrix.shape[1] != self.n_inputs:
            raise ValueError(
                f"X has {matrix.shape[1]} columns, but the fit had {self.n_inputs}."
            )
        return matrix


class Encoded(NamedTuple):
    """Some rows as a design matrix, beside the table that holds their ids."""

    X: sparse.csr_array
    table: pd.DataFrame

    def only(self, at: slice | Positions) -> "Encoded":
        return Encoded(self.X[at], self.table.iloc[at])


@dataclass(frozen=True)
class TrainingSet:
    """y is `ratings` standardised by `mean` and `sd`. X is multiplied by `scales`.

    The scales bring each column within −1 to 1. Rows of weight zero are gone. X holds
    the `columns` of the design matrix, and `scales` has an entry for all of them.
    """

    X: sparse.csr_array
    y: Floats
    weights: Floats | None
    ratings: Floats
    scales: Floats
    mean: float
    sd: float
    encoding: Encoding
    columns: Positions

    def in_use(self, columns: Positions | None = None) -> Self:
        """Keep these columns. By default, drop the empty ones if most are, as in a
        hashed matrix."""
        if columns is None:
            (columns,) = np.nonzero(np.bincount(self.X.indices))
            if not 0 < 2 * len(columns) < self.X.shape[1]:
                return self
        if len(columns) == self.X.shape[1]:
            return self
        return replace(self, X=self.X[:, columns], columns=columns)

    def design(self, rows: Positions | None = None) -> Design:
        """Arrange all the rows, or some of them, for the block solvers."""
        if rows is None:
            return Design(self.X, self.y, self.weights)
        weights = None if self.weights is None else self.weights[rows]
        return Design(self.X[rows], self.y[rows], weights)


def training_set(
    X: Table,
    y: ArrayLike,
    features: Vectorizer | Encoding | None,
    sample_weight: ArrayLike | None = None,
    are_events: bool = False,
) -> TrainingSet:
    """Check, encode and standardise the training data.

    `features` is the model's setting, or the encoding of an earlier fit. If the rows
    `are_events`, as clicks are, a repeated pair counts each time.
    """
    X = sparse.csr_array(X) if sparse.issparse(X) else as_table(X)
    ratings = checked_ratings(y, X.shape[0])
    weights = checked_weights(sample_weight, X.shape[0])
    if weights is not None and not weights.all():
        counts = weights > 0
        X, ratings = X[counts], ratings[counts]
        weights = checked_weights(weights[counts], len(ratings))

    if isinstance(features, Encoding):
        encoding = features
        if encoding.roles is not None and isinstance(X, pd.DataFrame):
            require_columns(X, list(encoding.roles.attributes))
            X = encoding.roles.fill_blanks(X)
    else:
        X, encoding = _learn_encoding(X, ratings, features)
    if isinstance(X, pd.DataFrame) and encoding.roles is not None and not are_events:
        rows = _ratings_that_stand(X, encoding.roles, is_told=features is not None)
        X, ratings = X.iloc[rows], ratings[rows]
        weights = None if weights is None else weights[rows]
    matrix = encoding.matrix(X)
    if matrix.shape[1] == 0:
        raise ValueError("X gives no features: every set in it is empty.")

    largest = np.ones(matrix.shape[1])
    large = np.flatnonzero((matrix.data > 1) | (matrix.data < -1))
    if large.size:
        np.maximum.at(largest, matrix.indices[large], np.abs(matrix.data[large]))
        matrix.data /= largest[matrix.indices]
    mean, sd = float(np.average(ratings, weights=weights)), 1.0
    if np.ptp(ratings):
        sd = float(np.sqrt(np.average((ratings - mean) ** 2, weights=weights)))
    y = (ratings - mean) / sd
    scales, columns = 1 / largest, np.arange(len(largest))
    return TrainingSet(matrix, y, weights, ratings, scales, mean, sd, encoding, columns)


def _learn_encoding(
    X: pd.DataFrame | sparse.csr_array, ratings: Floats, features: Vectorizer | None
) -> tuple[Table, Encoding]:
    """Return X with its blank attributes filled in, and how to encode it."""
    if features is not None and not isinstance(features, Vectorizer):
        raise TypeError(f"features must be a Vectorizer, got {features!r}.")
    if sparse.issparse(X):
        if features is not None:
            raise ValueError("features= describes a table, but X is a sparse matrix.")
        return X, Encoding(None, None, X.shape[-1], None)
    if features is None and is_design_matrix(X):
        check_no_leak(X, dict.fromkeys(X.columns, "numbers"), ratings)
        return X, Encoding(None, None, X.shape[1], column_names(X))

    vectorizer = default_features(X) if features is None else clone(features)
    kinds, roles = vectorizer.kinds(X), None
    # A rating that was left in X is refused even if it would have gone unused.
    unused = dict.fromkeys(X.columns if features is None else [], "ids")
    check_no_leak(X, unused | kinds, ratings)
    ids = [name for name, kind in kinds.items() if kind == "ids"]
    if len(ids) > 1:
        pair, stated = find_pair(ids), vectorizer.describes or {}
        attributes = {name: stated.get(name) for name in kinds if name not in pair}
        roles = Roles(*pair, attributes).inferred(X)
        X = roles.fill_blanks(X)
    return X, Encoding(vectorizer.fit(X), roles, X.shape[1], column_names(X))


def _ratings_that_stand(
    X: pd.DataFrame, roles: Roles, is_told: bool
) -> Positions | slice:
    """Pick each pair's latest rating, if the rows are pairs and nothing more."""
    is_named = len(named_pair([roles.user, roles.item])) == 2
    if roles.describing("rating") or (not is_named and (is_told or roles.attributes)):
        return slice(None)
    pair = pair_numbers(X[roles.user], X[roles.item])
    if is_named:
        return latest_rows(pair, X.get(time_column(X)))
    if n_repeats := len(pair) - len(np.unique_values(pair)):
        warn(
            f"{n_repeats:,} rows repeat a pair of {roles.user!r} and {roles.item!r}, "
            "and each counts. If these are a user and an item, name them so, and the "
            "latest rating will stand. If not, name them in features=.",
            UserWarning,
        )
    return slice(None)


def _checked_matrix(X: pd.DataFrame | sparse.sparray) -> sparse.csr_array:
    if isinstance(X, pd.DataFrame):
        X = X.to_numpy(float, na_value=np.nan)
    matrix = sparse.csr_array(X, dtype=float, copy=True)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"X has no rows or no columns: its shape is {matrix.shape}.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    bad = np.flatnonzero(~np.isfinite(matrix.data))
    if bad.size:
        row = np.searchsorted(matrix.indptr, bad[0], side="right") - 1
        value, column = matrix.data[bad[0]], matrix.indices[bad[0]]
        raise ValueError(
            f"X has {value} in row {row}, column {column}. A design matrix may hold "
            "no NaN or inf."
        )
    return matrix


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
    columns = CsrArrays.of(X.tocsc())
    labels = np.full(X.shape[1], -1)
    for start, stop in pairwise(batch_edges(columns, X.shape[0])):
        if columns.indptr[stop] - columns.indptr[start] == X.shape[0]:
            labels[start:stop] = labels.max() + 1
    return labels
