"""GibbsFM and its classifier draw from the posteriors that they state."""

import joint_distribution as joint
import numpy as np
import pymc as pm
import pytest
from joint_distribution import (
    ALPHA,
    BETA,
    RANK,
    RATE_OF_RATES,
    SHAPES,
    WHICH_RATE,
    spoil,
)
from scipy import sparse, stats

import factorbook as fb
from factorbook.models.gibbs import rescaling
from factorbook.models.gibbs import sampler as gibbs
from factorbook.models.solvers import conditionals, ordered
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.fm import fm_predict
from factorbook.models.solvers.sweeper import Sweeper

pytestmark = pytest.mark.slow

USER, ITEM = np.array([0, 0, 1, 1, 1, 2, 2, 2]), np.array([0, 1, 0, 1, 2, 0, 1, 2])
PAIRS = np.hstack([np.eye(3)[USER], np.eye(3)[ITEM]])
GENRES = np.array([[0.5, 0.5], [1, 0], [0.5, 0.5]])[ITEM]
DESIGNS = {
    "pairs": (PAIRS, [0, 0, 0, 1, 1, 1]),
    "overlapping": (
        np.column_stack([PAIRS, GENRES, np.linspace(-1, 1, 8)]),
        [0, 0, 0, 1, 1, 1, 2, 2, 3],
    ),
}


@pytest.fixture(autouse=True)
def lighter_tails(monkeypatch):
    joint.lighten_tails(monkeypatch)


def draw_from_the_prior(field, rng, scale=1):
    lam = joint.prior_precisions(field.max() + 1, rng, scale)
    m = rng.normal(0, lam**-0.5)
    theta = rng.normal(m[field], lam[field] ** -0.5).astype("f4")
    return gibbs.Draw(rng.normal(), rng.gamma(ALPHA, 1 / BETA), m, lam, theta)


def y_hat(X, draw):
    return fm_predict(X, draw.w0, draw.theta[:, 0], draw.theta[:, 1:])


def statistics(X, y, field, draw):
    e, deviations = y_hat(X, draw) - y, draw.theta - draw.m[field]
    return [
        draw.w0**2,
        np.log(draw.tau),
        np.log(draw.tau * e @ e),
        np.log(draw.tau * e.sum() ** 2),
        *np.log(draw.lam).mean(axis=0),
        np.log(draw.lam[:, 1] / draw.lam[:, 2]).var(),
        np.mean(draw.lam * draw.m**2),
        *np.mean(draw.lam[field] * deviations**2, axis=1),
        *np.mean(np.tanh(draw.theta), axis=0),
    ]


class SignsOnly:
    """A likelihood that redraws the targets: only the sign of each is known."""

    def draw(self, sweeper, rng):
        y_hat, sign = sweeper.targets + sweeper.e, sweeper.design.y
        beyond = stats.norm.cdf(sign * y_hat * self.tau**0.5) * rng.random(len(sign))
        sweeper.set_targets(y_hat - sign * stats.norm.ppf(beyond) / self.tau**0.5)
        self.tau = gibbs.NormalLikelihood().draw(sweeper, rng)
        return self.tau


class HeavyTails:
    """A likelihood that redraws the weights, each of which has a Gamma(2, 2) prior."""

    def draw(self, sweeper, rng):
        sweeper.set_weights(rng.gamma(2.5, 1 / (2 + self.tau * sweeper.e**2 / 2)))
        self.tau = conditionals.draw_noise_precision(8, sweeper.totals()[2], rng)
        return self.tau


def world(kind, X, start, rng):
    """Simulate ratings. Return them, the design that shows them, and the likelihood."""
    weights = rng.gamma(2, 1 / 2, 8) if kind is HeavyTails else 1
    y, part = rng.normal(y_hat(X, start), (start.tau * weights) ** -0.5), kind()
    part.tau = start.tau
    seen = np.sign(y) if kind is SignsOnly else y
    return seen, Design(X, seen), part


def largest_drift(design, n_worlds=1500, kind=gibbs.NormalLikelihood):
    X, field = sparse.csr_array(DESIGNS[design][0]), np.array(DESIGNS[design][1])
    rng, changes = np.random.default_rng(0), []
    for _ in range(n_worlds):
        draw = start = draw_from_the_prior(field, rng)
        y, rows, part = world(kind, X, start, rng)
        with gibbs.Sweeper(rows, RANK, 1) as sweeper:
            sampler = gibbs.Sampler(
                sweeper, field, part, conditionals.Hyperparameters()
            )
            for _ in range(4):
                draw = sampler.next_draw(draw, rng, False)
        before, after = (statistics(X, y, field, one) for one in (start, draw))
        changes.append(np.subtract(after, before))
        if joint.has_plainly_drifted(changes):
            break
    return joint.largest_drift(changes)


@pytest.mark.parametrize("design", DESIGNS)
def test_sweeps_keep_the_joint_distribution(design):
    assert largest_drift(design, 4000) < 4


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", [SignsOnly, HeavyTails])
def test_a_likelihood_may_redraw_the_targets_or_the_weights(kind, design, monkeypatch):
    assert largest_drift(design, kind=kind) < 4
    monkeypatch.setattr(Sweeper, "set_targets", lambda *_: None)
    monkeypatch.setattr(Sweeper, "set_weights", lambda *_: None)
    assert largest_drift(design, kind=kind) > 5


class StaleSweeper(Sweeper):
    """Draws overlapping columns as if they were independent."""

    def update(self, *arguments):
        e, S = self.e.copy(), self.S.copy()
        batches = self.batches
        for spans in batches:
            self.e[:], self.S[:], self.batches = e, S, [spans]
            super().update(*arguments)
        self.batches = batches


