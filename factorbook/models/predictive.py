"""What the Bayesian models' predictions and intervals share (chapters 12 and 17)."""

import hashlib
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from factorbook.common.arrays import Floats, Floats32
from factorbook.features.vocabulary import spelling

PREDICTIONS_AT_ONCE = 2**19  # rows times draws
MOST_STEPS = 100
MOST_POINTS = 101  # with more values, the ratings are no scale of points


def in_pieces(
    work: Callable[[slice], Floats], n_rows: int, n_draws: int, n_threads: int
) -> Floats:
    """Do `work` for a few rows at a time, and join the results on their last axis."""
    size = PREDICTIONS_AT_ONCE // n_draws + 1
    pieces = [slice(start, start + size) for start in range(0, n_rows, size)]
    with ThreadPoolExecutor(n_threads) as pool:
        return np.concatenate([*pool.map(work, pieces)], axis=-1)


def noise_of_ids(
    seed: int, field: int, rows: pd.DataFrame, name: Hashable, shape: tuple[int, ...]
) -> Floats:
    """Return standard Normals for each row's unknown id: the same id, the same noise.

    A row with no id to go by counts as a new one.
    """
    ids = rows[name] if name in rows else pd.Series(None, rows.index)
    keys = [
        ascii((seed, int(field), row if is_missing else spelling(one)))
        for (row, one), is_missing in zip(ids.items(), ids.isna(), strict=True)
    ]
    noise = {key: _generator_for(key).standard_normal(shape) for key in set(keys)}
    return np.array([noise[key] for key in keys])


def probability_above(scores: Floats, bar: float, sd: float | Floats) -> Floats32:
    """Return the probability that N(score, sd²) passes `bar`. Never 0, which ties."""
    return ndtr(((scores - bar) / sd).astype(np.float32).clip(-8))


def _generator_for(key: str) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(key.encode()).digest()))


def mixture_interval(means: Floats, sds: Floats, level: float) -> Floats:
    """Return each row's central interval of the mixture of N(means[s], sds[s]²).

    `sds` has a number for each draw, or for each draw and row.
    """
    tails = np.repeat([(1 - level) / 2, (1 + level) / 2], means.shape[1])
    means, sds = np.tile(means, 2), np.tile(sds, 2) if sds.ndim == 2 else sds[:, None]
    # The mixture's quantile lies among those of its parts.
    parts = means + sds * ndtri(tails)
    low, value, high = parts.min(axis=0), parts.mean(axis=0), parts.max(axis=0)
    # Newton's method, or a halving where that would leave the bracket. SciPy's root
    # finder takes longer to start than a whole list of ten may take.
    for _ in range(MOST_STEPS):
        z = (value - means) / sds
        excess = ndtr(z).mean(axis=0) - tails
        slope = (np.exp(-(z**2) / 2) / sds).mean(axis=0) / np.sqrt(2 * np.pi)
        low, high = np.where(excess < 0, value, low), np.where(excess > 0, value, high)
        newton = value - excess / np.maximum(slope, 1e-300)
        moved = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        step, value = np.abs(moved - value).max(), moved
        if step <= 1e-5 * sds.min():
            break
    return value.reshape(2, -1)
