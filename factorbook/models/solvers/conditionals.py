"""The priors and conditionals that the samplers share (derived in chapter 12).

    θ_jf ~ N(m_gf, 1/λ_gf)      λ_gf ~ Gamma(α_f, β_gf)          w0 ~ N(0, 1)
    m_gf ~ N(0, 1/λ_gf)         β_gf ~ Gamma(α, RATE_OF_RATES)

Column j is in field g. Its block θ_j holds its weight and then its factors. The
weight has α_f = α. A field's factors have α_f = FACTOR_SHAPE, and share one β.
"""

from typing import NamedTuple

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Positions
from .kernel import kernel

# No fixed β suits both factors that should vanish and biases that should not, so β
# is learned. That gives the weights' 1/√λ a half-Cauchy prior, with median 1/√25.
ALPHA, RATE_OF_RATES = 0.5, 25.0
# Keeps a field's factors to similar sizes unless the data insist. Left free, one of
# them swells to soak up the noise of sparse ratings.
FACTOR_SHAPE = 25.0
# Over-relaxation: with ρ < 0, successive draws err in opposite directions, so their
# average converges sooner. But their sizes then persist, and a spread or a quantile
# converges later. So ρ is mild, except for the factors of columns with many rows, which
# hold each other in place and would otherwise creep. HALFWAY_ROWS gets the middle ρ.
WEIGHT_RHO, RARE_RHO, COMMON_RHO, HALFWAY_ROWS = -0.3, -0.4, -0.9, 20
INITIAL_SD = 0.1
# Priors learned from the tiny initial factors would hold them near zero for a long
# time. So the first sweeps use a fixed one: see `initial_precision`.
N_INITIAL_SWEEPS = 5
NOISE_SHAPE, NOISE_RATE = 0.5, 0.001


class Hyperparameters(NamedTuple):
    """How freely the factors may grow. The default suits standardised ratings.

    The first `n_initial` sweeps hold λ at `initial_share` of `initial_precision`.
    The prior mean of the factors' β, and so of their variance, is `variance` times the
    usual one.
    """

    n_initial: int = N_INITIAL_SWEEPS
    initial_share: float = 1.0
    variance: float = 1.0


def initial_blocks(p: int, rank: int, rng: np.random.Generator) -> Floats32:
    """Return a starting point with small random factors."""
    return INITIAL_SD * rng.standard_normal((p, rank + 1), np.float32)


def factor_rho(counts: Positions) -> Floats32:
    """Return the over-relaxation of each column's factors."""
    share = counts / (counts + HALFWAY_ROWS)
    return (RARE_RHO + (COMMON_RHO - RARE_RHO) * share).astype(np.float32)


def initial_precision(counts: Positions) -> float:
    """Return a precision that factors can outgrow, with `counts` rows a column."""
    typical = np.average(counts, weights=counts + 1e-9)
    return float(np.clip(2.5 * np.sqrt(typical), 1, 17))


def draw_constant(
    n: float, total: float, tau: float, rng: np.random.Generator
) -> float:
    """Draw w0, given the sum of what the other terms leave of n ratings."""
    precision = 1 + n * tau
    return rng.normal(tau * total / precision, precision**-0.5)


def draw_rates(lam: Floats, hyper: Hyperparameters, rng: np.random.Generator) -> Floats:
    """Draw each field's two β, given the λ that share them."""
    beta, rank = np.empty_like(lam), lam.shape[1] - 1
    beta[:, 0] = rng.gamma(2 * ALPHA, 1 / (RATE_OF_RATES + lam[:, 0]))
    total = lam[:, 1:].sum(axis=1, keepdims=True)
    rate = RATE_OF_RATES / hyper.variance + total
    beta[:, 1:] = rng.gamma(ALPHA + rank * FACTOR_SHAPE, 1 / rate)
    return beta


def precision_shapes(d: int) -> Floats:
    """Return α_f for each of a block's d entries."""
    return np.append(ALPHA, np.full(d - 1, FACTOR_SHAPE))


def draw_precisions(
    size: Floats, squares: Floats, rates: Floats, rng: np.random.Generator
) -> Floats:
    """Draw each field's precisions, given the sums of `size` squares."""
    shapes = precision_shapes(squares.shape[1])
    return rng.standard_gamma(shapes + size / 2) / (rates + squares / 2)


def draw_block_noise(shape: tuple[int, ...], seed: int) -> Floats32:
    """Draw the standard Normals that `update_blocks` turns into the blocks' draws."""
    return np.random.Generator(np.random.SFC64(seed)).standard_normal(shape, np.float32)


def draw_noise_precision(n: float, squares: float, rng: np.random.Generator) -> float:
    """Draw τ, given n errors and the sum of their squares."""
    return rng.gamma(NOISE_SHAPE + n / 2, 1 / (NOISE_RATE + squares / 2))


@kernel
def field_sums(
    theta: Floats32, field: Positions, n_fields: int
) -> tuple[Floats, Floats, Floats]:
    """Return each field's number of blocks, Σ θ and Σ θ²."""
    size = np.zeros((n_fields, 1))
    total = np.zeros((n_fields, theta.shape[1]))
    squares = np.zeros((n_fields, theta.shape[1]))
    for j in range(len(theta)):
        g = field[j]
        size[g, 0] += 1
        for f in range(theta.shape[1]):
            total[g, f] += theta[j, f]
            squares[g, f] += np.float64(theta[j, f]) ** 2
    return size, total, squares
