"""A new user of the hierarchical FM: a short chain for each kept draw (chapter 17)."""

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import Floats, Positions
from factorbook.models.parts import Person
from factorbook.models.solvers.ordered import draw_between
from .posterior import HierarchicalPosterior
from .sides import rated_pairs

N_SWEEPS = 12


def fold_in_user(
    posterior: HierarchicalPosterior,
    rows: pd.DataFrame,
    r: Floats,
    rng: np.random.Generator,
) -> Person:
    """Draw one person's block and steadiness, with all else held still.

    Their ratings are taken to be from times that the fit never saw.
    """
    users, items = posterior.sides
    item = items.info.positions(rows)
    m, lam = _prior(posterior, rows, items.rated(item))
    # By draw and row, z is g + H · block + extra + noise. The extra is what is unknown
    # of the time and of an item with no ratings.
    H = items.blocks(rows, item).astype(float)
    g = posterior.w0[:, None] + H[..., 0]
    H[..., 0] = 1
    extra = items.cold_variance[:, :1] * (items.rated(item) < 0)
    extra += posterior.variance_of_time
    of_items = posterior.tau[:, None] * items.steadiness[:, items.rated(item)]
    z: np.ndarray = np.broadcast_to((r - posterior.mean) / posterior.sd, g.shape)
    low, high = _edges(posterior, r) if posterior.is_ordered else (z, z)

    block, s, means = m, np.ones(len(m)), []
    for _ in range(N_SWEEPS):
        variance = 1 / (s[:, None] * of_items) + extra
        if posterior.is_ordered:
            z = draw_between(low, high, g + np.matvec(H, block), variance**0.5, rng)
        weighted = H.swapaxes(1, 2) / variance[:, None]
        A = weighted @ H + lam[..., None] * np.eye(H.shape[-1])
        b = np.matvec(weighted, z - g) + lam * m
        # These two terms have the covariance A, so A⁻¹ times them has A⁻¹.
        push = np.matvec(weighted, rng.normal(0, variance**0.5))
        push += rng.normal(0, lam**0.5)
        solved = np.linalg.solve(A, np.stack([b, b + push], -1))
        mean, block = solved[..., 0], solved[..., 1]
        means.append(mean)
        if np.isfinite(users.nu).all():
            share, e = 1 - extra / variance, z - g - np.matvec(H, block)
            noise = rng.normal(share * e, np.sqrt(share * extra))
            squares = np.sum(of_items * noise**2, axis=1)
            s = rng.standard_gamma(users.nu + len(r) / 2) / (users.nu + squares / 2)
    units = posterior.units
    return Person(np.mean(means[N_SWEEPS // 3 :], axis=0) * units, block * units, s)


def _prior(
    posterior: HierarchicalPosterior, rows: pd.DataFrame, item: Positions
) -> tuple[Floats, Floats]:
    """Return the block's mean and precisions, by (draw, entry)."""
    users, items = posterior.sides
    about = rows.ffill().tail(1)
    x = users.info.describe(about, users.info.positions(about))
    cold = x.data @ users.cold_B[:, x.indices]
    if users.history is None:
        return cold, users.lam
    rated = item[item >= 0]
    partners = rated_pairs(0 * rated, rated, (1, items.info.n_rated))
    history = users.history.encode(partners)
    length, each = history[:, :1], history[:, 1:]
    of_history = each.data @ users.B[:, x.shape[1] + 1 + each.indices]
    x = sparse.hstack([x, length], "csr")
    # B was learned on longer histories. What a shorter one lacks is taken as average.
    known = min(len(rated) / users.history.shortest, 1)
    mean = of_history + known * (x.data @ users.B[:, x.indices]) + (1 - known) * cold
    return mean, 1 / (known / users.lam + (1 - known) * users.cold_variance)


def _edges(posterior: HierarchicalPosterior, r: Floats) -> tuple[Floats, Floats]:
    """Return each z's limits. A rating between two points may be either of them."""
    points, infinite = posterior.points, np.full((len(posterior.w0), 1), np.inf)
    edges = np.hstack([-infinite, posterior.thresholds, infinite])
    r = r.clip(points[0], points[-1])
    at_or_below = np.searchsorted(points, r, "right") - 1
    return edges[:, at_or_below], edges[:, np.searchsorted(points, r) + 1]
