"""One sweep of the hierarchical FM, which joins the parts of chapter 17.

    z_n ~ N(w0 + w_user + w_item + v_user·v_item + the row's time biases,
            1 / (τ s_user s_item))

z is the rating, or the hidden score of `solvers/ordered.py`. The blocks' priors are in
`regression_prior.py`, s is in `steadiness.py`, and time in `time_biases.py`.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Unsigned
from factorbook.models.solvers.blocks import Moves, Prior
from factorbook.models.solvers.conditionals import (
    RARE_RHO,
    WEIGHT_RHO,
    Hyperparameters,
    draw_block_noise,
    draw_constant,
    draw_noise_precision,
    factor_rho,
    initial_blocks,
    initial_precision,
)
from factorbook.models.solvers.ordered import draw_hidden
from factorbook.models.solvers.sweeper import Sweeper
from .regression_prior import Regression, Regressors
from .steadiness import draw_nu, draw_steadiness, row_precisions, squares_by_id
from .time_biases import BiasDraw, next_biases

FIRST_NU, FIRST_TIME_PRECISION, FIRST_KAPPA = 10.0, 50.0, 50.0


class Draw(NamedTuple):
    """One value of every unknown. In `theta` and `steadiness` the users come first.

    `priors` and `nu` have one entry for the users, and one for the items.
    """

    w0: float
    tau: float
    theta: Floats32
    priors: tuple[Regression, ...]
    steadiness: Floats
    nu: tuple[float, ...]
    times: tuple[BiasDraw, ...]
    thresholds: Floats


@dataclass
class Sampler:
    """The sweep for a design of pairs. If it is ordered, the design's y is the class.

    `buckets` has, for each kind of time, each row's bucket in the design's order.
    """

    sweeper: Sweeper
    regressors: tuple[Regressors, ...]
    buckets: list[Unsigned]
    hyper: Hyperparameters
    is_ordered: bool
    has_steadiness: bool = True

    def __post_init__(self) -> None:
        design, n_users = self.sweeper.design, self.regressors[0].x.shape[0]
        self.sides = slice(n_users), slice(n_users, None)
        self.pairs = design.rows.indices.reshape(-1, 2)
        self.rho = factor_rho(design.counts)
        self.classes = design.y.astype(np.uint8) if self.is_ordered else None

    def first_draw(
        self, rank: int, thresholds: Floats, rng: np.random.Generator
    ) -> Draw:
        """Return a starting point with small random factors, and all else neutral."""
        counts = self.sweeper.design.counts
        theta = initial_blocks(len(counts), rank, rng)
        priors, lam = [], self.hyper.initial_share * initial_precision(counts)
        for one in self.regressors:
            precisions = np.full((len(one.sizes), rank + 1), FIRST_KAPPA)
            precisions[0] = lam
            B = np.zeros((len(one.field), rank + 1), np.float32)
            priors.append(Regression(B, precisions, one.x @ B))
        blanks = (np.zeros(bucket.max() + 1, np.float32) for bucket in self.buckets)
        times = tuple(BiasDraw(none, none, FIRST_TIME_PRECISION) for none in blanks)
        return Draw(
            0.0, 1.0, theta, tuple(priors), np.ones(len(counts)), (FIRST_NU,) * 2,
            times, thresholds,
        )  # fmt: skip

    def next_draw(self, last: Draw, rng: np.random.Generator, is_initial: bool) -> Draw:
        """Draw each unknown in turn. While `is_initial`, the precisions stay fixed."""
        sweeper, z, cuts = self.sweeper, self.sweeper.design.y, last.thresholds
        y_hat = sweeper.predictions(last.w0, last.theta)
        with_time = y_hat
        for bucket, biases in zip(self.buckets, last.times, strict=True):
            with_time = with_time + biases.values.take(bucket)
        precisions = row_precisions(self.pairs, last.steadiness, last.tau)
        if self.classes is not None:
            sd = 1 / np.sqrt(precisions)
            z, cuts = draw_hidden(sweeper, self.classes, cuts, with_time, sd, rng)
        e = with_time - z

        # Given θ, its priors and the noise know nothing of each other.
        seed = int(rng.integers(2**63))
        of_blocks = sweeper.meanwhile(partial(self._priors, last, seed, is_initial))
        times = tuple(
            next_biases(biases, bucket, e, precisions, rng, is_initial)
            for bucket, biases in zip(self.buckets, last.times, strict=True)
        )
        sweeper.set_targets(y_hat - e)
        sweeper.e[:] = e
        steadiness, nu = last.steadiness, last.nu
        if self.has_steadiness and not is_initial:
            steadiness, nu = self._steadiness(last, e, rng)
            sweeper.set_weights(row_precisions(self.pairs, steadiness, 1.0))
        total_weight, total, squares = sweeper.totals()
        tau = last.tau  # a hidden score has no unit of its own, so its τ stays at 1
        if self.classes is None:
            tau = draw_noise_precision(len(e), squares, rng)
        w0 = draw_constant(total_weight, total_weight * last.w0 - total, tau, rng)

        priors, prior, noise = of_blocks()
        rho = np.full_like(self.rho, RARE_RHO) if is_initial else self.rho
        theta = last.theta.copy()
        sweeper.update(w0, theta, tau, prior, Moves(noise, rho, WEIGHT_RHO))
        return Draw(w0, tau, theta, priors, steadiness, nu, times, cuts)

    def _priors(
        self, last: Draw, seed: int, is_fixed: bool
    ) -> tuple[tuple[Regression, ...], Prior, Floats32]:
        """Return the regressions, a prior for each block, and the blocks' noise."""
        rng, priors = np.random.Generator(np.random.SFC64(seed)), []
        m, lam = np.empty((2, *last.theta.shape))
        for ids, x, old in zip(self.sides, self.regressors, last.priors, strict=True):
            new = x.next_draw(old, last.theta[ids], self.hyper, rng, is_fixed)
            m[ids], lam[ids] = new.means, new.precisions[0]
            priors.append(new)
        noise = draw_block_noise(m.shape, int(rng.integers(2**63)))
        return tuple(priors), Prior(np.arange(len(m)), m, lam), noise

    def _steadiness(
        self, last: Draw, e: Floats32, rng: np.random.Generator
    ) -> tuple[Floats, tuple[float, ...]]:
        s, nu, counts = last.steadiness.copy(), [], self.sweeper.design.counts
        for side, ids in enumerate(self.sides):
            squares = last.tau * squares_by_id(self.pairs, side, e, s)[ids]
            nu.append(draw_nu(last.nu[side], counts[ids], squares, rng))
            s[ids] = draw_steadiness(nu[side], counts[ids], squares, rng)
        return s, tuple(nu)
