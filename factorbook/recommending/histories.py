"""Each user's choices, in the order in which they were made."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from factorbook.arrays import Floats, Positions, Singles
from factorbook.features.columns import by_pair_and_time
from factorbook.state import Arrays, State

NUMBERS_AT_ONCE = 2**21
DRAWS_A_LISTED_ITEM = 500  # about as many numbers as one interval takes


@dataclass(frozen=True)
class Histories:
    """A row for each pair of a user and an item, sorted by user and then by time.

    Attributes
    ----------
    strength : how much the choice counts, as `Scale` says; 0 is seen, but no choice
    back : the number of that user's choices that came later; 0 where there are no times
    """

    user: Positions
    item: Positions
    strength: Singles
    back: Positions
    shape: tuple[int, int]

    @cached_property
    def starts(self) -> Positions:
        return np.searchsorted(self.user, np.arange(self.shape[0] + 1))

    @property
    def lengths(self) -> Positions:
        return np.diff(self.starts)

    @cached_property
    def has_times(self) -> bool:
        return bool(self.back.any())

    def users_at_once(self, n_listed: int = 1) -> int:
        """Size a block, so that its scores and its intervals both stay small."""
        listed = DRAWS_A_LISTED_ITEM * min(n_listed, self.shape[1])
        return NUMBERS_AT_ONCE // max(self.shape[1], listed) + 1

    def matrix(self, weights: np.ndarray | float = 1) -> sparse.csr_array:
        """Return the strengths times the weights, as a table of users by items."""
        values = (self.strength * weights).astype(np.float32)
        X = sparse.csr_array((values, self.item, self.starts), self.shape, copy=True)
        X.eliminate_zeros()
        X.sort_indices()
        return X

    def of_users(self, users: Positions) -> Self:
        """Return these users' rows, with the users renumbered. -1 has no rows."""
        first = self.starts[users]
        lengths = np.where(users < 0, 0, self.starts[users + 1] - first)
        user = np.repeat(np.arange(len(users)), lengths)
        rows = np.arange(len(user)) + (first - lengths.cumsum() + lengths)[user]
        columns = self.item[rows], self.strength[rows], self.back[rows]
        return type(self)(user, *columns, (len(users), self.shape[1]))

    def only(self, rows: np.ndarray) -> Self:
        """Return the histories as if the other rows had never been."""
        user = self.user[rows]
        back = _count_later(user, -self.back[rows])
        return type(self)(user, self.item[rows], self.strength[rows], back, self.shape)

    def timeless(self) -> Self:
        """Return the histories as if there were no times."""
        return replace(self, back=np.zeros_like(self.back))

    def get_state(self) -> Arrays:
        positions = {"user": self.user, "item": self.item, "back": self.back}
        narrow = {name: one.astype(np.uint32) for name, one in positions.items()}
        return narrow | {"strength": self.strength}

    @classmethod
    def from_state(cls, state: State, shape: tuple[int, int]) -> Self:
        user = state.positions("user", shape[0], "rows")
        if (np.diff(user) < 0).any():
            raise ValueError("the histories are out of order")
        item, back = (state.positions(n, shape[1], "rows") for n in ("item", "back"))
        return cls(user, item, state.floats("strength", "rows"), back, shape)


def one_row_a_pair(
    user: Positions,
    item: Positions,
    values: Floats,
    times: Floats,
    add_up: bool,
    rng: np.random.Generator,
) -> tuple[Positions, Floats, Positions]:
    """Return each pair's latest row, its value and its `back`, in Histories' order.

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
