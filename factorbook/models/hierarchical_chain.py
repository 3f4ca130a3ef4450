"""Running chapter 17's sampler on a set of ratings, and keeping what predicts."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaincinv

from factorbook.arrays import Floats, Positions, Singles
from factorbook.features.population import HistoryScale, Population, partners_of
from factorbook.features.stretches import stretches_in
from factorbook.models.fallback import MOST_POINTS
from factorbook.models.hierarchical_posterior import HierarchicalPosterior
from factorbook.models.side_draws import SideDraws, TimeOffsets
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.gibbs import Room
from factorbook.models.solvers.hierarchy import Draw, Sampler
from factorbook.models.solvers.ordered import first_thresholds, room_for
from factorbook.models.solvers.regression_prior import Regressors, ridge_passes
from factorbook.models.solvers.sweeper import Sweeper
from factorbook.progress_bars import progress

ROLES = ("user", "item")
# How much say an id has in what is expected of a new one, as a power of its ratings. A
# typical id is a rare one, but a typical rating is of a common one.
SAY_POWER = 0.5
# Of many attributes few will matter, so beyond this many fields each effect gets a
# narrower prior, by this power of their number. Its long tail still lets one stand out.
FEW_FIELDS, CROWDING_POWER = 10, 0.75
FIRST_PASSES = 10  # each later ridge regression starts from the last, and takes one


class Plan(NamedTuple):
    """Which parts to sample. Only if `is_whole` are there history and steadiness."""

    rank: int
    is_ordered: bool
    is_whole: bool


@dataclass(frozen=True)
class Rows:
    """Rating `r[n]` is by `user[n]` of `sides[0]`, for `item[n]` of `sides[1]`."""

    sides: tuple[Population, Population]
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
    rows: Rows, plan: Plan, kept: range, seed: int, n_threads: int, label: str | None
) -> HierarchicalPosterior:
    """Run a chain up to the last sweep to be `kept`. A `label` shows its progress."""
    points, mean, sd = np.sort(np.unique_values(rows.r)), 0.0, 1.0
    if plan.is_ordered:
        classes = np.searchsorted(points, rows.r).astype(np.uint8)
        design, thresholds = rows.design(classes), first_thresholds(classes)
    else:
        mean, sd = float(rows.r.mean()), float(rows.r.std()) if len(points) > 1 else 1
        design, thresholds = rows.design((rows.r - mean) / sd), np.empty(0)
    stretches = {} if rows.seconds is None else stretches_in(rows.user, rows.seconds)
    keys = {kind: found[0] for kind, found in stretches.items()}
    groups = [design.arrange(stretches.pop(kind)[1]) for kind in keys]
    sides = [_Side(rows, role, plan, len(kept)) for role in ROLES]
    times = [TimeOffsets.blank(one) for one in keys.values()]
    overall: list[list[float]] = []

    rng, sweeps = np.random.default_rng(seed), range(1, kept[-1] + 1)
    room = room_for(len(sweeps), classes) if plan.is_ordered else Room()
    with Sweeper(design, plan.rank, n_threads) as sweeper:
        regressors = tuple(side.regressors for side in sides)
        sampler = Sampler(
            sweeper, regressors, groups, room, plan.is_ordered, plan.is_whole
        )
        draw = sampler.first_draw(plan.rank, thresholds, rng)
        for sweep in progress(sweeps, label) if label else sweeps:
            draw = sampler.next_draw(draw, rng, sweep <= room.n_opening)
            if sweep in kept:
                for side, ids in zip(sides, sampler.sides, strict=True):
                    side.keep(len(overall), draw, ids)
                for total, offsets in zip(times, draw.times, strict=True):
                    total.add(offsets, 1 / len(kept))
                overall.append([draw.w0, draw.tau, *draw.thresholds])

    w0, tau, *cuts = np.transpose(overall).copy()
    return HierarchicalPosterior(
        w0, tau, np.reshape(cuts, (len(cuts), len(w0))).T.copy(),
        (sides[0].draws, sides[1].draws), dict(zip(keys, times, strict=True)),
        mean, sd, points if len(points) <= MOST_POINTS else np.empty(0), seed,
        np.empty(0),
    )  # fmt: skip


class _Side:
    """One side's regressors, and the draws that are kept of it."""

    def __init__(self, rows: Rows, role: str, plan: Plan, n_draws: int) -> None:
        self.number, self.has_steadiness = ROLES.index(role), plan.is_whole
        both = list(zip(rows.sides, (rows.user, rows.item), strict=True))
        (ids, own), (others, other) = both if role == "user" else both[::-1]
        sizes, scale = ids.field_sizes(), None
        # Dividing a column by c divides the spread of its effect's prior by c.
        shrink = min(FEW_FIELDS / len(sizes), 1) ** CROWDING_POWER
        self.shrink = np.full((sum(sizes), 1), shrink, np.float32)
        self.shrink[0] = 1
        x = sparse.csr_array(ids.Z[: ids.n_rated].multiply(self.shrink.T))
        say = np.bincount(own, minlength=ids.n_rated) ** SAY_POWER
        self.root_say = np.sqrt(say / say.mean(), dtype=np.float32)[:, None]
        weighted = sparse.csc_array(x.multiply(self.root_say))
        self.attributes = Regressors(weighted, np.repeat(range(len(sizes)), sizes))
        if plan.is_whole:
            partners = partners_of(own, other, (ids.n_rated, others.n_rated))
            scale = HistoryScale.of(np.diff(partners.indptr), role)
            x = sparse.hstack([x, scale.encode(partners)], "csr")
            sizes += [1, others.n_rated]
        self.regressors = Regressors(x.tocsc(), np.repeat(range(len(sizes)), sizes))
        # Only a user is folded in, so only the users' coefficients of history are kept.
        n_kept = x.shape[1] if role == "user" else 0
        self.draws = SideDraws.blank(ids, scale, n_draws, n_kept, plan.rank + 1)
        self.through_history = np.zeros(self.draws.cold_B.shape[1:], np.float32)

    def keep(self, s: int, draw: Draw, ids: slice) -> None:
        kept, (B, precisions, means) = self.draws, draw.priors[self.number]
        kept.theta[s], kept.steadiness[s, :-1] = draw.theta[ids], draw.steadiness[ids]
        kept.B[s], kept.lam[s] = B[: kept.B.shape[1]], precisions[0]
        kept.cold_B[s], variance = self._cold_prior(
            B, means, FIRST_PASSES if s == 0 else 1
        )
        kept.cold_B[s] *= self.shrink
        if kept.B.size:
            kept.B[s, : len(self.shrink)] *= self.shrink
        kept.cold_variance[s] = 1 / precisions[0] + variance
        if self.has_steadiness:
            # A stranger's s takes evenly spread quantiles of its prior, draw by draw.
            kept.nu[s] = nu = draw.nu[self.number]
            share = (0.5 + s * (2 + self.number) ** 0.5) % 1
            kept.steadiness[s, -1] = max(gammaincinv(nu, share) / nu, 1e-4)

    def _cold_prior(
        self, B: Singles, means: Singles, passes: int
    ) -> tuple[Singles, Floats]:
        """Return the attributes' coefficients for an id that has no history, and the
        variance that its history would have explained.

        B gives history much of the credit for what genres share, so the attributes
        must stand in for the history too.
        """
        own = B[: len(self.through_history)]
        left = self.root_say * means - self.attributes.x @ (own + self.through_history)
        ridge_passes(self.attributes, self.through_history, left, passes)
        return own + self.through_history, np.einsum("jf,jf->f", left, left) / len(left)
