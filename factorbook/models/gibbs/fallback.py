"""Where Normal noise is in doubt, checking the sampler on held-out rows (chapter 12).

The sampler takes every error for Normal. If a few are far larger than that allows, as
with mostly fives or play counts, it spends its factors on explaining them, and predicts
worse than biases alone. And a few hundred ratings say too little about its priors.
"""

import numpy as np

from factorbook.common.arrays import Floats
from factorbook.evaluation.gains import mean_gain
from factorbook.models.baseline import choose_bias_penalty, fit_biases
from factorbook.models.fm_input import Fields, TrainingSet
from factorbook.models.predictive import MOST_POINTS
from factorbook.models.solvers.als import fit_als
from factorbook.models.solvers.chain import run_chain, sweeps_to_keep
from factorbook.models.solvers.conditionals import Hyperparameters
from factorbook.models.solvers.design import CsrArrays, Design
from factorbook.models.solvers.rows import NO_SUMS, predict_rows
from factorbook.models.solvers.sweeper import Sweeper
from factorbook.models.tuning import (
    FEW_ROWS,
    N_FOLDS,
    PENALTY_GRID,
    SEED,
    looks_normal,
    make_folds,
)
from .chains import Plan

TRIAL_SWEEPS, LONG_TRIAL = 60, 200
# A weight above 1 passes one rating off as several, which factors can then overfit.
MOST_COPIES = 1.5
# With few rows, or few factors to share the taste, the usual prior would shrink them to
# nothing before they had found it.
FEW_FACTORS, WIDE_PRIOR = (
    2,
    Hyperparameters(n_initial=15, initial_share=0.25, variance=10),
)
# A scale is piled if this share of the ratings is on one of its points.
PILE, COARSE_POINTS = 0.4, 11


def choose_plan(
    data: TrainingSet, design: Design, fields: Fields, rank: int, n_threads: int
) -> Plan:
    """Return the full model, unless it is in doubt and fails to beat biases."""
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    is_few = len(data.y) < FEW_ROWS
    is_plain = weights @ weights <= MOST_COPIES * weights.sum()
    full = Plan(rank, hyper=WIDE_PRIOR) if is_few or rank <= FEW_FACTORS else Plan(rank)
    if not np.ptp(data.y):
        return full
    # On a fine scale, no Normal noise could pile ratings on one point.
    is_spiked = len(piled_scale(data.ratings)) > COARSE_POINTS
    is_normal = not is_spiked and looks_normal(_rough_errors(data, design, n_threads))
    if is_plain and is_normal and not is_few:
        return full
    biases = Plan(0)
    if is_few and is_plain and design.is_pairs:
        biases = Plan(0, _baseline_precision(data))
    if not rank and biases.fixed_precision is None:
        return full
    folds = make_folds(len(data.y), np.random.default_rng(SEED))
    trials = [(data.design(fit), held) for fit, held in folds]

    def squares(plan: Plan, n_sweeps: int) -> Floats:
        """Run a short chain for each fold, and return its held-out squared errors."""
        kept, found = sweeps_to_keep(n_sweeps, n_sweeps), []
        for fit, held in trials:
            chain, X = plan.start(fields, n_sweeps, SEED), CsrArrays.of(data.X[held])
            total, out = np.zeros(len(held)), np.empty(len(held), np.float32)
            with Sweeper(fit, plan.rank, n_threads) as sweeper:
                sampler, sweeps = chain.sampler(sweeper, fields), range(1, n_sweeps + 1)
                for sweep, draw in run_chain(sampler, chain.last, sweeps, chain.rng):
                    if sweep in kept:
                        predict_rows(0, len(held), X, draw.w0, draw.theta, out, NO_SUMS)
                        total += out
            mean = np.clip(total / len(kept), data.y.min(), data.y.max())
            found.append(weights[held] * (mean - data.y[held]) ** 2)
        return np.concatenate(found)

    # On few rows, factors can go on to fit wild errors exactly, after a good start.
    may_overfit = not is_normal and len(folds) == N_FOLDS
    without = squares(biases, TRIAL_SWEEPS)
    for n_sweeps in [TRIAL_SWEEPS, *[LONG_TRIAL] * may_overfit]:
        if not mean_gain(without - squares(full, n_sweeps)).is_real:
            return biases
    return full


def piled_scale(ratings: Floats) -> Floats:
    """Return the points of a scale that has a pile on one of them, or else none."""
    points, counts = np.unique_counts(ratings)
    is_piled = counts.max() >= PILE * len(ratings) and len(points) <= MOST_POINTS
    return np.sort(points) if is_piled else np.empty(0)


def _rough_errors(data: TrainingSet, design: Design, n_threads: int) -> Floats:
    """Return what a rough fit of the biases leaves over."""
    one_field, rng = np.zeros(data.X.shape[1], np.intp), np.random.default_rng(SEED)
    w0, w, _ = fit_als(design, one_field, 0, 5.0, np.zeros(1), 3, n_threads, rng)
    return data.y - w0 - data.X @ w


def _baseline_precision(data: TrainingSet) -> float:
    """Return the prior precision that stands for the penalty of `Baseline()`."""
    (user, item), y = data.X.indices.reshape(-1, 2).T, data.y
    shape = (data.X.shape[1],) * 2
    penalty = choose_bias_penalty(user, item, y, shape, np.random.default_rng(SEED))
    penalty = min(penalty, 2 * PENALTY_GRID[0])  # a finite one still ranks the items
    mu, a, b = fit_biases(user, item, y, shape, penalty)
    loss = np.sum((mu + a[user] + b[item] - y) ** 2) + penalty * (a @ a + b @ b)
    return float(penalty * len(y) / loss)  # λ = penalty · τ, and loss / N estimates 1/τ
