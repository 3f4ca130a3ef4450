"""Array types, a column's plain type, and the check that ratings pass through."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Floats32 = NDArray[np.float32]
type Positions = NDArray[np.intp]
type Unsigned = NDArray[np.unsignedinteger]


def name_row(column: pd.Series, position: int) -> str:
    """Name a row for an error message, by its label too if that differs."""
    label = column.index[position]
    if str(label) == str(position):
        return f"row {position}"
    return f"row {position} (index label {label})"


def finite_numbers(values: ArrayLike, noun: str) -> Floats:
    """Return one finite float per row, or name the first row that has none."""
    if not isinstance(values, pd.Series):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise ValueError(f"Expected one {noun} per row, got shape {values.shape}.")
    column = without_arrow(pd.Series(values))
    if column.empty:
        raise ValueError(f"There are no rows: at least one {noun} is needed.")
    if column.dtype.kind in "cmM":
        raise ValueError(f"A {noun} must be a real number, got type {column.dtype}.")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    bad = np.flatnonzero(~np.isfinite(numbers))
    if bad.size:
        raise ValueError(
            f"The {noun} in {name_row(column, bad[0])} is {column.iloc[bad[0]]}, not a "
            f"finite number ({bad.size} of {len(column)} rows are NaN, inf or text)."
        )
    return numbers


def without_arrow(column: pd.Series) -> pd.Series:
    """Return a column of an Arrow type as its NumPy twin, and any other as it is."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    # Beside a blank, a long id would be rounded to a float.
    twin = pa.array(column).to_pandas(integer_object_nulls=True)
    if pa.types.is_integer(column.dtype.pyarrow_dtype) and twin.dtype == object:
        twin = twin.convert_dtypes()
    return twin.set_axis(column.index).rename(column.name)


def in_plain_type(column: pd.Series) -> pd.Series:
    """Make date objects dates, and decimals and durations floats. Leave the rest."""
    column = without_arrow(column).infer_objects()
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    kind = pd.api.types.infer_dtype(column) if column.dtype == object else None
    if kind in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True)
    return pd.to_numeric(column).astype(float) if kind == "decimal" else column


def unix_seconds(dates: pd.Series) -> Floats:
    """Count seconds from 1970, in the dates' own unit: nanoseconds end in 2262."""
    epoch = pd.Timestamp(0, tz=dates.dt.tz).as_unit(dates.dt.unit)
    return (dates - epoch).dt.total_seconds().to_numpy(float)


def holds_fractions(column: pd.Series) -> bool:
    """Say whether a column is of numbers that are not all whole, and so not of ids."""
    if column.dtype.kind == "m" or (column := in_plain_type(column)).dtype.kind != "f":
        return False
    numbers = column.to_numpy(float, na_value=np.nan)
    return bool(np.any(numbers > np.floor(numbers)))
