"""How ratings scatter about the FM's prediction, as the sampler sees it (chapter 12).

The blocks' conditionals need only this: row n has a target, which is Normal about
ŷ_n with the precision τ times the row's weight. A likelihood that is not Normal
takes that form by drawing new targets, or new weights, in every sweep.
"""

from typing import Protocol

import numpy as np

from factorbook.models.solvers.sweeper import Sweeper

NOISE_SHAPE, NOISE_RATE = 0.5, 0.001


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


def draw_noise_precision(n: float, squares: float, rng: np.random.Generator) -> float:
    """Draw τ, given n errors and the sum of their squares."""
    return rng.gamma(NOISE_SHAPE + n / 2, 1 / (NOISE_RATE + squares / 2))
