"""What the samplers' joint-distribution tests share."""

import numpy as np
from scipy.special import ndtr

from factorbook.models.hierarchical import steadiness
from factorbook.models.solvers import conditionals, ordered

RANK, ALPHA, BETA, RATE_OF_RATES = 2, 4.0, 3.0, 2.0
SHAPES, WHICH_RATE = np.array([ALPHA, 7, 7]), [0, 1, 1]
HYPER = conditionals.Hyperparameters(variance=2)
THRESHOLD_SD, LOG_NU = 1.5, (0.7, 0.6)


def lighten_tails(monkeypatch):
    """The default hyperprior has no finite variances, so averages would not settle."""
    monkeypatch.setattr(conditionals, "ALPHA", ALPHA)
    monkeypatch.setattr(conditionals, "FACTOR_SHAPE", SHAPES[1])
    monkeypatch.setattr(conditionals, "RATE_OF_RATES", RATE_OF_RATES)
    monkeypatch.setattr(conditionals, "NOISE_SHAPE", ALPHA)
    monkeypatch.setattr(conditionals, "NOISE_RATE", BETA)
    monkeypatch.setattr(ordered, "THRESHOLD_SD", THRESHOLD_SD)
    monkeypatch.setattr(steadiness, "LOG_NU_MEAN", LOG_NU[0])
    monkeypatch.setattr(steadiness, "LOG_NU_SD", LOG_NU[1])
    monkeypatch.setattr(steadiness, "LEAST_NU", 0)


def prior_precisions(n_fields, rng, scale=1):
    beta = rng.gamma(ALPHA, 1 / RATE_OF_RATES, (n_fields, 2)) * [1, scale]
    return rng.gamma(SHAPES, 1 / beta[:, WHICH_RATE])


def prior_thresholds(n_classes, rng):
    return np.sort(rng.normal(0, THRESHOLD_SD, n_classes - 1))


def class_statistics(y_hat, sd, classes, thresholds):
    """How the thresholds lie, and how well the scores suit the classes."""
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    limits = edges[[classes, classes + 1]]
    outside = (y_hat - y_hat.clip(*limits)) / sd
    return [
        *thresholds,
        np.log(thresholds @ thresholds),
        *np.log(np.diff(thresholds)),
        np.log(0.1 + outside @ outside),
        np.log(1e-9 + np.diff(ndtr((limits - y_hat) / sd), axis=0)).mean(),
        np.tanh(outside.sum()),
    ]


def largest_drift(changes):
    """Geweke's argument: parameters and data drawn from the joint distribution are
    still so distributed after any number of correct sweeps. Return the largest
    mean change in a statistic, in standard errors."""
    assert np.all(np.std(changes, axis=0) > 0.05), "the chain must move"
    drift = np.mean(changes, axis=0) / np.std(changes, axis=0) * len(changes) ** 0.5
    return np.abs(drift).max()


def has_plainly_drifted(changes):
    """A broken sampler need not be run to the end."""
    n = len(changes)
    return n >= 300 and n % 100 == 0 and largest_drift(changes) > 7


def break_part(monkeypatch, modules, name, fault):
    """Replace a function in each of these modules that defines or imports it."""
    owners = [module for module in modules if hasattr(module, name)]
    broken = fault(getattr(owners[0], name))
    for module in owners:
        monkeypatch.setattr(module, name, broken)


def spoil(function, change):
    return lambda *arguments: function(*change(*arguments))


ORDERED_FAULTS = {
    "draw_scores": lambda f: spoil(f, lambda *a: (*a[:5], 2 * a[5], a[6])),
    # Without the classes' counts, the change of variables is forgotten.
    "draw_thresholds": lambda f: spoil(
        f, lambda last, sums, *rest: (last, sums * [0, 1, 1, 1, 1, 1], *rest)
    ),
    "rescale_scores": lambda f: spoil(f, lambda k, old, new, z: (k, new, old, z)),
}
