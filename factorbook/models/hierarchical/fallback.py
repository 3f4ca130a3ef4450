"""Which parts of the hierarchical FM the ratings can support (chapter 17).

Most parts fade out by their own priors. But priors cannot rescue a likelihood that is
wrong, as on play counts. So where the errors are far from Normal, or a few rows
are taken for Normal, short chains are compared on held-out rows.
"""

from functools import cache

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats
from factorbook.evaluation.gains import mean_gain
from factorbook.models.solvers.chain import sweeps_to_keep
from factorbook.models.tuning import FEW_ROWS, SEED, looks_normal, make_folds
from .fitting import Plan, Ratings, sample

MOST_ORDERED_POINTS, ROWS_FOR_A_POINT, ROWS_FOR_AN_ID = 21, 4, 2
TRIAL_SWEEPS, TRIAL_DRAWS, MOST_HELD_OUT = 40, 12, 20_000
ROUGH_PENALTY = 5
BIASES, ORDERED_BIASES = Plan(0, False, False), Plan(0, True, False)


def choose_plan(rows: Ratings, rank: int, n_threads: int) -> Plan:
    """Return the full model, unless it is in doubt and fails to beat biases."""
    n_points = len(np.unique_values(rows.r))
    is_ordered = n_points <= min(MOST_ORDERED_POINTS, len(rows.r) / ROWS_FOR_A_POINT)
    if n_points == 1 or len(rows.r) < 2 * ROWS_FOR_A_POINT:
        return BIASES
    if len(rows.r) < min(FEW_ROWS, ROWS_FOR_AN_ID * sum(s.n_rated for s in rows.sides)):
        rank = 0  # there is nothing here for factors to learn but noise
    is_normal = looks_normal(_rough_errors(rows))
    if is_normal and (is_ordered or len(rows.r) >= FEW_ROWS):
        return Plan(rank, is_ordered, True)

    @cache
    def squares(plan: Plan) -> Floats:
        """Run a short chain for each fold, and return its held-out squared errors."""
        kept, found = sweeps_to_keep(TRIAL_SWEEPS, TRIAL_DRAWS), []
        for some, others in make_folds(len(rows.r), np.random.default_rng(SEED)):
            fit, held = rows.only(some), rows.only(others[:MOST_HELD_OUT])
            posterior, n = sample(fit, plan, kept, SEED, n_threads), len(held.r)
            seconds = np.full(n, np.nan) if held.seconds is None else held.seconds
            no_attributes = pd.DataFrame(index=range(n))
            z = posterior.normals(no_attributes, held.user, held.item, seconds)
            guess = posterior.rating(z).clip(fit.r.min(), fit.r.max())
            found.append((guess - held.r) ** 2)
        return np.concatenate(found)

    def beats(first: Plan, second: Plan) -> bool:
        return mean_gain(squares(second) - squares(first)).is_real

    if is_ordered and not beats(BIASES, ORDERED_BIASES):
        return Plan(rank, True, True)
    full = Plan(rank, False, True)
    return full if beats(full, BIASES) else BIASES


def _rough_errors(rows: Ratings) -> Floats:
    """Take out each item's shrunken mean, and then each user's."""
    e = (rows.r - rows.r.mean()) / rows.r.std()
    for ids in (rows.item, rows.user):
        e -= (np.bincount(ids, e) / (np.bincount(ids) + ROUGH_PENALTY))[ids]
    return e
