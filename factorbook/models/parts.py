"""A prediction taken apart into offsets and vectors, and the prior of a new user.

Split a row's fields into those of the user and those of the item. Every model of the
book then predicts

    offset(user's) + offset(item's) − offset(no fields) + vector · vector,

which makes lists a matrix product, and a new user a ridge regression (chapter 13).
A Bayesian model has one such split for each draw. Any other has a single draw.
"""

from typing import NamedTuple

import numpy as np

from factorbook.arrays import Floats


class Parts(NamedTuple):
    """In the ratings' units, with the axes (row, draw) and (row, draw, factor)."""

    offsets: Floats
    vectors: np.ndarray

    def plus(self, blocks: np.ndarray) -> "Parts":
        """Add an id to each row: its weight and factors, by ([row,] draw, entry)."""
        weights, factors = blocks[..., 0], blocks[..., 1:].astype(self.vectors.dtype)
        pairs = np.einsum("...f,...f->...", self.vectors, factors)
        return Parts(self.offsets + weights + pairs, self.vectors + factors)


class UserPrior(NamedTuple):
    """What is believed of a user's weight and factors before any of their ratings.

    Folding in adds penalty · (entry − mean)² for each entry to the squared errors.
    Both arrays are in the ratings' units, with the axes (draw, entry), and the weight
    is the first entry. An infinite penalty holds an entry at its mean.
    """

    mean: Floats
    penalty: Floats
    non_negative: bool = False
