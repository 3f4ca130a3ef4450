"""Ordered classes as a hidden score cut by thresholds (derived in chapter 16).

    z_n ~ N(ŷ_n, sd_n²)      row n is in class k if γ_k < z_n ≤ γ_(k+1)
    γ_k ~ N(0, THRESHOLD_SD²), in increasing order

The lowest class has no lower threshold, and the highest has no upper one. With two
classes this is the probit model.
"""

import numpy as np
from scipy.special import entr, ndtr, ndtri

from factorbook.common.arrays import Floats, Floats32, Positions, Unsigned
from .conditionals import N_INITIAL_SWEEPS, Hyperparameters
from .kernel import kernel
from .sweeper import Sweeper

THRESHOLD_SD = 3.0
THRESHOLD_PASSES = 2
MOST_INITIAL_SWEEPS, INITIAL_SHARE, FACTOR_VARIANCE = 15, 0.25, 5.0
USUAL_ENTROPY = 0.4  # that of one yes in seven
FIRST_SPREAD = 1.3  # the usual spread of z, noise and ŷ together
# Φ is read from a table, which is several times as quick as computing it. Between
# ±REACH it is right to 5e-7, and in the lower tail to one part in 5,000.
REACH, STEPS = 10.0, 256
PHI = ndtr(np.arange(-REACH * STEPS, REACH * STEPS + 2) / STEPS)
INVERSE_STEPS, RARE = 4096, 0.005
INVERSE = ndtri(np.arange(INVERSE_STEPS + 1) / INVERSE_STEPS)


