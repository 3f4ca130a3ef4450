"""Which models a Recommender uses, sized to the data and never to the machine."""

import numpy as np
import pandas as pd

from factorbook.models.base import RatingModel
from factorbook.models.hierarchical_fm import HierarchicalFM
from factorbook.models.resources import check_memory, choice_bytes

USUAL_RANK, ROWS_FOR_A_FACTOR = 64, 3000
ROW_BYTES = 250  # the histories, the trial's copy of them, and their matrices
LIKING_SWEEPS = 72


def ranks_for(shape: tuple[int, int], n_rows: int, max_rank: int) -> tuple[int, int]:
    """Return the ranks of the item weights and of the factors, or refuse the fit."""
    earned = 2 ** int(np.log2(max(n_rows / ROWS_FOR_A_FACTOR, USUAL_RANK)))
    ranks = min(2 * earned, max_rank), min(earned, max_rank, *shape)
    check_memory(
        ROW_BYTES * n_rows + sum(choice_bytes(shape, n_rows, rank) for rank in ranks),
        f"a max_rank below {ranks[0]}, fewer rows, or leaving out the rarest items",
    )
    return ranks


def liking_model(
    users: pd.DataFrame | None,
    items: pd.DataFrame | None,
    draws_mb: float,
    n_threads: int | None,
    seed: int,
) -> RatingModel:
    """Return a short chain: every list multiplies every item by every draw."""
    return HierarchicalFM(
        users,
        items,
        n_iter=LIKING_SWEEPS,
        draws_mb=draws_mb,
        n_threads=n_threads,
        random_state=seed,
    )
