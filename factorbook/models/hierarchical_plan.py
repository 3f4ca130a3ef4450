"""Which parts of the hierarchical FM the ratings can support (chapter 17).

Most parts fade out by their own priors. But priors cannot rescue a likelihood that is
wrong, as on play counts. So where the errors are far from Normal, or a few rows
are taken for Normal, short chains are compared on held-out rows.
"""

from functools import cache

import numpy as np
import pandas as pd

from factorbook.arrays import Floats
from factorbook.evaluation.gains import mean_gain
from factorbook.models.fallback import (
    FEW_ROWS,
    MOST_KURTOSIS,
    MOST_SKEW,
    SEED,
    skew_and_kurtosis,
)
from factorbook.models.hierarchical_chain import Plan, Rows, sample
from factorbook.models.solvers.chain import sweeps_to_keep
from factorbook.models.tuning import make_folds

MOST_ORDERED_POINTS, ROWS_FOR_A_POINT, ROWS_FOR_AN_ID = 21, 4, 2
TRIAL_SWEEPS, TRIAL_DRAWS, MOST_HELD_OUT = 40, 12, 20_000
ROUGH_PENALTY = 5
OFFSETS, ORDERED_OFFSETS = Plan(0, False, False), Plan(0, True, False)


def choose_plan(rows: Rows, rank: int, n_threads: int) -> Plan:
    """Return the whole model, unless it is in doubt and fails to beat offsets."""
    n_points = len(np.unique_values(rows.r))
    is_ordered = n_points <= min(MOST_ORDERED_POINTS, len(rows.r) / ROWS_FOR_A_POINT)
    if n_points == 1 or len(rows.r) < 2 * ROWS_FOR_A_POINT:
        return OFFSETS
    if len(rows.r) < min(FEW_ROWS, ROWS_FOR_AN_ID * sum(s.n_rated for s in rows.sides)):
        rank = 0  # there is nothing here for factors to learn but noise
    skew, kurtosis = skew_and_kurtosis(_rough_errors(rows))
    is_normal = abs(skew) <= MOST_SKEW and kurtosis <= MOST_KURTOSIS
    if is_normal and (is_ordered or len(rows.r) >= FEW_ROWS):
        return Plan(rank, is_ordered, True)

    @cache
    def squares(plan: Plan) -> Floats:
        return np.concatenate(
            [
                _squares(
                    plan, rows.only(fit), rows.only(held[:MOST_HELD_OUT]), n_threads
                )
                for fit, held in make_folds(len(rows.r), np.random.default_rng(SEED))
            ]
        )

    def beats(first: Plan, second: Plan) -> bool:
        return mean_gain(squares(second) - squares(first)).is_real

    if is_ordered and not beats(OFFSETS, ORDERED_OFFSETS):
        return Plan(rank, True, True)
    whole = Plan(rank, False, True)
    return whole if beats(whole, OFFSETS) else OFFSETS


def _rough_errors(rows: Rows) -> Floats:
    """Take out each item's shrunken mean, and then each user's."""
    e = (rows.r - rows.r.mean()) / rows.r.std()
    for ids in (rows.item, rows.user):
        e -= (np.bincount(ids, e) / (np.bincount(ids) + ROUGH_PENALTY))[ids]
    return e


def _squares(plan: Plan, fit: Rows, held: Rows, n_threads: int) -> Floats:
    """Run a short chain, and return its squared errors on the held-out rows."""
    kept = sweeps_to_keep(TRIAL_SWEEPS, TRIAL_DRAWS)
    posterior = sample(fit, plan, kept, SEED, n_threads, None)
    seconds = np.full(len(held.r), np.nan) if held.seconds is None else held.seconds
    no_attributes = pd.DataFrame(index=range(len(held.r)))
    z = posterior.normals(no_attributes, held.user, held.item, seconds)
    return (posterior.rating(z).clip(fit.r.min(), fit.r.max()) - held.r) ** 2