def ordered_hyperparameters(
    n_sweeps: int, classes: Positions | Unsigned
) -> Hyperparameters:
    """A hidden score spreads wider than a standardised rating, and a class says less.

    With the usual prior, the factors often vanish for good on a few thousand rows. But
    where one class is rare, a loose start fits noise that is slow to be forgotten.
    """
    entropy = entr(np.bincount(classes) / len(classes)).sum()
    share = INITIAL_SHARE * np.clip(USUAL_ENTROPY / entropy, 1, 4)
    n_initial = max(N_INITIAL_SWEEPS, min(n_sweeps // 8, MOST_INITIAL_SWEEPS))
    return Hyperparameters(n_initial, float(share), FACTOR_VARIANCE)


def first_thresholds(classes: Positions | Unsigned) -> Floats:
    """Return the thresholds that cut a Normal into these classes' shares."""
    return FIRST_SPREAD * ndtri(np.bincount(classes).cumsum()[:-1] / len(classes))


def draw_hidden(
    sweeper: Sweeper,
    classes: Unsigned,
    thresholds: Floats,
    y_hat: Floats32,
    sd: Floats32,
    rng: np.random.Generator,
) -> tuple[Floats32, Floats]:
    """Draw each z within its class, then move the thresholds, and z with them."""
    z = rng.random(len(y_hat), np.float32)
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    sweeper.on_rows(draw_scores, classes, edges, y_hat, sd, z)
    sums = class_sums(classes, old := padded(thresholds), z, y_hat, sd)
    thresholds = draw_thresholds(thresholds, sums, THRESHOLD_SD, rng)
    rescale_scores(classes, old, padded(thresholds), z)
    return z, thresholds


def draw_between(
    low: Floats, high: Floats, y_hat: Floats, sd: Floats, rng: np.random.Generator
) -> Floats32:
    """Draw from N(ŷ, sd²) where each number has limits of its own."""
    z, edges = rng.random(low.size, np.float32), np.stack([low, high], -1).ravel()
    mean, spread = (one.astype(np.float32).ravel() for one in (y_hat, sd))
    own_class = np.arange(0, 2 * len(z), 2, dtype=np.uint32)
    draw_scores(0, len(z), own_class, edges, mean, spread, z)
    return z.reshape(low.shape)


@kernel
def draw_scores(
    start: int,
    stop: int,
    classes: Unsigned,
    edges: Floats,
    y_hat: Floats32,
    sd: Floats32,
    z: Floats32,
) -> None:
    """Turn the uniform numbers in z into Normal draws that keep within their edges.

    In NumPy, but that a mirrored range takes 1 − z:
        low, high = ndtr((edges[[classes, classes + 1]] - y_hat) / sd)
        z = y_hat + sd * ndtri(low + z * (high - low))
    """
    for n in range(start, stop):
        k, unit = np.intp(classes[n]), 1 / sd[n]
        a, b = (edges[k] - y_hat[n]) * unit, (edges[k + 1] - y_hat[n]) * unit
        # Mirror a range that lies above 0, because Φ keeps its digits only below.
        sign = np.copysign(1.0, -(a + b))
        low, high = min(a, -b), min(b, -a)
        if high > 1 - REACH:
            below = phi(low)
            noise = inverse_phi(below + z[n] * (phi(high) - below))
        else:  # this far out, the tail is an exponential
            noise = high - np.log1p(z[n] * np.expm1(high * (high - low))) / high
        z[n] = y_hat[n] + sign * sd[n] * min(max(noise, low), high)


@kernel
def phi(x: float) -> float:
    """Return the standard Normal's distribution function."""
    inside = min(x, REACH) if x > -REACH else -REACH  # even NaN stays in the table
    place = (inside + REACH) * STEPS
    k = np.uint32(place)
    return PHI[k] + (place - k) * (PHI[k + np.uint32(1)] - PHI[k])


@kernel
def inverse_phi(p: float) -> float:
    """Undo `phi`: by a table of its own, or in the tails by searching Φ's."""
    tail = min(p, 1 - p)
    if tail > RARE:
        place = p * INVERSE_STEPS
        k = np.uint32(place)
        return INVERSE[k] + (place - k) * (INVERSE[k + np.uint32(1)] - INVERSE[k])
    low, high = 0, len(PHI) // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if PHI[middle] <= tail else (low, middle)
    x = (low + (tail - PHI[low]) / (PHI[high] - PHI[low])) / STEPS - REACH
    return np.copysign(x, p - 0.5)


@kernel
def padded(thresholds: Floats) -> Floats:
    """Give the two open classes the width 1, so that they slide but never widen."""
    edges = np.empty(len(thresholds) + 2)
    for k in range(len(thresholds)):
        edges[k + 1] = thresholds[k]
    edges[0], edges[-1] = edges[1] - 1, edges[-2] + 1
    return edges


@kernel
def class_sums(
    classes: Unsigned, edges: Floats, z: Floats32, y_hat: Floats32, sd: Floats32
) -> Floats:
    """Write z as low + u · width. Return each class's count, and its sums of 1, u, u²,
    ŷ and u ŷ, each divided by sd²."""
    sums = np.zeros((len(edges) - 1, 6))
    for n in range(len(z)):
        k = np.intp(classes[n])
        u, c = (z[n] - edges[k]) / (edges[k + 1] - edges[k]), 1 / sd[n] ** 2
        sums[k, 0] += 1
        sums[k, 1] += c
        sums[k, 2] += c * u
        sums[k, 3] += c * u * u
        sums[k, 4] += c * y_hat[n]
        sums[k, 5] += c * u * y_hat[n]
    return sums


@kernel
def _log_density(thresholds: Floats, sums: Floats, prior_sd: float) -> float:
    """Of the thresholds given every u, up to a constant. log(width) is dz/du."""
    edges, total = padded(thresholds), 0.0
    for k in range(len(sums)):
        low, width = edges[k], edges[k + 1] - edges[k]
        if width <= 0:
            return -np.inf
        count, c, u, uu, y, uy = sums[k]
        squares = c * low * low + 2 * u * low * width + uu * width * width
        total += count * np.log(width) + y * low + uy * width - squares / 2
    for one in thresholds:
        total -= (one / prior_sd) ** 2 / 2
    return total


@kernel
def draw_thresholds(
    last: Floats, sums: Floats, prior_sd: float, rng: np.random.Generator
) -> Floats:
    """Draw each threshold in turn by slice sampling, which needs no step size.

    Given z itself, a threshold could only move within the gap between two scores.
    """
    thresholds = last.copy()
    for step in range(THRESHOLD_PASSES * len(thresholds)):
        k = step % len(thresholds)
        here = thresholds[k]
        level = _log_density(thresholds, sums, prior_sd) + np.log(1 - rng.random())
        low = here - rng.random()
        high = low + 1
        while True:
            thresholds[k] = low + (high - low) * rng.random()
            is_inside = _log_density(thresholds, sums, prior_sd) > level
            if is_inside or thresholds[k] == here:
                break
            if thresholds[k] < here:
                low = thresholds[k]
            else:
                high = thresholds[k]
    return thresholds


@kernel
def rescale_scores(classes: Unsigned, old: Floats, new: Floats, z: Floats32) -> None:
    """Keep each z at its own place u between its class's edges."""
    for n in range(len(z)):
        k = np.intp(classes[n])
        u = (z[n] - old[k]) / (old[k + 1] - old[k])
        z[n] = new[k] + u * (new[k + 1] - new[k])


@kernel
def class_probabilities(y_hat: Floats, sd: Floats, thresholds: Floats) -> Floats:
    """Average over the draws each row's probability of each class.

    `y_hat` and `sd` have the axes (draw, row), and `thresholds` (draw, threshold).

    In NumPy:
        below = ndtr((thresholds[:, None] - y_hat[..., None]) / sd[..., None])
        result = np.diff(below, prepend=0, append=1).mean(axis=0)
    """
    n_draws, n_rows = y_hat.shape
    pmf = np.zeros((n_rows, thresholds.shape[1] + 1))
    for s in range(n_draws):
        for n in range(n_rows):
            unit, so_far = 1 / sd[s, n], 0.0
            for k in range(thresholds.shape[1]):
                below = phi((thresholds[s, k] - y_hat[s, n]) * unit)
                pmf[n, k] += below - so_far
                so_far = below
            pmf[n, -1] += phi((y_hat[s, n] - thresholds[s, -1]) * unit)
    for n in range(n_rows):  # never 0, which would be an infinite log loss
        for k in range(pmf.shape[1]):
            pmf[n, k] = max(pmf[n, k] / n_draws, PHI[0])
    return pmf
