"""What people choose soon after an item (chapter 15).

The weight from item j to item l adds up, over everyone who chose l at most `WINDOW`
places after j, the closeness 1 − gap / (WINDOW + 1). It is divided by powers of the two
items' counts. The weights are never stored: a list needs those of a few items only.
"""

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats32, Positions, Unsigned
from .kernel import kernel

WINDOW = 40
FROM_POWER, TO_POWER = 0.5, 0.25
ADDED_COUNT = 5  # so that one person cannot tie two rare items together


class Followers:
    """Takes the choices in order of user, and then of time."""

    def __init__(
        self, user: Positions, item: Positions, strength: Floats32, n_items: int
    ) -> None:
        counts = np.bincount(item, strength, n_items)[item] + ADDED_COUNT
        leaving, arriving = counts**-FROM_POWER, strength * counts**-TO_POWER
        self.ends = leaving.astype(np.float32), arriving.astype(np.float32)
        rows = np.argsort(item, stable=True)
        starts = np.searchsorted(item[rows], np.arange(n_items + 1))
        self.n_items = n_items
        self.choices = *np.array([user, item], np.uint32), rows, starts

    def scores(self, histories: sparse.csr_array) -> Floats32:
        """Return the histories times the weights, by (user, item)."""
        found, x = np.zeros(histories.shape, np.float32), histories
        users, ends = np.repeat(range(len(found)), np.diff(x.indptr)), self.ends
        for n in np.flatnonzero(x.data):
            j, amount = int(x.indices[n]), x.data[n]
            _walk(j, 1, amount, *self.choices, *ends, found[users[n]])
        return found

    def weights_to(self, item: int) -> Floats32:
        """Return what each item adds to the score of this one."""
        found, one = np.zeros(self.n_items, np.float32), np.float32(1)
        _walk(int(item), -1, one, *self.choices, *self.ends[::-1], found)
        return found


@kernel
def _walk(
    j: int,
    direction: int,
    amount: float,
    user: Unsigned,
    item: Unsigned,
    rows: Positions,
    starts: Positions,
    at_start: Floats32,
    at_end: Floats32,
    found: Floats32,
) -> None:
    """From each choice of j, go forwards or backwards through that user's history.

    In NumPy:
        gap = direction * (np.arange(len(user)) - np.arange(len(user))[:, None])
        closeness = (gap > 0) * (user[:, None] == user) * (1 - gap / (WINDOW + 1))
        by_row = (at_start * (item == j)) @ closeness.clip(0) * at_end
        found += amount * np.bincount(item, by_row, len(found))
    """
    for row in rows[starts[j] : starts[j + 1]]:
        unit = amount * at_start[row] / (WINDOW + 1)
        for gap in range(1, WINDOW + 1):
            other = np.uintp(row + direction * gap)  # before the first row, it is huge
            if other >= len(user) or user[other] != user[row]:
                break
            found[item[other]] += unit * (WINDOW + 1 - gap) * at_end[other]
