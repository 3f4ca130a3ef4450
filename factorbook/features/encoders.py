"""The three kinds of field: how one column of a table becomes matrix columns."""

from collections.abc import Hashable
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import (
    Floats,
    Positions,
    finite_numbers,
    in_plain_type,
    unix_seconds,
)
from factorbook.common.state import Arrays, State, named_arrays
from .vocabulary import UNKNOWN, Vocabulary


class IdField:
    """One id a row: a 1 in that id's column, or nothing if it is unknown."""

    def __init__(self, column: pd.Series) -> None:
        self.vocabulary = Vocabulary(column)

    def __len__(self) -> int:
        return len(self.vocabulary)

    def names(self, prefix: str) -> list[str]:
        return [f"{prefix}={one}" for one in self.vocabulary.ids]

    def encode(self, column: pd.Series) -> sparse.csr_array:
        positions = self.vocabulary.positions(column)
        is_known = positions != UNKNOWN
        return self._matrix(positions[is_known], is_known)

    def get_state(self, prefix: str) -> Arrays:
        return self.vocabulary.get_state(prefix)

    @classmethod
    def from_state(cls, state: State, prefix: str, name: Hashable) -> Self:
        found = cls.__new__(cls)
        found.vocabulary = Vocabulary.from_state(state, prefix, name)
        return found

    def _matrix(self, positions: Positions, counts: np.ndarray) -> sparse.csr_array:
        """Let row n share a 1 among the next `counts[n]` of the positions."""
        index = sparse.get_index_dtype(maxval=max(len(positions), len(self.vocabulary)))
        indptr = np.zeros(len(counts) + 1, index)
        np.cumsum(counts, out=indptr[1:])
        values = 1 / np.repeat(counts, counts)
        shape = (len(counts), len(self.vocabulary))
        return sparse.csr_array((values, positions.astype(index), indptr), shape)


class SetField(IdField):
    """Several ids a row, as a list or as "Comedy|Drama": the known ones share a 1."""

    def __init__(self, column: pd.Series) -> None:
        super().__init__(_members(column))

    def encode(self, column: pd.Series) -> sparse.csr_array:
        members = _members(column)
        found = self.vocabulary.positions(members)
        pairs = pd.DataFrame({"row": members.index, "position": found})
        pairs = pairs[pairs["position"] != UNKNOWN].drop_duplicates()
        rows, positions = pairs.sort_values(["row", "position"]).to_numpy(np.intp).T
        return self._matrix(positions, np.bincount(rows, minlength=len(column)))


class NumberField:
    """One number or date a row, in standard deviations from the training mean.

    A missing number counts as that mean.
    """

    def __init__(self, column: pd.Series) -> None:
        numbers = _numbers(column)
        known = numbers[~np.isnan(numbers)]
        self.mean = float(known.mean()) if known.size else 0.0
        # A column that never varied teaches nothing, so it always encodes as 0.
        self.sd = float(known.std()) if known.size and np.ptp(known) else np.inf

    def __len__(self) -> int:
        return 1

    def names(self, prefix: str) -> list[str]:
        return [prefix]

    def encode(self, column: pd.Series) -> sparse.csr_array:
        return sparse.csr_array(np.nan_to_num(self.standardised(column))[:, None])

    def standardised(self, column: pd.Series) -> Floats:
        """Return standard deviations from the mean. A missing number gives NaN."""
        return (_numbers(column) - self.mean) / self.sd

    def get_state(self, prefix: str) -> Arrays:
        return {f"{prefix}.{k}": v for k, v in named_arrays(self, "mean sd").items()}

    @classmethod
    def from_state(cls, state: State, prefix: str, name: Hashable) -> Self:
        found = cls.__new__(cls)
        found.mean = float(state.floats(f"{prefix}.mean"))
        found.sd = float(state.amounts(f"{prefix}.sd"))
        return found


type Encoder = IdField | NumberField
KINDS: dict[str, type[Encoder]] = {
    "ids": IdField,
    "sets": SetField,
    "numbers": NumberField,
}


def _members(column: pd.Series) -> pd.Series:
    """List every member of every set, indexed by the position of its row."""
    members = column.astype(object).reset_index(drop=True).map(_as_list).explode()
    return members.dropna()


def _as_list(cell: object) -> list[object]:
    if isinstance(cell, str):
        return [part.strip() for part in cell.split("|") if part.strip()]
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)  # a set's own order changes from run to run
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]


def _numbers(column: pd.Series) -> Floats:
    column = in_plain_type(column)
    if column.dtype.kind == "M":
        return unix_seconds(column)
    missing = column.isna()
    filled = column.astype(object).mask(missing, 0) if missing.any() else column
    numbers = finite_numbers(filled, f"value of {column.name!r}")
    return np.where(missing, np.nan, numbers)
