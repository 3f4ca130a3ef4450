"""Which columns are the user and the item, and whom each of the others describes."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from factorbook.common.arrays import Positions
from factorbook.common.state import Arrays, State, as_array
from .vocabulary import Vocabulary

SUBJECTS = ("user", "item", "rating")
# Short of 1, so that a few mistyped cells do not change what a column describes.
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Roles:
    """The columns that a model reads.

    `attributes` maps each column other than the two ids to what it describes: the
    "user" (an age), the "item" (a genre) or the single "rating" (a time).
    """

    user: Hashable
    item: Hashable
    attributes: Mapping[Hashable, str | None] = field(default_factory=dict)

    def describing(self, *subjects: str) -> list[Hashable]:
        return [name for name, of in self.attributes.items() if of in subjects]

    def inferred(self, table: pd.DataFrame) -> Self:
        """Decide from `table` whatever is still None."""
        if None not in self.attributes.values():
            return self
        owners = self._owners(table)
        attributes = {
            name: subject or _subject(table[name], owners)
            for name, subject in self.attributes.items()
        }
        return type(self)(self.user, self.item, attributes)

    def fill_blanks(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give a blank attribute the value that its user or item has in other rows."""
        table = table.copy(deep=False)
        for name in self.describing("user", "item"):
            blank = is_blank(table[name])
            if blank.any():
                owner = self._owners(table)[str(self.attributes[name])]
                usual = usual_rows(table[name], owner)[owner]
                rows = np.where(blank, usual, range(len(table)))
                table[name] = table[name].array[rows]
        return table

    def _owners(self, table: pd.DataFrame) -> dict[str, Positions]:
        ids = {"item": table[self.item], "user": table[self.user]}
        return {role: Vocabulary(one).positions(one) for role, one in ids.items()}

    def get_state(self) -> Arrays:
        return {"roles": as_array([self.user, self.item, self.attributes])}

    @classmethod
    def from_state(
        cls, state: State, columns: Iterable[Hashable] | None = None
    ) -> Self:
        roles = cls(*state.value("roles"))
        named = {roles.user, roles.item, *roles.attributes}
        if columns is not None and named != set(columns):
            raise ValueError("the roles name other columns than the model reads")
        return roles


def is_blank(column: pd.Series) -> np.ndarray:
    """Mark the cells that are missing, or are empty text or an empty list."""
    return _codes(column) < 0


def usual_rows(column: pd.Series, owner: Positions) -> Positions:
    """Return, for each owner, a row that holds its commonest value other than blank."""
    return _usual(_codes(column), owner)[0]


def _subject(column: pd.Series, owners: Mapping[str, Positions]) -> str:
    """Choose the id whose rows agree best on the value. The item wins a tie."""
    codes = _codes(column)

    def agreement(subject: str) -> float:
        owner = owners[subject]
        n_filled = np.bincount(owner[codes >= 0])
        repeats = np.sum(n_filled[n_filled > 0] - 1)
        agreeing = np.sum(np.maximum(_usual(codes, owner)[1] - 1, 0))
        return agreeing / repeats if repeats else LEAST_AGREEMENT

    scores = {subject: agreement(subject) for subject in owners}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= LEAST_AGREEMENT else "rating"


def _usual(codes: Positions, owner: Positions) -> tuple[Positions, Positions]:
    """Return each owner's first row with its commonest code, and that code's count."""
    pairs = owner * (codes.max() + 2) + codes + 1
    _, rows, counts = np.unique(pairs, return_index=True, return_counts=True)
    counts[codes[rows] < 0] = 0
    order = np.lexsort((rows, -counts, owner[rows]))
    best = order[np.unique(owner[rows[order]], return_index=True)[1]]
    return rows[best], counts[best]


def _codes(column: pd.Series) -> Positions:
    """Number the distinct values. A blank is -1."""
    if column.dtype == object:  # lists cannot be hashed
        column = column.map(_as_text, na_action="ignore")
    codes, values = pd.factorize(column)
    if pd.api.types.is_string_dtype(values.to_numpy()):
        is_empty = np.array([not value.strip() for value in values] + [True])
        return np.where(is_empty[codes], -1, codes)
    return codes


def _as_text(cell: object) -> str:
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return "|".join(sorted(map(str, cell)))
    return str(cell)
