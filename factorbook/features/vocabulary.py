"""One map from ids to positions, shared by training and test data (chapter 2)."""

import json
from collections.abc import Hashable, Iterable
from typing import Self

import numpy as np
import pandas as pd

from factorbook.common.arrays import Positions, name_row, without_arrow
from factorbook.common.state import Arrays, State, ids_of, ids_to_json

UNKNOWN = -1
PLAIN = (int, np.integer, str)  # ids that str() spells


class Vocabulary:
    """Number the ids of one column from 0, in the order they first appear.

    Ids are compared as they would be written down: 196, 196.0 and "196" are one
    id, while "007" and "7" are two.

    Parameters
    ----------
    ids : iterable
        Numbers or text, with any repeats. None may be missing.

    Attributes
    ----------
    ids : pandas.Index
        The id at each position, in the form in which it was first seen.

    Examples
    --------
    >>> fb.Vocabulary([196, "007", "196"]).positions(["007", 196.0, 7]).tolist()
    [1, 0, -1]
    """

    def __init__(self, ids: Iterable[object]) -> None:
        column = as_column(ids)
        codes, distinct = _factorize(column)
        if (codes == UNKNOWN).any():
            where = "" if column.name is None else f" of column {column.name!r}"
            raise ValueError(
                f"The id in {name_row(column, int(codes.argmin()))}{where} is missing "
                "(NaN or None). Drop the row, or fill in an id such as 'unknown'."
            )
        spellings = _spell(distinct)
        first = ~spellings.duplicated()
        self.ids = distinct[first].rename(column.name)
        self._spellings = spellings[first]

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: Iterable[object]) -> Positions:
        """Return the position of each id, or -1 for an unknown or missing one.

        Parameters
        ----------
        ids : iterable of length n

        Returns
        -------
        integer array of shape (n,)
        """
        if isinstance(ids, list) and len(ids) == 1 and isinstance(ids[0], PLAIN):
            one, known = str(ids[0]), self._spellings  # pandas is slow to start
            return np.array([known.get_loc(one) if one in known else UNKNOWN], np.intp)
        codes, distinct = _factorize(as_column(ids))
        found = self._spellings.get_indexer(_spell(distinct))
        # A missing id has code -1, which picks the entry appended here.
        return np.append(found, UNKNOWN)[codes]

    def extended(self, ids: pd.Index) -> "Vocabulary":
        """Return these ids, followed by those of `ids` that are new."""
        new = ids[self.positions(ids) == UNKNOWN]
        if new.empty:
            return self
        if self.ids.inferred_type == "string":
            new = new.map(spelling)
        return Vocabulary(self.ids.append(new).rename(self.ids.name))

    def get_state(self, prefix: str) -> Arrays:
        return ids_state(self.ids, prefix)

    @classmethod
    def from_state(cls, state: State, prefix: str, name: Hashable) -> Self:
        if f"{prefix}.ids" in state:
            ids = pd.Index(state.array(f"{prefix}.ids", "biufM", prefix))
        else:
            ids = ids_of(state.value(f"{prefix}.labels"))
        found = cls.__new__(cls)
        found.ids, found._spellings = ids.rename(name), _spell(ids)
        if found._spellings.has_duplicates:
            raise ValueError(f"the ids of {name!r} repeat")
        return found


def ids_state(ids: pd.Index, prefix: str) -> Arrays:
    """Store numbers and plain dates as an array, and any other ids as JSON."""
    values = ids.to_numpy()
    if values.dtype.kind in "biufM":
        return {f"{prefix}.ids": values}
    return {f"{prefix}.labels": np.array(json.dumps(ids_to_json(ids)).encode())}


def as_column(values: Iterable[object]) -> pd.Series:
    """Make a Series without the cast to float that would round a long id."""
    if isinstance(values, pd.Series | pd.Index | np.ndarray):
        return without_arrow(pd.Series(values))
    return pd.Series(list(values), dtype=object)


def _factorize(column: pd.Series) -> tuple[Positions, pd.Index]:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise TypeError(
            f"Each id in the argument must be a string or a number, but column "
            f"{column.name!r} holds an {error}. For several ids in a row, use "
            "Vectorizer(sets=[...])."
        ) from error
    return codes, distinct


def _spell(ids: pd.Index) -> pd.Index:
    spell = str if ids.dtype.kind in "iu" else spelling  # the same, and quicker
    return pd.Index(list(map(spell, ids.tolist())), dtype=object)


def spelling(one: object) -> str:
    """Write an id down, in the form in which ids are compared."""
    if isinstance(one, float | np.floating) and float(one).is_integer():
        return str(int(one))
    return str(one)
