"""The hierarchical FM's kept draws, and the predictions made from them (chapter 17).

All that leaves this class is in the ratings' units, but for the parts of an ordered
model, which add up to its hidden score.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.checks import check_level
from factorbook.common.state import Arrays, State, named_arrays, under
from factorbook.features.roles import Roles
from factorbook.models.parts import Forecast, Parts, UserPrior
from factorbook.models.predictive import (
    mixture_interval,
    noise_of_ids,
    probability_above,
)
from factorbook.models.solvers.kernel import compiled, kernel
from factorbook.models.solvers.ordered import class_probabilities
from .sides import SideDraws, SideInfo
from .time_biases import LENGTHS, TimeBiases, time_bucket


class Normals(NamedTuple):
    """Each draw's distribution of each row's z, by (draw, row)."""

    mean: Floats
    sd: Floats


@dataclass(frozen=True)
class HierarchicalPosterior:
    """The kept draws of one chain. A rating is `mean` + `sd` · z, unless it is ordered.

    Attributes
    ----------
    thresholds : by (draw, threshold); there are none if the noise is Normal
    sides : the users' draws and the items'
    times : the biases of each kind of time bucket
    points : the values that a rating can take, or none if there are many
    seed : with an unknown id's spelling, it decides that id's draws
    unrated_offsets : what each user adds to z for an item with no ratings, and last an
        unknown user's 0; there are none if attributes describe the items
    """

    w0: Floats
    tau: Floats
    thresholds: Floats
    sides: tuple[SideDraws, SideDraws]
    times: dict[str, TimeBiases]
    mean: float
    sd: float
    points: Floats
    seed: int
    unrated_offsets: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def is_ordered(self) -> bool:
        return bool(self.thresholds.size)

    @property
    def noise_sd(self) -> Floats:
        return self.sd / np.sqrt(self.tau)

    @property
    def units(self) -> Floats:
        """Factors enter in pairs, so each carries the root of the ratings' unit."""
        return np.append(self.sd, np.full(self.sides[0].lam.shape[1] - 1, self.sd**0.5))

    @property
    def variance_of_time(self) -> float:
        """What the time biases add to the variance of z, at a time not yet seen."""
        return sum(float(one.variances[-1]) for one in self.times.values())

    def normals(
        self, rows: pd.DataFrame, user: Positions, item: Positions, seconds: Floats
    ) -> Normals:
        """Return z's distribution. Any id with no ratings is integrated out."""
        users, items = self.sides
        u, i = users.rated(user), items.rated(item)
        mean = pairs_by_draw(self.w0, users.theta, items.theta, u, i)
        steadiness = users.steadiness.take(u, 1) * items.steadiness.take(i, 1)
        variance = 1 / (self.tau[:, None] * steadiness)
        if (at := (u < 0) | (i < 0)).any():
            a, b = users.blocks(rows[at], user[at]), items.blocks(rows[at], item[at])
            var_a = users.cold_variance[:, None] * (u[at, None] < 0)
            var_b = items.cold_variance[:, None] * (i[at, None] < 0)
            pairs = np.sum(a[..., 1:] * b[..., 1:], axis=-1)
            mean[:, at] = self.w0[:, None] + a[..., 0] + b[..., 0] + pairs
            of_pairs = (var_a * (b**2 + var_b) + var_b * a**2)[..., 1:].sum(axis=-1)
            variance[:, at] += var_a[..., 0] + var_b[..., 0] + of_pairs
        if len(self.unrated_offsets):
            mean += self.unrated_offsets[u] * (i < 0)
        for kind, biases in self.times.items():
            place = biases.find(time_bucket(kind, user, seconds))
            mean += biases.means[place]
            variance += biases.variances[place]
        return Normals(mean, np.sqrt(variance))

    def rating(self, z: Normals) -> Floats:
        """Return each row's expected rating."""
        if self.is_ordered:
            return self.pmf(z) @ self.points
        return self.mean + self.sd * z.mean.mean(axis=0)

    def pmf(self, z: Normals) -> Floats:
        """Return each point's probability. Normal noise is rounded to the nearest."""
        thresholds = self.thresholds
        if len(self.points) == 1:
            return np.ones((z.mean.shape[1], 1))
        if not self.is_ordered:
            halfway = ((self.points[1:] + self.points[:-1]) / 2 - self.mean) / self.sd
            thresholds = np.tile(halfway, (len(self.w0), 1))
        return class_probabilities(*map(np.ascontiguousarray, (*z, thresholds)))

    def interval(self, z: Normals, level: float) -> Floats:
        """Return the two ends of each row's interval for a new rating."""
        check_level(level)
        if not len(self.points):
            return self.mean + self.sd * mixture_interval(*z, level)
        pmf = self.pmf(z)
        low, high = self.points[shortest_run(pmf, float(level))]
        rating = pmf @ self.points if self.is_ordered else self.rating(z)
        return np.array([np.minimum(low, rating), np.maximum(high, rating)])

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool
    ) -> Parts:
        """Return what the named ids add. An id's attributes come with it."""
        rank = len(self.units) - 1
        offsets = np.tile(self.w0, (len(rows), 1))
        parts = Parts(offsets, np.zeros((*offsets.shape, rank), np.float32))
        for g, side in enumerate(self.sides):
            if (name := side.info.name) in fields:
                positions = side.info.positions(rows)
                blocks = side.blocks(rows, positions).swapaxes(0, 1)
                if drawn and (is_cold := side.rated(positions) < 0).any():
                    cold, shape = rows[is_cold], side.lam.shape
                    noise = noise_of_ids(self.seed, g, cold, name, shape)
                    blocks[is_cold] += noise * np.sqrt(side.cold_variance)
                parts = parts.plus(blocks)
        vectors = np.ascontiguousarray(parts.vectors) * np.float32(self.sd**0.5)
        return Parts(self.mean + self.sd * parts.offsets, vectors)

    def unknown_user(self) -> UserPrior:
        """Return each draw's prior on a user of whom nothing is known."""
        users = self.sides[0]
        penalty = (self.noise_sd[:, None] / self.units) ** 2 / users.cold_variance
        return UserPrior(users.cold_B[:, 0] * self.units, penalty)

    def steadiness(self, rows: pd.DataFrame, fields: Collection[Hashable]) -> Floats:
        found = np.ones((len(rows), len(self.w0)))
        for side in self.sides:
            if side.info.name in fields:
                found *= side.steadiness.T[side.rated(side.info.positions(rows))]
        return found

    def rating_of(self, forecast: Forecast) -> Floats:
        return self.rating(self._normals_of(forecast))

    def interval_of(self, forecast: Forecast, level: float) -> Floats:
        return self.interval(self._normals_of(forecast), level)

    def draws_of(self, forecast: Forecast) -> Floats:
        if not self.is_ordered:
            return forecast.drawn
        sd = np.sqrt(self._noise_variance(forecast.steadiness))
        ratings = np.full(sd.shape, self.points[0])
        for step, cut in zip(np.diff(self.points), self.thresholds.T, strict=True):
            ratings += step * ndtr((forecast.drawn - cut[:, None]) / sd)
        return ratings

    def probability_above(
        self, scores: Floats, bar: float, steadiness: Floats
    ) -> Floats32:
        if self.is_ordered:
            n_below = np.searchsorted(self.points, bar).clip(1, len(self.points) - 1)
            bar = float(self.thresholds[:, n_below - 1].mean())
        sd = self.sd * np.sqrt(self._noise_variance(steadiness.T)).mean(axis=0)
        return probability_above(scores, bar, sd[:, None])

    def _noise_variance(self, steadiness: Floats) -> Floats:
        return 1 / (self.tau[:, None] * steadiness) + self.variance_of_time

    def _normals_of(self, forecast: Forecast) -> Normals:
        spread = np.mean((forecast.drawn - forecast.mean) ** 2, axis=0) / self.sd**2
        sd = np.sqrt(self._noise_variance(forecast.steadiness) + spread)
        return Normals((forecast.mean - self.mean) / self.sd, sd)

    def get_state(self) -> Arrays:
        names = "w0 tau thresholds mean sd points seed unrated_offsets"
        arrays = named_arrays(self, names)
        arrays |= under("users", self.sides[0].get_state())
        arrays |= under("items", self.sides[1].get_state())
        for n, kind in enumerate(LENGTHS):
            if kind in self.times:
                arrays |= under(f"times.{n}", vars(self.times[kind]))
        return arrays | {"entries": np.array(len(self.units))}

    @classmethod
    def from_state(cls, state: State, roles: Roles) -> Self:
        w0, d = state.floats("w0", "draws"), int(state.array("entries", "iu"))
        points = state.floats("points", "points")
        thresholds = state.floats("thresholds", "draws", "thresholds")
        if not len(w0) or thresholds.shape[1] not in (0, len(points) - 1):
            raise ValueError("it has no draws, or its thresholds do not fit its scale")
        of_users, of_items = state.part("users"), state.part("items")
        users = SideInfo.from_state(of_users.part("ids"), roles.user)
        items = SideInfo.from_state(of_items.part("ids"), roles.item)
        sides = (
            SideDraws.from_state(of_users, users, len(w0), d, items.n_rated),
            SideDraws.from_state(of_items, items, len(w0), d, None),
        )
        times = {
            kind: TimeBiases.from_state(state.part(f"times.{n}"))
            for n, kind in enumerate(LENGTHS)
            if f"times.{n}/keys" in state
        }
        unrated = state.floats("unrated_offsets", "unrated")
        if len(unrated) not in (0, users.n_rated + 1):
            raise ValueError("its biases for unrated items do not fit its users")
        return cls(
            w0, state.amounts("tau", "draws"), thresholds, sides, times,
            float(state.floats("mean")), float(state.floats("sd")), points,
            int(state.array("seed", "iu")), unrated,
        )  # fmt: skip


@compiled
def shortest_run(pmf: Floats, level: float) -> Positions:
    """Return the first and last point of each row's shortest run that holds `level`.

    Of runs as short, it is the likeliest.
    """
    n_rows, n_points = pmf.shape
    ends, below = np.zeros((2, n_rows), np.intp), np.zeros(n_points + 1)
    for n in range(n_rows):
        for k in range(n_points):
            below[k + 1] = below[k] + pmf[n, k]
        for length in range(1, n_points + 1):
            held = below[length:] - below[:-length]
            ends[0, n], ends[1, n] = held.argmax(), held.argmax() + length - 1
            if held.max() >= level:
                break
    return ends


@kernel
def pairs_by_draw(
    w0: Floats, users: Floats32, items: Floats32, user: Positions, item: Positions
) -> Floats:
    """The same for stacked draws of two tables of blocks, by (draw, row)."""
    y_hat = np.empty((len(w0), len(user)))
    for s in range(len(w0)):
        for row in range(len(user)):
            i, j = user[row], item[row]
            total = users[s, i, 0] + items[s, j, 0]
            for f in range(1, users.shape[2]):
                total += users[s, i, f] * items[s, j, f]
            y_hat[s, row] = w0[s] + total
    return y_hat
