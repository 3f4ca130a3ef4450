"""The hierarchical FM's prediction for an item that nothing describes.

Its prior rests on who rated it, so with no ratings it is far from all that was learned.
The item is taken to be like the others that the user rated, as `Baseline` takes it.
"""

import numpy as np
import pandas as pd

from factorbook.arrays import Floats
from factorbook.features.stretches import stretch_keys
from factorbook.models.forecasting import in_pieces
from factorbook.models.hierarchical_chain import Rows
from factorbook.models.hierarchical_posterior import HierarchicalPosterior, Normals
from factorbook.models.unrated_items import baseline_offsets

NEWTON_STEPS, NUDGE, LONGEST_STEP = 3, 0.1, 1.0


def unrated_offsets(
    posterior: HierarchicalPosterior, rows: Rows, n_threads: int
) -> Floats:
    """Return what each user must add to z, for their rating to be `Baseline`'s."""
    mu, a = baseline_offsets(rows.user, rows.item, rows.r)
    wanted, of_time = np.clip(mu + a, rows.r.min(), rows.r.max()), np.zeros(len(a))
    for kind, offsets in posterior.times.items():  # these carry some of a user's level
        assert rows.seconds is not None
        place = offsets.find(stretch_keys(kind, rows.user, rows.seconds))
        of_time += np.bincount(rows.user, offsets.means[place]) / np.bincount(rows.user)

    def some(at: slice) -> Floats:
        user = np.arange(len(a))[at]
        none = np.full(len(user), -1)
        z = posterior.normals(pd.DataFrame(index=user), user, none, none * np.nan)
        found = np.zeros(len(user))
        for _ in range(NEWTON_STEPS):
            here, above = (
                posterior.rating(Normals(z.mean + of_time[at] + found + more, z.sd))
                for more in (0, NUDGE)
            )
            step = NUDGE * (wanted[at] - here) / np.maximum(above - here, 1e-12)
            found += step.clip(-LONGEST_STEP, LONGEST_STEP)
        return found

    cost = len(posterior.w0) * len(posterior.units)
    return np.append(in_pieces(some, len(a), cost, n_threads), 0)
