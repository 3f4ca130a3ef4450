"""Biases that the ratings of one bucket of time share (derived in chapter 17).

Each kind of bucket, such as a user's hour, puts every row in one bucket g:

    bias_g ~ N(0, 1/λ)      λ ~ Gamma(α, β)      β ~ Gamma(α, RATE_OF_RATES)
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Floats32, Positions, Unsigned
from factorbook.common.state import State
from factorbook.features.times import DAY
from factorbook.models.solvers import conditionals
from factorbook.models.solvers.kernel import kernel

RHO = -0.5
# Each kind's length in seconds. The first is everyone's, and the rest are one user's.
SHARED_BUCKET = "day"
LENGTHS = {
    SHARED_BUCKET: DAY,
    "user's 30 days": 30 * DAY,
    "user's day": DAY,
    "user's hour": 3600,
    "user's 10 minutes": 600,
    "user's 2 minutes": 120,
    "user's 30 seconds": 30,
    "user's second": 1,
}
BLANK, SPAN = 2**37, 2**38  # a key holds the user above SPAN, and the bucket below
LEAST_SHARING = 20


def time_bucket(kind: str, user: Positions, seconds: Floats) -> Positions:
    """Number each row's bucket. One user's rows with no time share a bucket."""
    bucket = np.where(np.isnan(seconds), -BLANK, np.floor(seconds / LENGTHS[kind]))
    owner = 0 if kind == SHARED_BUCKET else user + 1
    return owner * SPAN + bucket.astype(np.int64) + BLANK


def buckets_in(
    user: Positions, seconds: Floats
) -> dict[str, tuple[Positions, np.ndarray]]:
    """Return each kind's sorted keys, and each row's place among them.

    A kind is left out if hardly any rows share a bucket, or if it cuts the rows no
    finer than the kind before it, as hours do when the times are dates.
    """
    found, n_coarser, n_users = {}, 1, int(np.count_nonzero(np.bincount(user)))
    for kind in LENGTHS:
        place, keys = pd.factorize(time_bucket(kind, user, seconds), sort=True)
        if n_coarser < len(keys) <= len(user) - LEAST_SHARING:
            found[kind] = keys, place.astype(np.uint32)
        n_coarser = n_users if kind == SHARED_BUCKET else len(keys)
    return found


class BiasDraw(NamedTuple):
    """One draw for one kind, with each bias's variance given all else."""

    values: Floats32
    variances: Floats32
    precision: float


def next_biases(
    last: BiasDraw,
    bucket: Unsigned,
    e: Floats32,
    precisions: Floats32,
    rng: np.random.Generator,
    is_fixed: bool,
) -> BiasDraw:
    """Draw the biases and then λ. The errors e, of these precisions, are kept true."""
    noise, lam = rng.standard_normal(len(last.values), np.float32), last.precision
    values, variances = draw_biases(last.values, lam, bucket, e, precisions, noise)
    if not is_fixed:
        squares = float(np.square(values).sum(dtype=float))
        lam = draw_bias_precision(lam, len(values), squares, rng)
    return BiasDraw(values, variances, lam)


def draw_bias_precision(
    last: float, n: int, squares: float, rng: np.random.Generator
) -> float:
    rate = rng.gamma(2 * conditionals.ALPHA, 1 / (conditionals.RATE_OF_RATES + last))
    return rng.gamma(conditionals.ALPHA + n / 2, 1 / (rate + squares / 2))


@kernel
def draw_biases(
    last: Floats32,
    lam: float,
    bucket: Unsigned,
    e: Floats32,
    precisions: Floats32,
    noise: Floats32,
) -> tuple[Floats32, Floats32]:
    """Return the new biases, and each one's variance given all else.

    In NumPy:
        variance = 1 / (lam + np.bincount(bucket, precisions))
        mean = variance * np.bincount(bucket, precisions * (last[bucket] - e))
        fresh = np.sqrt((1 - RHO**2) * variance) * noise
        result = mean + RHO * (last - mean) + fresh, variance
    """
    variances, change = np.zeros_like(last), np.zeros_like(last)
    for n in range(len(e)):
        variances[bucket[n]] += precisions[n]
        change[bucket[n]] -= precisions[n] * e[n]
    for g in range(len(last)):
        variances[g] = 1 / (lam + variances[g])
        to_mean = (change[g] - lam * last[g]) * variances[g]
        fresh = noise[g] * np.sqrt((1 - RHO**2) * variances[g])
        change[g] = (1 - RHO) * to_mean + fresh
    for n in range(len(e)):
        e[n] += change[bucket[n]]
    return last + change, variances


@dataclass(frozen=True)
class TimeBiases:
    """The biases of one kind of bucket. Each array's last entry is a new bucket's.

    There can be nearly as many as ratings, so only their averages over the draws are
    kept: of the bias, and of its variance given all else.
    """

    keys: Positions
    means: Floats32
    variances: Floats32

    @classmethod
    def blank(cls, keys: Positions) -> Self:
        return cls(keys, *np.zeros((2, len(keys) + 1), np.float32))

    def add(self, draw: BiasDraw, share: float) -> None:
        self.means[:-1] += share * draw.values
        self.variances[:-1] += share * draw.variances
        self.variances[-1] += share / draw.precision

    def find(self, keys: Positions) -> Positions:
        """Return each key's position, or -1."""
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    @classmethod
    def from_state(cls, state: State) -> Self:
        keys = state.array("keys", "i", "buckets")
        n = len(keys) + 1
        return cls(keys, state.floats("means", n), state.amounts("variances", n))
