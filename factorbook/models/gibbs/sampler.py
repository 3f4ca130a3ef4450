"""One sweep of Gibbs sampling for the Bayesian FM (derived in chapter 12).

The priors are in `solvers/conditionals.py`, and the update in `solvers/blocks.py`. It
needs only this of the likelihood: row n has a target, which is Normal about ŷ_n with
the precision τ times the row's weight. A likelihood that is not Normal takes that form
by drawing new targets, or new weights, in every sweep.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.models.solvers.blocks import Moves, Prior
from factorbook.models.solvers.conditionals import (
    RARE_RHO,
    WEIGHT_RHO,
    Hyperparameters,
    draw_block_noise,
    draw_constant,
    draw_noise_precision,
    draw_precisions,
    draw_rates,
    factor_rho,
    field_sums,
    initial_precision,
)
from factorbook.models.solvers.ordered import draw_hidden, first_thresholds
from factorbook.models.solvers.sweeper import Sweeper


class Draw(NamedTuple):
    """One value of every unknown. `m` and `lam` have a row for each field."""

    w0: float
    tau: float
    m: Floats
    lam: Floats
    theta: Floats32


class Likelihood(Protocol):
    def draw(self, sweeper: Sweeper, rng: np.random.Generator) -> float:
        """Draw the likelihood's own unknowns given ŷ, and return τ.

        ŷ is `sweeper.targets + sweeper.e`. New targets and weights go in through
        `sweeper.set_targets` and `sweeper.set_weights`.
        """


class NormalLikelihood:
    """The targets are the ratings, and τ ~ Gamma(NOISE_SHAPE, NOISE_RATE).

    A row with the weight c counts as c copies of itself.
    """

    def draw(self, sweeper: Sweeper, rng: np.random.Generator) -> float:
        n, _, squares = sweeper.totals()
        return draw_noise_precision(n, squares, rng)


class OrderedLikelihood:
    """The targets are hidden scores of variance 1, for `classes` that count from 0.

    `trace` has the thresholds at the start, and after each sweep.
    """

    def __init__(self, classes: Positions) -> None:
        self.classes, self.trace = classes.astype(np.uint8), [first_thresholds(classes)]
        self.sd = np.ones(len(classes), np.float32)

    def draw(self, sweeper: Sweeper, rng: np.random.Generator) -> float:
        y_hat, last = sweeper.targets + sweeper.e, self.trace[-1]
        z, thresholds = draw_hidden(sweeper, self.classes, last, y_hat, self.sd, rng)
        sweeper.set_targets(z)
        self.trace.append(thresholds)
        return 1.0


@dataclass
class Sampler:
    """The sweep for one design, whose column j is in the field `field[j]`.

    With a `fixed_precision`, every λ is that and every m stays as it was.
    """

    sweeper: Sweeper
    field: Positions
    likelihood: Likelihood
    hyper: Hyperparameters
    fixed_precision: float | None = None

    def __post_init__(self) -> None:
        self.rho = factor_rho(self.sweeper.design.counts)

    def next_draw(self, last: Draw, rng: np.random.Generator, is_initial: bool) -> Draw:
        """Draw each unknown in turn, given the latest values of the others."""
        sweeper, rho, fixed = self.sweeper, self.rho, self.fixed_precision
        e = sweeper.refresh(last.w0, last.theta)
        # The blocks' noise has a generator of its own, so that it can be drawn now.
        seed = int(rng.integers(2**63))
        noise = sweeper.meanwhile(partial(draw_block_noise, last.theta.shape, seed))
        tau = self.likelihood.draw(sweeper, rng)
        n, total, _ = sweeper.totals()
        w0 = draw_constant(n, n * last.w0 - total, tau, rng)
        e += w0 - last.w0

        if is_initial:  # far from the posterior, strong over-relaxation would oscillate
            rho, counts = np.full_like(rho, RARE_RHO), sweeper.design.counts
            fixed = fixed or self.hyper.initial_share * initial_precision(counts)
        if fixed is None:
            beta = draw_rates(last.lam, self.hyper, rng)
            size, sums, squares = field_sums(last.theta, self.field, len(beta))
            m, lam = draw_priors(size, sums, squares, beta, rng)
        else:
            m, lam = last.m, np.full_like(last.m, fixed)

        theta, moves = last.theta.copy(), Moves(noise(), rho, WEIGHT_RHO)
        sweeper.update(w0, theta, tau, Prior(self.field, m, lam), moves)
        return Draw(w0, tau, m, lam, theta)


def draw_priors(
    size: Floats, total: Floats, squares: Floats, beta: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw m and λ together, given each field's size, Σ θ and Σ θ²."""
    spread = squares - total**2 / (size + 1)
    lam = draw_precisions(size, spread, beta, rng)
    noise = rng.standard_normal(total.shape) / np.sqrt((size + 1) * lam)
    return total / (size + 1) + noise, lam
