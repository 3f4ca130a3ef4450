"""A Bayesian FM's stacked draws, and everything that is computed from them.

The sampler works on standardised ratings and scaled columns. All that leaves this
class is in the ratings' own units, and no other code converts between the two.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.checks import check_level
from factorbook.common.state import Arrays, State, as_array, named_arrays
from factorbook.models.fm_input import Encoded, Fields, TrainingSet
from factorbook.models.parts import Forecast, Parts, UserPrior
from factorbook.models.predictive import (
    in_pieces,
    mixture_interval,
    noise_of_ids,
    probability_above,
)
from factorbook.models.solvers.chain import draws_that_fit
from factorbook.models.solvers.design import CsrArrays
from factorbook.models.solvers.rows import NO_SUMS, parts_of_rows, predict_rows
from factorbook.models.solvers.sweeper import sweep_bytes
from .chains import Draws

LARGEST = np.finfo(np.float32).max

# Gives the blocks of a field's unknown ids in some rows, by ([row,] draw, entry).
type StandIn = Callable[[int, pd.DataFrame], Floats]
type Summary = Callable[[Floats], Floats]


class Unknown(NamedTuple):
    """An entry with no block, in each of the rows `at`: an id, or an empty column.

    `ids` tells them apart, and `x` is their values, with axes to multiply blocks by.
    """

    field: int
    at: Positions
    ids: pd.DataFrame
    x: Floats | float


@dataclass(frozen=True)
class Posterior:
    """The kept draws of one chain, for ratings standardised by `mean` and `sd`.

    Attributes
    ----------
    scales : what each column of X was multiplied by
    columns : those that have a block in the draws; any other is drawn from its prior
    id_fields : the fields that every training row filled, so that a row which leaves
        one empty has an unknown id
    scale_points : the values that a rating can take, if intervals must reach them
    seed : with an unknown id's spelling, it decides that id's draws
    unknown_offsets : for each field, what an unknown id adds to its prior's weight
    shared_unknowns : blocks by (draw, field, entry), which a model saved in format 1
        holds, and which its intervals use for every unknown id
    """

    draws: Draws
    mean: float
    sd: float
    scales: Floats
    fields: Fields
    columns: Positions
    id_fields: Positions
    scale_points: Floats
    seed: int
    unknown_offsets: Floats
    shared_unknowns: Floats | None = None

    @property
    def noise_sd(self) -> Floats:
        return self.sd / np.sqrt(self.draws.tau)

    @property
    def _units(self) -> Floats:
        """Factors enter in pairs, so each carries the root of the ratings' unit."""
        return np.append(self.sd, np.full(self.draws.rank, self.sd**0.5))

    @classmethod
    def of(cls, draws: Draws, data: TrainingSet, fields: Fields, seed: int) -> Self:
        id_fields = fields.only(data.columns).always_filled(data.X)
        return cls(
            draws, data.mean, data.sd, data.scales, fields, data.columns, id_fields,
            np.empty(0), seed, np.zeros(len(fields.names)),
        )  # fmt: skip

    def predict(self, rows: Encoded, n_threads: int) -> Floats:
        """Return ŷ's mean, for which an unknown block may be replaced by its own."""
        return self._summarise(rows, n_threads, self._prior_mean, lambda y: y.mean(0))

    def predict_draws(self, rows: Encoded, n_threads: int) -> Floats:
        """Return ŷ by (draw, row)."""
        return self._summarise(rows, n_threads, self._own_draws, lambda y: y)

    def predict_interval(self, rows: Encoded, n_threads: int, level: float) -> Floats:
        """Return the two ends of each row's interval for a new rating."""
        shared, interval = self.shared_unknowns, partial(self.interval, level=level)
        stand_in = self._own_draws if shared is None else lambda g, _: shared[:, g]
        return self._summarise(rows, n_threads, stand_in, interval)

    def interval(self, y_hat: Floats, level: float) -> Floats:
        """Add each draw's noise to ŷ, by (draw, row), and return the central range."""
        check_level(level)
        ends, points = mixture_interval(y_hat, self.noise_sd, level), self.scale_points
        if not len(points):
            return ends
        # A rating of 4.7 is given as 5, so an interval that reaches 4.7 must hold 5.
        low, high = points[np.searchsorted((points[1:] + points[:-1]) / 2, ends)]
        return np.array([np.minimum(ends[0], low), np.maximum(ends[1], high)])

    def steadiness(self, rows: pd.DataFrame, fields: Collection[Hashable]) -> Floats:
        return np.ones((len(rows), len(self.draws.w0)))

    def rating_of(self, forecast: Forecast) -> Floats:
        return forecast.mean.mean(axis=0)

    def draws_of(self, forecast: Forecast) -> Floats:
        return forecast.drawn

    def interval_of(self, forecast: Forecast, level: float) -> Floats:
        return self.interval(forecast.drawn, level)

    def probability_above(
        self, scores: Floats, bar: float, steadiness: Floats
    ) -> Floats32:
        return probability_above(scores, bar, self.noise_sd.mean())

    def mean_and_variance(self, rows: Encoded) -> tuple[Floats, Floats]:
        """Return ŷ by (draw, row), and the variance that unknown ids give it."""
        y_hat = self._y_hat(rows, self._prior_mean).astype(float)
        variance = np.zeros_like(y_hat)
        if len(some := self._rows_with_unknowns(rows.X)):
            rows = rows.only(some)
            sums = self._parts(rows, self.id_fields, self._prior_mean).vectors
            of_earlier = np.zeros(sums.shape)
            for g, at, _, x in self._unknowns(rows, self.id_fields):
                own = x**2 / self.draws.lam[:, g]
                others = (sums[at] - x * self.draws.m[:, g, 1:]) ** 2 + of_earlier[at]
                of_pairs = np.sum(own[..., 1:] * others, axis=-1)
                variance[:, some[at]] += (own[..., 0] + of_pairs).T
                of_earlier[at] += own[..., 1:]
        return self.mean + self.sd * y_hat, self.sd**2 * variance

    def parts(self, rows: Encoded, fields: Collection[Hashable], drawn: bool) -> Parts:
        """Return the parts of rows in which only the named fields are encoded."""
        wanted = [g for g in self.id_fields if self.fields.names[g] in fields]
        stand_in = self._own_draws if drawn else self._prior_mean
        offsets, vectors = self._parts(rows, np.array(wanted, np.intp), stand_in)
        vectors *= np.float32(self.sd**0.5)
        return Parts(self.mean + self.sd * offsets, vectors)

    def prior(self, field: Hashable) -> UserPrior:
        """Return each draw's prior on a new id. Chapter 5's penalty is λ / τ."""
        g, draws = self.fields.names.index(field), self.draws
        penalties = draws.lam[:, g] / draws.tau[:, None] * (self.sd / self._units) ** 2
        return UserPrior(draws.m[:, g] * self._units, penalties)

    def factors(self) -> Floats:
        """Average the draws' V, after turning each to face the last (chapter 10)."""
        each = self.draws.theta[:, :, 1:]
        total = np.zeros(each.shape[1:])
        for V in each if self.draws.rank else []:
            total += V @ linalg.orthogonal_procrustes(V, each[-1])[0]
        V = np.zeros((len(self.scales), self.draws.rank))
        V[self.columns] = total / len(each)
        return self.sd**0.5 * self.scales[:, None] * V

    def traces(self) -> dict[str, Floats]:
        """Return the spreads of the noise and of each field, by draw."""
        variances = self._units**2 / self.draws.lam
        traces = {"noise_sd": self.noise_sd, "weight_sd": np.sqrt(variances[..., 0])}
        if variances[..., 1:].any():
            traces["factor_sd"] = np.sqrt(variances[..., 1:].mean(axis=-1))
        return traces

    def _summarise(
        self, rows: Encoded, n_threads: int, stand_in: StandIn, summary: Summary
    ) -> Floats:
        """Apply `summary` to the draws of ŷ, for a few rows at a time."""

        def some(at: slice) -> Floats:
            y_hat = self._y_hat(rows.only(at), stand_in)
            return summary(self.mean + self.sd * y_hat.astype(float))

        return in_pieces(some, len(rows.table), len(self.draws.w0), n_threads)

    def _y_hat(self, rows: Encoded, stand_in: StandIn) -> Floats32:
        """In standardised units. Only a row with an unknown id needs its vectors."""
        draws, X, n = self.draws, self._scaled(rows.X), len(rows.table)
        y_hat = np.empty((len(draws.w0), n), np.float32)
        for w0, theta, out in zip(draws.w0, draws.theta, y_hat, strict=True):
            predict_rows(0, n, X, w0, theta, out, NO_SUMS)
        if not (is_finite := np.isfinite(y_hat).all(axis=0)).all():
            raise ValueError(
                f"Row {rows.table.index[is_finite.argmin()]} of X holds a number so "
                "much larger than the fit's that its prediction overflows."
            )
        if len(at := self._rows_with_unknowns(rows.X)):
            parts = self._parts(rows.only(at), self.id_fields, stand_in)
            y_hat[:, at] = parts.offsets.T
        return y_hat

    @cached_property
    def _block_of_column(self) -> Positions:
        place = np.full(len(self.scales), -1)
        place[self.columns] = np.arange(len(self.columns))
        return place

    def _scaled(self, X: sparse.csr_array) -> CsrArrays:
        """Return the entries that have blocks, with those blocks' numbers."""
        values = (X.data * self.scales[X.indices]).clip(-LARGEST, LARGEST)
        blocks = self._block_of_column[X.indices]
        starts = np.append(0, np.cumsum(blocks >= 0))[X.indptr]
        entries = values[blocks >= 0], blocks[blocks >= 0], starts
        return CsrArrays.of(sparse.csr_array(entries, (X.shape[0], len(self.columns))))

    def _rows_with_unknowns(self, X: sparse.csr_array) -> Positions:
        has_one = self.fields.left_empty(X, self.id_fields).any(axis=0)
        has_one[self._without_blocks(X)[0]] = True
        return np.flatnonzero(has_one)

    def _without_blocks(self, X: sparse.csr_array) -> tuple[Positions, Positions]:
        """Return the row and the place in X of each entry whose column has no block."""
        (entries,) = np.nonzero(self._block_of_column[X.indices] < 0)
        return X.indptr.searchsorted(entries, "right") - 1, entries

    def _unknowns(self, encoded: Encoded, id_fields: Positions) -> Iterator[Unknown]:
        X, table = encoded
        for g, at in zip(id_fields, self.fields.left_empty(X, id_fields), strict=True):
            if at.any():
                yield Unknown(g, np.flatnonzero(at), table[at], 1.0)
        rows, entries = self._without_blocks(X)
        place_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
        fields = self.fields.of_column[X.indices[entries]]
        for g, place in sorted({*zip(fields, place_in_row, strict=True)}):
            at = (fields == g) & (place_in_row == place)
            ids = pd.DataFrame({self.fields.names[g]: X.indices[entries[at]]})
            yield Unknown(g, rows[at], ids, X.data[entries[at], None, None])

    def _parts(self, rows: Encoded, id_fields: Positions, stand_in: StandIn) -> Parts:
        """In standardised units."""
        draws, offsets = self.draws, np.empty((len(rows.table), len(self.draws.w0)))
        vectors = np.zeros((*offsets.shape, draws.rank), np.float32)
        parts_of_rows(self._scaled(rows.X), draws.w0, draws.theta, offsets, vectors)
        for g, at, ids, x in self._unknowns(rows, id_fields):
            known = Parts(offsets[at], vectors[at])
            offsets[at], vectors[at] = known.plus(x * stand_in(g, ids))
        return Parts(offsets, vectors)

    @cached_property
    def _unknown_means(self) -> Floats:
        means = self.draws.m.copy()
        means[..., 0] += self.unknown_offsets
        return means

    def _prior_mean(self, g: int, rows: pd.DataFrame) -> Floats:
        return self._unknown_means[:, g]

    def _own_draws(self, g: int, rows: pd.DataFrame) -> Floats:
        name, lam = self.fields.names[g], self.draws.lam[:, g]
        m = self._unknown_means[:, g]
        return m + noise_of_ids(self.seed, g, rows, name, m.shape) / np.sqrt(lam)

    def get_state(self) -> Arrays:
        arrays = named_arrays(self, "mean sd scales id_fields scale_points seed")
        arrays |= named_arrays(self, "columns unknown_offsets")
        arrays |= {f"draws.{name}": part for name, part in self.draws._asdict().items()}
        arrays["fields.names"] = as_array(self.fields.names)
        arrays["fields.of_column"] = self.fields.of_column
        if self.shared_unknowns is not None:
            arrays["shared_unknowns"] = self.shared_unknowns
        return arrays

    @classmethod
    def from_state(cls, state: State, p: int) -> Self:
        names = state.value("fields.names")
        by_field = ("draws", len(names), "entries")
        draws = Draws(
            state.array("draws.sweeps", "iu", "draws"),
            state.floats("draws.w0", "draws"),
            state.amounts("draws.tau", "draws"),
            state.floats("draws.m", *by_field),
            state.amounts("draws.lam", *by_field),
            state.floats("draws.theta", "draws", "blocks", "entries"),
        )
        if not draws.theta.size:
            raise ValueError("it has no draws")
        has_shared = "shared_unknowns" in state
        return cls(
            draws,
            float(state.floats("mean")),
            float(state.floats("sd")),
            state.floats("scales", p),
            Fields(names, state.positions("fields.of_column", len(names), p)),
            state.positions("columns", p, "blocks"),
            state.positions("id_fields", len(names), "id fields"),
            state.floats("scale_points", "points"),
            int(state.array("seed", "iu")),
            state.floats("unknown_offsets", len(names)),
            state.floats("shared_unknowns", *by_field) if has_shared else None,
        )


def most_draws(
    data: TrainingSet, fields: Fields, rank: int, n_sweeps: int, mb: float, threads: int
) -> int:
    """Return how many draws fit in `mb` megabytes, or refuse the fit."""
    size = (4 * data.X.shape[1] + 16 * len(fields.names)) * (int(rank) + 1) + 24
    return draws_that_fit(mb, size, sweep_bytes(data.X, rank, threads), n_sweeps)
