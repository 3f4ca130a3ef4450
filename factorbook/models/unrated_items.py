"""What to predict for an item that has no ratings and no attributes.

A model's prior describes the typical item, which is rare. But the typical rating is of
a popular item, and on most data the two levels are far apart. A new item could be
either. `Baseline` falls between them, so the other models' defaults take its level.
"""

import numpy as np

from factorbook.arrays import Floats, Positions
from factorbook.models.baseline import choose_offset_penalty
from factorbook.models.fm_input import TrainingSet
from factorbook.models.solvers.offsets import fit_offsets, fit_offsets_and_penalty

FEW_ROWS = 5000  # on more, a search would take a noticeable share of the fit


def baseline_offsets(
    user: Positions, item: Positions, r: Floats
) -> tuple[float, Floats]:
    """Return `Baseline`'s μ and its users' offsets, or on many rows nearly those."""
    if len(r) > FEW_ROWS:
        return fit_offsets_and_penalty(user, item, r)
    ratings = user, item, r, (int(user.max()) + 1, int(item.max()) + 1)
    penalty = choose_offset_penalty(*ratings, np.random.default_rng(0))
    return fit_offsets(*ratings, penalty)[:2]


def item_columns(data: TrainingSet) -> slice | None:
    """Return the items' columns, if each row is a user and an item and nothing more."""
    features, roles = data.encoding.vectorizer, data.encoding.roles
    if features is None or roles is None or roles.attributes:
        return None
    return features.slices_[roles.item]


def unrated_level(data: TrainingSet, items: slice) -> tuple[float, Floats]:
    """Return `Baseline`'s mean y for an unrated item over the training rows, and the
    share of those rows that each column of the users has."""
    pairs = data.X.indices.reshape(-1, 2)
    item, user = pairs.T if items.start == 0 else pairs.T[::-1]
    shares = np.bincount(user, minlength=data.X.shape[1]) / len(user)
    first = user.min()
    mu, a = baseline_offsets(user - first, item - items.start, data.y)
    return float(mu + shares[first : first + len(a)] @ a), shares