FAULTS = {
    "draw_noise_precision": lambda f: spoil(f, lambda n, ss, rng: (n, 2 * ss, rng)),
    "draw_constant": lambda f: spoil(
        f, lambda n, s, tau, rng: (n, s / 2, tau / 3, rng)
    ),
    "draw_rates": lambda f: spoil(f, lambda lam, *rest: (lam / 2, *rest)),
    "draw_priors": lambda f: spoil(f, lambda n, *rest: (n + 1, *rest)),
    "draw_block_noise": lambda f: lambda *arguments: np.float32(0.8) * f(*arguments),
    "Sweeper": lambda f: StaleSweeper,
}


@pytest.mark.parametrize("part", FAULTS)
def test_that_test_fails_when_a_conditional_is_broken(part, monkeypatch):
    joint.break_part(monkeypatch, [gibbs, ordered], part, FAULTS[part])
    assert largest_drift("overlapping") > 5


def classifier_drift(design, n_classes, n_worlds=1500):
    X, field = sparse.csr_array(DESIGNS[design][0]), np.array(DESIGNS[design][1])
    rng, changes = np.random.default_rng(0), []
    for _ in range(n_worlds):
        draw = start = draw_from_the_prior(field, rng, joint.HYPER.variance)
        first = joint.prior_thresholds(n_classes, rng)
        classes = np.searchsorted(first, rng.normal(y_hat(X, start)))
        rows = Design(X, classes)
        part = gibbs.OrderedLikelihood(rows.arrange(classes))
        part.trace = [first]
        with Sweeper(rows, RANK, 1) as sweeper:
            sampler = rescaling.RescalingSampler(
                sweeper, field, part, joint.HYPER, period=1
            )
            for _ in range(4):
                draw = sampler.next_draw(draw, rng, False)
        before, after = (
            [
                one.w0**2,
                *statistics(X, classes, field, one)[4:],
                *joint.class_statistics(y_hat(X, one), 1, classes, thresholds),
            ]
            for one, thresholds in ((start, first), (draw, part.trace[-1]))
        )
        changes.append(np.subtract(after, before))
        if joint.has_plainly_drifted(changes):
            break
    return joint.largest_drift(changes)


@pytest.mark.parametrize(("design", "n_classes"), [("pairs", 2), ("overlapping", 4)])
def test_the_classifier_keeps_the_joint_distribution(design, n_classes):
    assert classifier_drift(design, n_classes, 4000) < 4


CLASSIFIER_FAULTS = joint.ORDERED_FAULTS | {
    part: fault
    for part, fault in FAULTS.items()
    if part.startswith("draw") and part != "draw_noise_precision"
}


@pytest.mark.parametrize("part", CLASSIFIER_FAULTS)
def test_the_classifiers_test_fails_when_a_conditional_is_broken(part, monkeypatch):
    joint.break_part(monkeypatch, [gibbs, ordered], part, CLASSIFIER_FAULTS[part])
    assert classifier_drift("overlapping", 4) > 5


@pytest.mark.parametrize("part", ["log_likelihood", "slice_from_zero"])
def test_the_classifiers_test_fails_when_a_rescaling_is_broken(part, monkeypatch):
    right = getattr(rescaling, part)
    faults = {
        "log_likelihood": lambda *arguments: 9 * right(*arguments),
        "slice_from_zero": spoil(
            right, lambda f, *rest: (lambda x: f(x) + 2 * x, *rest)
        ),
    }
    monkeypatch.setattr(rescaling, part, faults[part])
    assert classifier_drift("pairs", 2) > 5


def test_nuts_agrees():
    dense, field = DESIGNS["overlapping"]
    dense = np.repeat(dense, 3, axis=0)
    y = np.random.default_rng(0).normal(np.repeat([1, -1, 0, 2, -1, 1, 0, -2], 3), 0.8)
    y = (y - y.mean()) / y.std()
    rows = np.vstack([dense[::3], np.eye(9)[[0, 5, 6]].sum(axis=0)])  # and a new one

    with pm.Model():
        beta = pm.Gamma("beta", ALPHA, RATE_OF_RATES, shape=(4, 2))[:, WHICH_RATE]
        lam = pm.Gamma("lam_times_beta", SHAPES, 1, shape=(4, RANK + 1)) / beta
        m = pm.Normal("m", shape=(4, RANK + 1))
        theta = (m[field] + pm.Normal("z", shape=(9, RANK + 1))) / lam[field] ** 0.5
        w, V = theta[:, 0], theta[:, 1:]
        pairs = ((rows @ V) ** 2 - rows**2 @ V**2).sum(axis=1) / 2
        mean = pm.Deterministic("mean", pm.Normal("w0") + rows @ w + pairs)
        tau = pm.Gamma("tau", ALPHA, BETA)
        pm.Normal("y", mean[np.repeat(range(8), 3)], tau=tau, observed=y)
        nuts = pm.sample(
            1500,
            chains=4,
            cores=4,
            target_accept=0.95,
            random_seed=0,
            progressbar=False,
        ).posterior

    model = fb.GibbsFM(RANK, n_iter=30_000, groups=field, fallback=False)
    ours = model.fit(sparse.csr_array(dense), y).predict_draws(sparse.csr_array(rows))
    theirs = nuts["mean"].to_numpy().reshape(-1, len(rows))
    assert np.all(
        abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.12 * ours.std(axis=0)
    )
    assert np.allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.1)
    noise_sd = float((nuts["tau"] ** -0.5).mean())
    assert model.noise_sd_draws().mean() == pytest.approx(noise_sd, rel=0.02)
