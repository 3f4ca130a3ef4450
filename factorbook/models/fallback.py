"""Where Normal noise is in doubt, checking the sampler on held-out rows (chapter 12).

The sampler takes every error for Normal. If a few are far larger than that allows, as
with mostly fives or play counts, it spends its factors on explaining them, and predicts
worse than offsets alone. And a few hundred ratings say too little about its priors.
"""

from typing import NamedTuple

import numpy as np

from factorbook.arrays import Floats, Positions
from factorbook.evaluation.gains import mean_gain
from factorbook.models.baseline import choose_offset_penalty
from factorbook.models.fields import Fields
from factorbook.models.fm_input import TrainingSet
from factorbook.models.solvers.als import fit_als
from factorbook.models.solvers.chain import Chain, run, sweeps_to_keep
from factorbook.models.solvers.design import Design, Lines
from factorbook.models.solvers.gibbs import Room, Sampler, first_draw
from factorbook.models.solvers.likelihood import NormalLikelihood
from factorbook.models.solvers.offsets import fit_offsets
from factorbook.models.solvers.rows import NO_SUMS, predict_rows
from factorbook.models.solvers.sweeper import Sweeper
from factorbook.models.tuning import LADDER, N_FOLDS, make_folds

FEW_ROWS = 1000
# Both are 0 for a Normal. Past these, factors did harm on skewed and sparse sets.
MOST_SKEW, MOST_KURTOSIS = 1.0, 1.3
TRIAL_SWEEPS, LONG_TRIAL = 60, 200
# A weight above 1 passes one rating off as several, which factors can then overfit.
MOST_COPIES = 1.5
# With few rows, or few factors to share the taste, the usual prior would shrink them to
# nothing before they had found it.
FEW_FACTORS, ROOMY = 2, Room(n_opening=15, opening_share=0.25, variance=10)
# The check has a seed of its own, so that all the chains of one model agree on it.
SEED = 0
# A scale is piled if this share of the ratings is on one of its points.
PILE, COARSE_POINTS, MOST_POINTS = 0.4, 11, 101


class Plan(NamedTuple):
    """How many factors to sample, how freely, and any fixed precision of weights."""

    rank: int
    fixed_precision: float | None = None
    room: Room = Room()

    def start(self, fields: Fields, max_draws: int, rng: np.random.Generator) -> Chain:
        first = first_draw(len(fields.of_column), len(fields.names), self.rank, rng)
        return Chain(0, first, rng, max_draws, self.fixed_precision, self.room)


def choose_plan(
    data: TrainingSet, design: Design, fields: Fields, rank: int, n_threads: int
) -> Plan:
    """Return the whole model, unless it is in doubt and fails to beat offsets."""
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    is_few = len(data.y) < FEW_ROWS
    is_plain = weights @ weights <= MOST_COPIES * weights.sum()
    whole = Plan(rank, room=ROOMY if is_few or rank <= FEW_FACTORS else Room())
    if not np.ptp(data.y):
        return whole
    # On a fine scale, no Normal noise could pile ratings on one point.
    is_spiked = len(piled_scale(data.ratings)) > COARSE_POINTS
    is_normal = not is_spiked and _errors_look_normal(data, design, n_threads)
    if is_plain and is_normal and not is_few:
        return whole
    offsets = Plan(0)
    if is_few and is_plain and design.is_pairs:
        offsets = Plan(0, _baseline_precision(data))
    if not rank and offsets.fixed_precision is None:
        return whole
    folds = make_folds(len(data.y), np.random.default_rng(SEED))
    trials = [(data.design(fit), held) for fit, held in folds]

    def squares(plan: Plan, n_sweeps: int) -> Floats:
        return np.concatenate(
            [
                weights[held]
                * _squared_errors(plan, n_sweeps, data, rows, held, fields, n_threads)
                for rows, held in trials
            ]
        )

    # On few rows, factors can go on to fit wild errors exactly, after a good start.
    may_overfit = not is_normal and len(folds) == N_FOLDS
    without = squares(offsets, TRIAL_SWEEPS)
    for n_sweeps in [TRIAL_SWEEPS, *[LONG_TRIAL] * may_overfit]:
        if not mean_gain(without - squares(whole, n_sweeps)).is_real:
            return offsets
    return whole


def piled_scale(ratings: Floats) -> Floats:
    """Return the points of a scale that has a pile on one of them, or else none."""
    points, counts = np.unique_counts(ratings)
    is_piled = counts.max() >= PILE * len(ratings) and len(points) <= MOST_POINTS
    return np.sort(points) if is_piled else np.empty(0)


def _errors_look_normal(data: TrainingSet, design: Design, n_threads: int) -> bool:
    """Judge what a rough fit of the offsets leaves over."""
    one_field = np.zeros(data.X.shape[1], np.intp)
    w0, w, _ = fit_als(
        design,
        one_field,
        0,
        5.0,
        np.zeros(1),
        3,
        n_threads,
        np.random.default_rng(SEED),
    )
    skew, kurtosis = skew_and_kurtosis(data.y - w0 - data.X @ w)
    return abs(skew) <= MOST_SKEW and kurtosis <= MOST_KURTOSIS


def skew_and_kurtosis(errors: Floats) -> tuple[float, float]:
    """Return two measures of shape that are both 0 for a Normal."""
    e = errors - errors.mean()
    squares = e * e
    variance = squares.mean()
    skew = np.mean(squares * e) / variance**1.5
    return float(skew), float(np.mean(squares * squares) / variance**2 - 3)


def _baseline_precision(data: TrainingSet) -> float:
    """Return the prior precision that stands for the penalty of `Baseline()`."""
    (user, item), y = data.X.indices.reshape(-1, 2).T, data.y
    shape = (data.X.shape[1],) * 2
    penalty = choose_offset_penalty(user, item, y, shape, np.random.default_rng(SEED))
    penalty = min(penalty, 2 * LADDER[0])  # a finite one still ranks the items
    mu, a, b = fit_offsets(user, item, y, shape, penalty)
    loss = np.sum((mu + a[user] + b[item] - y) ** 2) + penalty * (a @ a + b @ b)
    return float(penalty * len(y) / loss)  # λ = penalty · τ, and loss / N estimates 1/τ


def _squared_errors(
    plan: Plan,
    n_sweeps: int,
    data: TrainingSet,
    design: Design,
    held: Positions,
    fields: Fields,
    n_threads: int,
) -> Floats:
    """Run a short chain on `design`, and score its average on the held-out rows."""
    chain = plan.start(fields, n_sweeps, np.random.default_rng(SEED))
    kept = sweeps_to_keep(n_sweeps, n_sweeps)
    rows, total = Lines.of(data.X[held]), np.zeros(len(held))
    y_hat = np.empty(len(held), np.float32)
    with Sweeper(design, plan.rank, n_threads) as sweeper:
        sampler = Sampler(sweeper, fields.of_column, NormalLikelihood(), plan.room)
        for sweep, draw in run(chain, n_sweeps, sampler, chain.rng):
            if sweep in kept:
                predict_rows(0, len(held), rows, draw.w0, draw.theta, y_hat, NO_SUMS)
                total += y_hat
    return (np.clip(total / len(kept), data.y.min(), data.y.max()) - data.y[held]) ** 2
