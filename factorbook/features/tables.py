"""Turn what a user passes as X into a DataFrame, or say what is wrong with it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from factorbook.common.arrays import without_arrow
from factorbook.common.state import State, as_array
from .vocabulary import as_column

type Table = pd.DataFrame | Mapping[str, Any] | ArrayLike


def as_table(X: Table, label: str = "X") -> pd.DataFrame:
    """Accept a DataFrame, a dict of lists or a 2-D array, one row per rating."""
    if sparse.issparse(X):
        raise TypeError("Expected a table of ids, got a sparse matrix.")
    if isinstance(X, pd.DataFrame):
        table = X
    elif isinstance(X, Mapping):
        table = _from_lists(X, label)
    else:
        table = _from_rows(X, label)
    if len(table) == 0:
        raise ValueError(f"{label} has no rows.")
    if table.columns.empty:
        raise ValueError(f"{label} has no columns.")
    if table.columns.has_duplicates:
        raise ValueError(f"{label} repeats a column name: {list(table.columns)}.")
    return in_numpy_types(table)


def in_numpy_types(table: pd.DataFrame) -> pd.DataFrame:
    """Read any column of an Arrow type as its NumPy twin."""
    arrow = [name for name, t in table.dtypes.items() if isinstance(t, pd.ArrowDtype)]
    if arrow:
        table = table.copy(deep=False)
    for name in arrow:
        table[name] = without_arrow(table[name])
    return table


def require_columns(
    table: pd.DataFrame, names: Sequence[Hashable], label: str = "X"
) -> None:
    """Name the columns that `table` lacks, if any."""
    if missing := [name for name in names if name not in table.columns]:
        raise ValueError(
            f"{label} lacks the columns {missing}; it has {list(table.columns)}."
        )


def column_names(table: pd.DataFrame) -> np.ndarray | None:
    """Return `feature_names_in_`, which scikit-learn sets only if all are text."""
    is_text = all(isinstance(name, str) for name in table.columns)
    return np.array(table.columns, object) if is_text else None


def remember_inputs(estimator: Any, n_inputs: int, names: np.ndarray | None) -> None:
    """Set scikit-learn's two attributes that describe the X of a fit."""
    estimator.n_features_in_ = n_inputs
    vars(estimator).pop("feature_names_in_", None)
    if names is not None:
        estimator.feature_names_in_ = names


def inputs_state(estimator: Any) -> np.ndarray:
    """Return those two attributes, for a saved model."""
    names = getattr(estimator, "feature_names_in_", None)
    return as_array([estimator.n_features_in_, names])


def restore_inputs(estimator: Any, state: State, name: str) -> None:
    """Undo `inputs_state`."""
    n_inputs, names = state.value(name)
    remember_inputs(estimator, int(n_inputs), names and np.array(names, object))


def _from_lists(lists: Mapping[str, Any], label: str) -> pd.DataFrame:
    for name, values in lists.items():
        if not pd.api.types.is_list_like(values):
            raise ValueError(
                f"{label} must have a list for each column, but {name!r} is {values!r}."
            )
    columns = {name: as_column(values) for name, values in lists.items()}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The lists in {label} differ in length: {lengths}.")
    return pd.DataFrame({n: c.reset_index(drop=True) for n, c in columns.items()})


def _from_rows(rows: Any, label: str) -> pd.DataFrame:
    array = np.asarray(rows, dtype=object if isinstance(rows, list | tuple) else None)
    if array.ndim != 2 and array.size:
        raise ValueError(
            f"{label} must be a table with one row per rating, got shape "
            f"{array.shape}. "
            "Reshape your data, or select columns as ratings[['user', 'item']]."
        )
    return pd.DataFrame(array)
