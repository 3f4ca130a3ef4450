"""From a classifier's labels to classes that have an order (chapter 16).

scikit-learn's `VotingClassifier` and `cross_val_predict` renumber text labels
alphabetically, so "high", "low" and "medium" reach the model as 0, 1 and 2.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtri
from sklearn.exceptions import DataConversionWarning

from factorbook.common.arrays import Positions, holds_fractions, name_row, without_arrow
from factorbook.common.state import Arrays, State, as_array
from factorbook.features.unknown_ids import warn

MOST_CLASSES = 101
MUCH_WORSE, STANDARD_ERRORS = 0.5, 4


class Labels(NamedTuple):
    """`classes` are sorted, as scikit-learn's scores assume. Lowest first, they are
    `classes[order]`, which differs for an ordered categorical."""

    classes: np.ndarray
    order: Positions

    def get_state(self) -> Arrays:
        kind = self.classes.dtype.str
        return {"classes": as_array([kind, self.classes]), "order": self.order}

    @classmethod
    def from_state(cls, state: State) -> "Labels":
        kind, values = state.value("classes")
        order = state.positions("order", len(values), len(values))
        if len(set(order.tolist())) != len(values):
            raise ValueError("its order repeats a class")
        return cls(np.array(values, kind), order)


def read_labels(y: ArrayLike, n_rows: int) -> tuple[Labels, Positions]:
    """Return the labels, and each row's class, counted from the lowest."""
    column = without_arrow(_as_column(y))
    if len(column) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(column)} labels.")
    if (is_blank := column.isna() | column.isin([np.inf, -np.inf])).any():
        row = int(is_blank.argmax())
        raise ValueError(
            f"The label in {name_row(column, row)} is {column.iloc[row]} "
            f"({is_blank.sum()} of {len(column)} rows are NaN, None or infinite)."
        )
    codes, distinct = pd.factorize(column)
    values = pd.Series(np.asarray(distinct)).infer_objects()
    is_number = values.dtype.kind in "biuf"
    if not is_number and not all(isinstance(one, str) for one in values):
        raise ValueError(
            "Unknown label type: the labels must be all booleans, all numbers or all "
            f"text. They include {values[:4].tolist()}. For pandas.cut, pass labels=."
        )
    _check_count(values, len(column))
    classes, sorted_place = np.unique_inverse(values.to_numpy())
    order = np.arange(len(classes))
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = np.argsort(column.dtype.categories.get_indexer(pd.Index(classes)))
    elif len(classes) > 2 and not is_number:
        raise ValueError(
            f"The {len(classes)} classes {classes[:6].tolist()} have no order. This "
            "model takes two classes, or more that run from low to high. If these do, "
            "pass pandas.Categorical(y, [lowest, ..., highest], ordered=True). If not, "
            "wrap the model in scikit-learn's OneVsRestClassifier."
        )
    return Labels(classes, order), np.argsort(order)[sorted_place][codes]


def _as_column(y: ArrayLike) -> pd.Series:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series | pd.Categorical | pd.Index):
        return pd.Series(y)
    if not isinstance(y, pd.DataFrame):
        y = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        return pd.DataFrame(y).iloc[:, 0]
    if y.ndim != 1:
        raise ValueError(f"Expected one label per row, got shape {y.shape}.")
    return pd.Series(np.asarray(y))


def _check_count(distinct: pd.Series, n_rows: int) -> None:
    if len(distinct) == 1:
        raise ValueError(
            f"Every label is {distinct.tolist()[0]!r}, and one class teaches nothing. "
            "If the rows are only what people chose, use fb.Recommender."
        )
    if len(distinct) > MOST_CLASSES or (
        holds_fractions(distinct) and len(distinct) > max(n_rows / 2, 2)
    ):
        raise ValueError(
            f"y has {len(distinct):,} different labels in {n_rows:,} rows, so it looks "
            f"continuous. The limit is {MOST_CLASSES} classes. For more, use GibbsFM."
        )


def warn_if_misordered(
    X: sparse.csr_array, classes: Positions, lowest_first: np.ndarray
) -> None:
    """Compare with the order that correspondence analysis finds.

    An order gives each class a score. It fits well if rows that share a column of X
    have similar scores.
    """
    shares = np.bincount(classes) / len(classes)
    if (k := len(shares)) < 3:
        return
    Y, squares = sparse.eye_array(k, format="csr")[classes], X.power(2)
    (used,) = np.nonzero(norms := squares.sum(axis=0))
    sums = (X.T @ Y)[used].toarray() / np.sqrt(norms[used, None])
    # Of each row with the others in its columns, and not with itself.
    agreement = sums.T @ sums - np.diag((1 / norms[used]) @ (squares.T @ Y)[used])
    scale = (np.eye(k) - shares) / np.sqrt(shares)  # centres, and evens out the classes
    best = np.argsort(scale @ np.linalg.eigh(scale.T @ agreement @ scale)[1][:, -1])

    def fit_of(order: Positions) -> float:
        scores = np.empty(k)
        scores[order] = ndtri(shares[order].cumsum() - shares[order] / 2)
        scores -= scores @ shares
        return float(scores @ agreement @ scores / (scores**2 @ shares))

    given, found = fit_of(np.arange(k)), fit_of(best)
    luck = STANDARD_ERRORS * np.sqrt(2 * len(used) * k)
    if given < MUCH_WORSE * found and found - given > luck:
        warn(
            f"The classes fit much better in the order {lowest_first[best].tolist()}, "
            f"or its reverse, than in the given order {lowest_first.tolist()}. Some of "
            "scikit-learn's tools renumber text labels alphabetically: give them "
            "y.cat.codes. If the classes have no order, use OneVsRestClassifier.",
            UserWarning,
        )
