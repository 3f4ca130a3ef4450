"""Running the Gibbs sampler, and choosing which draws to keep (chapter 12)."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from factorbook.arrays import Floats, Positions, Singles
from factorbook.models.solvers.gibbs import N_OPENING_SWEEPS, Draw, Room, Sampler
from factorbook.progress_bars import progress
from factorbook.state import Arrays, State, as_array

WARM_UP_SHARE = 1 / 8


class Draws(NamedTuple):
    """Many draws, stacked: each part of a `Draw` with one more axis in front."""

    sweeps: Positions
    w0: Floats
    tau: Floats
    m: Floats
    lam: Floats
    theta: Singles

    @classmethod
    def blank(cls, sweeps: list[int], n_fields: int, p: int, rank: int) -> "Draws":
        """Make room for draws. Until it is written, an entry is switched off."""
        n, d = len(sweeps), rank + 1
        return cls(
            np.array(sweeps, np.intp), np.zeros(n), np.ones(n),
            np.zeros((n, n_fields, d)), np.full((n, n_fields, d), np.inf),
            np.zeros((n, p, d), np.float32),
        )  # fmt: skip

    @property
    def rank(self) -> int:
        return self.theta.shape[2] - 1

    def read(self, s: int) -> Draw:
        """Return draw number s, which shares the stacked arrays' memory."""
        w0, tau = float(self.w0[s]), float(self.tau[s])
        return Draw(w0, tau, self.m[s], self.lam[s], self.theta[s])

    def write(self, s: int, draw: Draw) -> None:
        """Store draw number s, which may have fewer factors than there is room for."""
        self.w0[s], self.tau[s], d = draw.w0, draw.tau, draw.theta.shape[1]
        self.m[s, :, :d], self.lam[s, :, :d] = draw.m, draw.lam
        self.theta[s, :, :d] = draw.theta


@dataclass(frozen=True)
class Chain:
    """Where a chain has got to, which is all that resuming needs."""

    n_sweeps: int
    last: Draw
    rng: np.random.Generator
    max_draws: int
    fixed_precision: float | None
    room: Room

    @property
    def rank(self) -> int:
        return self.last.theta.shape[1] - 1

    def get_state(self) -> Arrays:
        arrays = {f"chain.{k}": np.asarray(part) for k, part in vars(self.last).items()}
        return arrays | {
            "chain.counts": np.array([self.n_sweeps, self.max_draws]),
            "chain.rng": as_array(self.rng),
            "chain.fixed_precision": np.array(self.fixed_precision or 0.0),
            "chain.room": np.array(self.room, float),
        }

    @classmethod
    def from_state(cls, state: State, kept: Draws) -> Self:
        by_field = (kept.m.shape[1], "entries in use")
        last = Draw(
            float(state.floats("chain.w0")),
            float(state.amounts("chain.tau")),
            state.floats("chain.m", *by_field),
            state.amounts("chain.lam", *by_field),
            state.floats("chain.theta", kept.theta.shape[1], "entries in use"),
        )
        n_sweeps, max_draws = state.array("chain.counts", "iu", 2).tolist()
        rng = state.value("chain.rng")
        fixed_precision = float(state.amounts("chain.fixed_precision")) or None
        n_opening, *amounts = state.floats("chain.room", 3).tolist()
        room = Room(int(n_opening), *amounts)
        chain = cls(n_sweeps, last, rng, max_draws, fixed_precision, room)
        is_whole = isinstance(rng, np.random.Generator) and max_draws > 0
        if not is_whole or chain.rank not in (0, kept.rank):
            raise ValueError("its chain does not fit its draws")
        return chain


def sweeps_to_keep(n_sweeps: int, max_draws: int) -> range:
    """Drop the warm-up, then thin by a power of three until few enough are left.

    At an even step, over-relaxed draws would err together instead of cancelling.
    A longer chain never wants an early draw that a shorter one dropped. That is
    why a resumed chain can equal one long run.
    """
    opening = min(N_OPENING_SWEEPS, n_sweeps - 1)
    warm_up, step = max(int(WARM_UP_SHARE * n_sweeps), opening), 1
    while step * max_draws < n_sweeps - warm_up:
        step *= 3
    return range((warm_up // step + 1) * step, n_sweeps + 1, step)


def run(
    chain: Chain, n_sweeps: int, sampler: Sampler, rng: np.random.Generator
) -> Iterator[tuple[int, Draw]]:
    """Yield the number and the draw of each of the chain's next sweeps."""
    draw, first = chain.last, chain.n_sweeps + 1
    for sweep in progress(range(first, first + n_sweeps), "sweeps"):
        is_opening = sweep <= sampler.room.n_opening
        draw = sampler.next_draw(draw, rng, is_opening, chain.fixed_precision)
        yield sweep, draw


def extend(
    chain: Chain, kept: Draws, n_sweeps: int, sampler: Sampler
) -> tuple[Chain, Draws]:
    """Return a chain that is `n_sweeps` longer, and its draws. No input is changed."""
    total, rng = chain.n_sweeps + n_sweeps, deepcopy(chain.rng)
    old = {sweep: s for s, sweep in enumerate(kept.sweeps.tolist())}
    wanted = [
        sweep
        for sweep in sweeps_to_keep(total, chain.max_draws)
        if sweep in old or sweep > chain.n_sweeps
    ]
    draws = Draws.blank(wanted, kept.m.shape[1], kept.theta.shape[1], kept.rank)
    place = {sweep: s for s, sweep in enumerate(wanted)}
    for sweep in old.keys() & place.keys():
        draws.write(place[sweep], kept.read(old[sweep]))
    for sweep, draw in run(chain, n_sweeps, sampler, rng):
        if sweep in place:
            draws.write(place[sweep], draw)
    return replace(chain, n_sweeps=total, last=draw, rng=rng), draws
