"""HierarchicalFM's sampler draws from the posterior that its docstrings state."""

import joint_distribution as joint
import numpy as np
import pytest
from joint_distribution import ALPHA, BETA, RANK, RATE_OF_RATES, spoil
from scipy import sparse

from factorbook.models.hierarchical import regression_prior, time_biases
from factorbook.models.hierarchical import sampler as hierarchy
from factorbook.models.solvers import conditionals, ordered
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.sweeper import Sweeper

pytestmark = pytest.mark.slow

# Out of order, so that the design must sort them.
USER, ITEM = (
    np.array([2, 0, 0, 1, 1, 1, 2, 2, 0]),
    np.array([2, 0, 1, 0, 1, 2, 0, 1, 0]),
)
X = sparse.csr_array(np.hstack([np.eye(3)[USER], np.eye(3)[ITEM]]))
GROUPS = [np.array([0, 0, 0, 1, 1, 1, 1, 0, 1]), np.array([3, 0, 0, 1, 1, 2, 3, 3, 0])]
FIELD = np.array([0, 1, 2, 2])
REGRESSORS = tuple(
    regression_prior.Regressors(sparse.csc_array(np.array(x)), FIELD)
    for x in (
        [[1, -1, 0.7, 0.7], [1, 0, 0, 1], [1, 1, 0.7, 0.7]],
        [[1, 1, 1, 0], [1, 0, 0.5, 0.5], [1, 0.5, 0, 1]],
    )
)


@pytest.fixture(autouse=True)
def lighter_tails(monkeypatch):
    joint.lighten_tails(monkeypatch)


def draw_from_the_prior(n_classes, rng):
    priors, blocks, times = [], [], []
    for side in REGRESSORS:
        precisions = joint.prior_precisions(3, rng, joint.HYPER.variance)
        sd = np.where(FIELD[:, None] == 0, 1, precisions[FIELD] ** -0.5)
        B = rng.normal(0, sd).astype("f4")
        priors.append(regression_prior.Regression(B, precisions, side.x @ B))
        blocks.append(rng.normal(side.x @ B, precisions[0] ** -0.5))
    for group in GROUPS:
        lam = rng.gamma(ALPHA, 1 / rng.gamma(ALPHA, 1 / RATE_OF_RATES))
        values = rng.normal(0, lam**-0.5, group.max() + 1).astype("f4")
        times.append(time_biases.BiasDraw(values, values, lam))
    nu = rng.lognormal(*joint.LOG_NU, 2)
    return hierarchy.Draw(
        rng.normal(), 1.0 if n_classes else rng.gamma(ALPHA, 1 / BETA),
        np.vstack(blocks).astype("f4"), tuple(priors),
        rng.gamma(nu.repeat(3), 1 / nu.repeat(3)), tuple(nu), tuple(times),
        joint.prior_thresholds(n_classes or 1, rng),
    )  # fmt: skip


def mean_and_sd(draw):
    u, v = draw.theta[USER], draw.theta[3 + ITEM]
    mean = draw.w0 + u[:, 0] + v[:, 0] + np.sum(u[:, 1:] * v[:, 1:], axis=1)
    mean += sum(
        one.values[group] for one, group in zip(draw.times, GROUPS, strict=True)
    )
    s = draw.steadiness
    return mean, (draw.tau * s[USER] * s[3 + ITEM]) ** -0.5


def statistics(draw, y):
    found = [draw.w0**2, *np.log(draw.nu), *np.log(draw.steadiness)]
    found += [*np.log(np.repeat(draw.nu, 3) * np.log(draw.steadiness) ** 2)]
    sides = zip(draw.priors, REGRESSORS, np.split(draw.theta, 2), strict=True)
    for (B, precisions, _), side, theta in sides:
        kappa = np.where(FIELD[:, None] == 0, 1, precisions[FIELD])
        found += [*np.log(precisions).mean(axis=1), *np.mean(kappa * B**2, axis=1)]
        found += [*np.mean(precisions[0] * (theta - side.x @ B) ** 2, axis=1)]
    for values, _, lam in draw.times:
        found += [np.log(lam), lam * np.mean(values**2)]
    mean, sd = mean_and_sd(draw)
    if len(draw.thresholds):
        return found + joint.class_statistics(mean, sd, y, draw.thresholds)
    e = (mean - y) / sd
    return [
        *found,
        np.log(draw.tau),
        np.log(e @ e),
        np.log(np.sum(e / sd) ** 2 / np.sum(sd**-2)),
    ]


def largest_drift(n_classes, n_worlds=700):
    """With no classes, the noise is Normal."""
    rng, changes = np.random.default_rng(0), []
    for _ in range(n_worlds):
        draw = start = draw_from_the_prior(n_classes, rng)
        y = rng.normal(*mean_and_sd(start))
        y = np.searchsorted(start.thresholds, y) if n_classes else y
        design = Design(X, y)
        groups = [design.arrange(group).astype(np.uint32) for group in GROUPS]
        with Sweeper(design, RANK, 1) as sweeper:
            sampler = hierarchy.Sampler(
                sweeper, REGRESSORS, groups, joint.HYPER, bool(n_classes)
            )
            for _ in range(4):
                draw = sampler.next_draw(draw, rng, False)
        changes.append(np.subtract(statistics(draw, y), statistics(start, y)))
        if joint.has_plainly_drifted(changes):
            break
    return joint.largest_drift(changes)


@pytest.mark.parametrize("n_classes", [0, 4])
def test_sweeps_keep_the_joint_distribution(n_classes):
    assert largest_drift(n_classes, 3000) < 4


def with_argument(place, change):
    """Spoil one argument of a function."""
    return lambda f: spoil(
        f, lambda *a: (*a[:place], change(a[place]), *a[place + 1 :])
    )


def smaller(numbers):
    return np.float32(0.6) * numbers


FAULTS = {
    "draw_noise_precision": with_argument(1, smaller),
    "draw_constant": with_argument(1, smaller),
    "draw_rates": with_argument(0, smaller),
    "draw_block_noise": lambda f: lambda *a: smaller(f(*a)),
    "draw_coefficients": with_argument(4, smaller),
    "draw_precisions": with_argument(1, smaller),
    "draw_nu": with_argument(2, lambda squares: 8 * squares),
    "draw_steadiness": with_argument(1, smaller),
    "draw_biases": with_argument(5, smaller),
    "draw_bias_precision": with_argument(2, smaller),
} | joint.ORDERED_FAULTS
MODULES = [conditionals, hierarchy, ordered, time_biases, regression_prior]


@pytest.mark.parametrize("part", FAULTS)
def test_that_test_fails_when_a_conditional_is_broken(part, monkeypatch):
    joint.break_part(monkeypatch, MODULES, part, FAULTS[part])
    assert largest_drift(*((4, 2000) if part in joint.ORDERED_FAULTS else (0,))) > 5
