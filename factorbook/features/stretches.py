"""From timestamps to the stretches of time that ratings share (chapter 17)."""

import numpy as np
import pandas as pd

from factorbook.arrays import Floats, Positions
from factorbook.features.times import DAY

# Each kind's length in seconds. The first is everyone's, and the rest are one user's.
EVERYONES = "day"
LENGTHS = {
    EVERYONES: DAY,
    "user's 30 days": 30 * DAY,
    "user's day": DAY,
    "user's hour": 3600,
    "user's 10 minutes": 600,
    "user's 2 minutes": 120,
    "user's 30 seconds": 30,
    "user's second": 1,
}
BLANK, SPAN = 2**37, 2**38  # a key holds the user above SPAN, and the stretch below
LEAST_SHARING = 20


def stretch_keys(kind: str, user: Positions, seconds: Floats) -> Positions:
    """Number each row's stretch. One user's rows with no time share a stretch."""
    stretch = np.where(np.isnan(seconds), -BLANK, np.floor(seconds / LENGTHS[kind]))
    owner = 0 if kind == EVERYONES else user + 1
    return owner * SPAN + stretch.astype(np.int64) + BLANK


def stretches_in(
    user: Positions, seconds: Floats
) -> dict[str, tuple[Positions, np.ndarray]]:
    """Return each kind's sorted keys, and each row's place among them.

    A kind is left out if hardly any rows share a stretch, or if it cuts the rows no
    finer than the kind before it, as hours do when the times are dates.
    """
    found, n_coarser = {}, 1
    for kind in LENGTHS:
        place, keys = pd.factorize(stretch_keys(kind, user, seconds), sort=True)
        if n_coarser < len(keys) <= len(user) - LEAST_SHARING:
            found[kind] = keys, place.astype(np.uint32)
        n_coarser = int(
            np.count_nonzero(np.bincount(user)) if kind == EVERYONES else len(keys)
        )
    return found
