"""How X is read when nobody has said what its columns hold."""

import numpy as np
import pandas as pd

from factorbook.common.arrays import holds_fractions
from .columns import is_time, named_pair
from .vectorizer import Vectorizer

# With fewer rows than this for each of its values, a column is a serial number.
LEAST_ROWS_A_VALUE = 3


def is_design_matrix(table: pd.DataFrame) -> bool:
    """Say whether a dense table is already encoded, as by a scaler or an encoder."""
    table = table.infer_objects()
    if named_pair(table.columns) or any(t.kind not in "biuf" for t in table.dtypes):
        return False
    is_binary = np.array([c.isin([0, 1]).all() for _, c in table.items()])
    has_fractions = np.array([holds_fractions(c) for _, c in table.items()])
    if table.shape[1] <= 2 and not has_fractions.any():
        return False
    could_be_ids = ~is_binary & ~has_fractions
    if not could_be_ids.any():
        return True
    # An encoder passes whole numbers through, such as years. Two ids would come first.
    return not could_be_ids[:2].all() and _has_one_hot_run(table, is_binary)


def default_features(table: pd.DataFrame) -> Vectorizer:
    """Encode every column but times and serial numbers, which are useless as ids."""
    pair = list(named_pair(table.columns).values())
    widest = max((_n_values(table[name]) for name in pair), default=len(table))

    def is_useless(column: pd.Series) -> bool:
        if column.name in pair:
            return False
        if column.dtype.kind == "M" or is_time(column):
            return True
        most = max(widest, len(table) / LEAST_ROWS_A_VALUE)
        could_be_serial = len(pair) == 2 and not holds_fractions(column)
        return could_be_serial and _n_values(column) > most

    useful = [name for name, column in table.items() if not is_useless(column)]
    if len(useful) < 2 or len(useful) == table.shape[1]:
        return Vectorizer()
    kinds = Vectorizer().kinds(table)
    numbers = [name for name in useful if kinds[name] == "numbers"]
    return Vectorizer([n for n in useful if n not in numbers], numbers=numbers)


def _n_values(column: pd.Series) -> int:
    return (column.map(str) if column.dtype == object else column).nunique()


def _has_one_hot_run(table: pd.DataFrame, is_binary: np.ndarray) -> bool:
    """Look for neighbouring 0/1 columns that put exactly one 1 in every row."""
    total, width = np.zeros(len(table)), 0
    for (_, column), binary in zip(table.items(), is_binary, strict=True):
        ones = column.to_numpy(float) if binary else np.zeros(len(table))
        if not binary or (total + ones).max() > 1:
            total, width = np.zeros(len(table)), 0
        total, width = total + ones, width + binary
        if width > 1 and total.min() == 1:
            return True
    return False
