"""Each user's choices, in the order in which they were made."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.state import Arrays, State
from factorbook.features.columns import by_pair_and_time

NUMBERS_AT_ONCE = 2**21
DRAWS_A_LISTED_ITEM = 500  # about as many numbers as one interval takes


@dataclass(frozen=True)
class Histories:
    """A row for each pair of a user and an item, sorted by user and then by time.

    Attributes
    ----------
    strength : how much the choice counts, as `Scale` says; 0 is seen, but no choice
    n_later : the number of that user's choices that came later; 0 with no times
    """

    user: Positions
    item: Positions
    strength: Floats32
    n_later: Positions
    shape: tuple[int, int]

    @cached_property
    def starts(self) -> Positions:
        return np.searchsorted(self.user, np.arange(self.shape[0] + 1))

    @property
    def lengths(self) -> Positions:
        return np.diff(self.starts)

    @cached_property
    def has_times(self) -> bool:
        return bool(self.n_later.any())

    def users_at_once(self, n_listed: int = 1) -> int:
        """Size a block, so that its scores and its intervals both stay small."""
        listed = DRAWS_A_LISTED_ITEM * min(n_listed, self.shape[1])
        return NUMBERS_AT_ONCE // max(self.shape[1], listed) + 1

    def matrix(self, weights: np.ndarray | float = 1) -> sparse.csr_array:
        """Return the strengths times the weights, as a table of users by items."""
        X = copy(self._row_numbers)  # SciPy takes far longer to make a new array
        X.data = (self.strength * weights).astype(np.float32)[X.data]
        return X

    @cached_property
    def _row_numbers(self) -> sparse.csr_array:
        (rows,) = np.nonzero(self.strength)
        entries = rows, self.item[rows], rows.searchsorted(self.starts)
        return sparse.csr_array(entries, self.shape).sorted_indices()

    def of_users(self, users: Positions) -> Self:
        """Return these users' rows, with the users renumbered. -1 has no rows."""
        first = self.starts[users]
        lengths = np.where(users < 0, 0, self.starts[users + 1] - first)
        user = np.repeat(np.arange(len(users)), lengths)
        rows = np.arange(len(user)) + (first - lengths.cumsum() + lengths)[user]
        columns = self.item[rows], self.strength[rows], self.n_later[rows]
        return type(self)(user, *columns, (len(users), self.shape[1]))

    def only(self, rows: np.ndarray) -> Self:
        """Return the histories as if the other rows had never been."""
        user, item, strength = self.user[rows], self.item[rows], self.strength[rows]
        n_later = _count_later(user, -self.n_later[rows])
        return type(self)(user, item, strength, n_later, self.shape)

    def without_times(self) -> Self:
        """Return the histories as if there were no times."""
        return replace(self, n_later=np.zeros_like(self.n_later))

    def get_state(self) -> Arrays:
        positions = {"user": self.user, "item": self.item, "back": self.n_later}
        narrow = {name: one.astype(np.uint32) for name, one in positions.items()}
        return narrow | {"strength": self.strength}

    @classmethod
    def from_state(cls, state: State, shape: tuple[int, int]) -> Self:
        user = state.positions("user", shape[0], "rows")
        if (np.diff(user) < 0).any():
            raise ValueError("the histories are out of order")
        item, n_later = (state.positions(n, shape[1], "rows") for n in ("item", "back"))
        return cls(user, item, state.floats("strength", "rows"), n_later, shape)


def one_row_a_pair(
    user: Positions,
    item: Positions,
    values: Floats,
    times: Floats,
    add_up: bool,
    rng: np.random.Generator,
) -> tuple[Positions, Floats, Positions]:
    """Return each pair's latest row, its value and its `n_later`, in Histories' order.

    The value is the latest too, unless they `add_up`. A count of 0 is no choice.
    """
    (rows,) = np.nonzero(values > 0 if add_up else np.ones(len(values)))
    if not len(rows):
        return rows, values[rows], rows
    pair = user[rows] * (item.max() + 1) + item[rows]
    order, is_last = by_pair_and_time(pair, times[rows])
    merged = values[rows[order[is_last]]]
    if add_up:
        merged = np.bincount(is_last.cumsum() - is_last, values[rows[order]])
    rows = rows[order[is_last]]
    # A file's own order within one instant is often by id, which is no sequence.
    order = np.lexsort((rng.random(len(rows)), times[rows], user[rows]))
    rows = rows[order]
    return rows, merged[order], _count_later(user[rows], times[rows])


def _count_later(user: Positions, times: np.ndarray) -> Positions:
    """Count each row's later rows of the same user, in sorted rows."""
    ends_user = np.append(np.diff(user) != 0, True)
    ends_instant = ends_user | np.append(np.diff(times) != 0, True)
    last_of_user, last_of_instant = (
        np.flatnonzero(ends)[ends.cumsum() - ends] for ends in (ends_user, ends_instant)
    )
    return (last_of_user - last_of_instant)[: len(user)]
