"""Running chapter 17's sampler on a set of ratings, and keeping what predicts.

An item that nothing describes needs one more step.
Its prior rests on who rated it, so with no ratings it is far from all that was learned.
The item is taken to be like the others that the user rated, as `Baseline` takes it.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import gammaincinv

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.models.baseline import baseline_biases
from factorbook.models.predictive import MOST_POINTS, in_pieces
from factorbook.models.solvers.chain import run_chain, stack_draws
from factorbook.models.solvers.conditionals import Hyperparameters
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.ordered import first_thresholds, ordered_hyperparameters
from factorbook.models.solvers.sweeper import Sweeper
from .posterior import HierarchicalPosterior, Normals
from .regression_prior import Regressors, ridge_passes
from .sampler import Draw, Sampler
from .sides import HistoryScale, SideDraws, SideInfo, rated_pairs
from .time_biases import TimeBiases, buckets_in, time_bucket

ROLES = ("user", "item")
# An id's weight in what is expected of a new one is this power of its ratings. A
# typical id is a rare one, but a typical rating is of a common one.
WEIGHT_POWER = 0.5
# Of many attributes few will matter, so beyond this many fields each effect gets a
# narrower prior, by this power of their number. Its long tail still lets one stand out.
FEW_FIELDS, CROWDING_POWER = 10, 0.75
FIRST_PASSES = 10  # each later ridge regression starts from the last, and takes one
NEWTON_STEPS, NUDGE, LONGEST_STEP = 3, 0.1, 1.0


class Plan(NamedTuple):
    """Which parts to sample. Only if `is_full` are there history and steadiness."""

    rank: int
    is_ordered: bool
    is_full: bool


@dataclass(frozen=True)
class Ratings:
    """Rating `r[n]` is by `user[n]` of `sides[0]`, for `item[n]` of `sides[1]`."""

    sides: tuple[SideInfo, SideInfo]
    user: Positions
    item: Positions
    r: Floats
    seconds: Floats | None

    def only(self, some: Positions | slice) -> Self:
        seconds = None if self.seconds is None else self.seconds[some]
        user, item, r = self.user[some], self.item[some], self.r[some]
        return replace(self, user=user, item=item, r=r, seconds=seconds)

    def design(self, y: np.ndarray) -> Design:
        n, (users, items) = len(y), self.sides
        columns = np.empty((n, 2), np.int32)
        columns[:, 0], columns[:, 1] = self.user, users.n_rated + self.item
        starts = np.arange(0, 2 * n + 1, 2, dtype=sparse.get_index_dtype(maxval=2 * n))
        entries = np.ones(2 * n, np.float32), columns.ravel(), starts
        return Design(sparse.csr_array(entries, (n, users.n_rated + items.n_rated)), y)


def sample(
    rows: Ratings, plan: Plan, kept: range, seed: int, n_threads: int
) -> HierarchicalPosterior:
    """Run a chain up to the last sweep to be `kept`."""
    points, mean, sd = np.sort(np.unique_values(rows.r)), 0.0, 1.0
    rng, sweeps = np.random.default_rng(seed), range(1, kept[-1] + 1)
    if plan.is_ordered:
        classes = np.searchsorted(points, rows.r).astype(np.uint8)
        design, thresholds = rows.design(classes), first_thresholds(classes)
        hyper = ordered_hyperparameters(len(sweeps), classes)
    else:
        mean, sd = float(rows.r.mean()), float(rows.r.std()) if len(points) > 1 else 1
        design, thresholds = rows.design((rows.r - mean) / sd), np.empty(0)
        hyper = Hyperparameters()
    found = {} if rows.seconds is None else buckets_in(rows.user, rows.seconds)
    times = {kind: TimeBiases.blank(keys) for kind, (keys, _) in found.items()}
    buckets = [design.arrange(found.pop(kind)[1]) for kind in times]
    users, items = (_Side(rows, role, plan) for role in ROLES)

    def to_keep(draw: Draw) -> list[ArrayLike]:
        for total, biases in zip(times.values(), draw.times, strict=True):
            total.add(biases, 1 / len(kept))
        by_side = *users.keep(draw), *items.keep(draw)
        return [draw.w0, draw.tau, draw.thresholds, *by_side]

    with Sweeper(design, plan.rank, n_threads) as sweeper:
        regressors = users.regressors, items.regressors
        sampler = Sampler(sweeper, regressors, buckets, hyper, *plan[1:])
        first = sampler.first_draw(plan.rank, thresholds, rng)
        chain = run_chain(sampler, first, sweeps, rng)
        w0, tau, cuts, *by_side = stack_draws(chain, kept, to_keep)[0]
    of_users, of_items = batched(by_side, len(by_side) // 2)
    sides = users.draws(*of_users), items.draws(*of_items)
    points = points if len(points) <= MOST_POINTS else np.empty(0)
    return HierarchicalPosterior(w0, tau, cuts, sides, times, mean, sd, points, seed)


class _Side:
    """One side's regressors, and the draws that are kept of it."""

    def __init__(self, rows: Ratings, role: str, plan: Plan) -> None:
        self.number, self.has_steadiness = ROLES.index(role), plan.is_full
        both = list(zip(rows.sides, (rows.user, rows.item), strict=True))
        (ids, own), (others, other) = both if role == "user" else both[::-1]
        sizes, scale = ids.field_sizes(), None
        # Dividing a column by c divides the spread of its effect's prior by c.
        shrink = min(FEW_FIELDS / len(sizes), 1) ** CROWDING_POWER
        self.shrink = np.full((sum(sizes), 1), shrink, np.float32)
        self.shrink[0] = 1
        x = sparse.csr_array(ids.Z[: ids.n_rated].multiply(self.shrink.T))
        weights = np.bincount(own, minlength=ids.n_rated) ** WEIGHT_POWER
        self.root_weights = np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
        weighted = sparse.csc_array(x.multiply(self.root_weights))
        self.attributes = Regressors(weighted, np.repeat(range(len(sizes)), sizes))
        if plan.is_full:
            partners = rated_pairs(own, other, (ids.n_rated, others.n_rated))
            scale = HistoryScale.of(np.diff(partners.indptr), role)
            x = sparse.hstack([x, scale.encode(partners)], "csr")
            sizes += [1, others.n_rated]
        self.regressors = Regressors(x.tocsc(), np.repeat(range(len(sizes)), sizes))
        # Only a user is folded in, so only the users' coefficients of history are kept.
        self.n_coefficients = x.shape[1] if role == "user" else 0
        self.ids = slice(ids.n_rated) if role == "user" else slice(others.n_rated, None)
        self.draws, self.n_kept = partial(SideDraws, ids, scale), 0
        self.through_history = np.zeros((ids.Z.shape[1], plan.rank + 1), np.float32)

    def keep(self, draw: Draw) -> list[ArrayLike]:
        """Return one draw of each of the arrays of `SideDraws`."""
        B, (lam, *_), means = draw.priors[self.number]
        nu, unknown = np.inf, 1.0
        cold_B, variance = self._cold_prior(B, means)
        B = B[: self.n_coefficients].copy()
        B[: len(self.shrink)] *= self.shrink[: len(B)]
        if self.has_steadiness:
            # Over the draws, an unknown id's s takes evenly spread quantiles.
            nu = draw.nu[self.number]
            share = 0.5 + self.n_kept * (2 + self.number) ** 0.5
            unknown = max(gammaincinv(nu, share % 1) / nu, 1e-4)
        s = np.append(draw.steadiness[self.ids], unknown).astype(np.float32)
        self.n_kept += 1
        cold = cold_B * self.shrink, 1 / lam + variance
        return [draw.theta[self.ids], s, nu, lam, B, *cold]

    def _cold_prior(self, B: Floats32, means: Floats32) -> tuple[Floats32, Floats]:
        """Return the attributes' coefficients for an id that has no history, and the
        variance that its history would have explained.

        B gives history much of the credit for what genres share, so the attributes
        must stand in for the history too.
        """
        own, more = B[: len(self.through_history)], self.through_history
        left = self.root_weights * means - self.attributes.x @ (own + more)
        ridge_passes(self.attributes, more, left, 1 if self.n_kept else FIRST_PASSES)
        return own + more, np.einsum("jf,jf->f", left, left) / len(left)


def unrated_offsets(
    posterior: HierarchicalPosterior, rows: Ratings, n_threads: int
) -> Floats:
    """Return what each user must add to z, for their rating to be `Baseline`'s."""
    mu, a = baseline_biases(rows.user, rows.item, rows.r)
    wanted, of_time = np.clip(mu + a, rows.r.min(), rows.r.max()), np.zeros(len(a))
    for kind, biases in posterior.times.items():  # these carry some of a user's level
        assert rows.seconds is not None
        place = biases.find(time_bucket(kind, rows.user, rows.seconds))
        of_time += np.bincount(rows.user, biases.means[place]) / np.bincount(rows.user)

    def some(at: slice) -> Floats:
        user = np.arange(len(a))[at]
        none = np.full(len(user), -1)
        z = posterior.normals(pd.DataFrame(index=user), user, none, none * np.nan)
        found = np.zeros(len(user))
        for _ in range(NEWTON_STEPS):
            here, above = (
                posterior.rating(Normals(z.mean + of_time[at] + found + more, z.sd))
                for more in (0, NUDGE)
            )
            step = NUDGE * (wanted[at] - here) / np.maximum(above - here, 1e-12)
            found += step.clip(-LONGEST_STEP, LONGEST_STEP)
        return found

    cost = len(posterior.w0) * len(posterior.units)
    return np.append(in_pieces(some, len(a), cost, n_threads), 0)
