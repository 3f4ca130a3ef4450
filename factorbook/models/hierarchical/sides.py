"""The users, or the items: what their priors read, and their draws (chapter 17)."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.state import Arrays, State, named_arrays, under
from factorbook.features.attributes import id_table
from factorbook.features.encoders import NumberField
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary

# A history is divided by its length to this power. The root is SVD++'s choice. Items
# did better on validation rows with less, since most have only a rating or two.
POWERS = {"user": 0.5, "item": 0.25}
# A number also enters as one of this many equal bands, so that its effect may bend.
N_BANDS = 12


class HistoryScale(NamedTuple):
    """How a set of partners becomes columns: their number, and then one for each."""

    power: float
    typical: float
    shortest: float
    mean_log: float
    sd_log: float

    @classmethod
    def of(cls, lengths: Positions, role: str) -> Self:
        logs = np.log(lengths[lengths > 0])
        typical = np.exp(np.average(logs, weights=np.exp(logs)))
        sd = logs.std() if np.ptp(logs) else 1.0
        numbers = POWERS[role], typical, lengths[lengths > 0].min(), logs.mean(), sd
        return cls(*map(float, numbers))

    def encode(self, partners: sparse.csr_array) -> sparse.csr_array:
        """A typical history gets a row of norm 1. None counts as shorter than the fit's
        shortest, since the prior knows nothing of those."""
        lengths = np.maximum(np.diff(partners.indptr), self.shortest)
        shares = (self.typical / lengths) ** self.power / self.typical**0.5
        size = (np.log(lengths)[:, None] - self.mean_log) / self.sd_log
        each = partners.astype(np.float32)
        each.data = np.repeat(shares.astype(np.float32), np.diff(partners.indptr))
        return sparse.hstack([sparse.csr_array(size), each], "csr", np.float32)


@dataclass(frozen=True)
class SideInfo:
    """Every id of one side. The first `n_rated` have ratings.

    Attributes
    ----------
    Z : a row of attributes for each id, led by a constant
    features : what encodes attributes, or None
    cuts : for each attribute that is a number, the rated ids' least value, where its
        bands meet, and their greatest value
    """

    ids: Vocabulary
    n_rated: int
    Z: sparse.csr_array
    features: Vectorizer | None
    cuts: dict[Hashable, Floats]

    @classmethod
    def of(
        cls, column: pd.Series, table: pd.DataFrame | None, role: str
    ) -> tuple[Self, Positions]:
        """Join the ids of `column` with their table, and return each row's position."""
        found, positions = id_table(column, table, role)
        n_rated, cuts = int(positions.max()) + 1, {}
        if found.features is None or found.table is None:
            constant = sparse.csr_array(np.ones((len(found.ids), 1), np.float32))
            return cls(found.ids, n_rated, constant, None, {}), positions
        for name, field in found.features.fields_.items():
            if isinstance(field, NumberField):
                rated = found.table[name][:n_rated]
                found.features.fields_[name] = field = NumberField(rated)
                values = field.standardised(rated)
                cuts[name] = _cuts(values[~np.isnan(values)])
        Z = _encoded(found.table, found.features, cuts)
        return cls(found.ids, n_rated, Z, found.features, cuts), positions

    @property
    def name(self) -> Hashable:
        return self.ids.ids.name

    @property
    def attributes(self) -> list[Hashable]:
        return list(self.features.fields_) if self.features else []

    def field_sizes(self) -> list[int]:
        """Return the number of Z's columns in each field, the constant's first."""
        own = [len(f) for f in self.features.fields_.values()] if self.features else []
        sizes = [1, *own, *(_n_bands(cuts) for cuts in self.cuts.values())]
        return [size for size in sizes if size]

    def positions(self, rows: pd.DataFrame) -> Positions:
        """Return each row's position, or -1 if its id is unknown or not given."""
        if self.name not in rows:
            return np.full(len(rows), -1)
        return self.ids.positions(rows[self.name])

    def describe(self, rows: pd.DataFrame, positions: Positions) -> sparse.csr_array:
        """Return the rows' Z. An id that the fit never met is read from its row."""
        is_new = positions < 0
        if not is_new.any():
            return self.Z[positions]
        new = sparse.csr_array(np.ones((is_new.sum(), 1), np.float32))
        if self.features and rows.columns.isin(self.attributes).any():
            table = rows[is_new].reindex(columns=self.attributes).infer_objects()
            new = _encoded(table, self.features, self.cuts)
        new.resize(new.shape[0], self.Z.shape[1])
        stacked = sparse.vstack([self.Z[positions[~is_new]], new], "csr")
        return stacked[np.argsort(np.argsort(is_new, stable=True))]

    def get_state(self) -> Arrays:
        Z = self.Z.tocoo()
        arrays = self.ids.get_state("all") | {"n_rated": np.array(self.n_rated)}
        arrays |= {"Z.row": Z.row, "Z.column": Z.col, "Z.value": Z.data}
        arrays |= {f"cuts.{n}": cuts for n, cuts in enumerate(self.cuts.values())}
        return arrays | (self.features.get_state() if self.features else {})

    @classmethod
    def from_state(cls, state: State, name: Hashable) -> Self:
        ids, features, cuts = Vocabulary.from_state(state, "all", name), None, {}
        if "features.kinds" in state:
            features = Vectorizer.from_state(state)
            numbers = [k for k, f in features.fields_.items() if type(f) is NumberField]
            cuts = {k: state.floats(f"cuts.{n}", f"{n}") for n, k in enumerate(numbers)}
        n_rated = int(state.positions("n_rated", len(ids) + 1))
        bare = cls(ids, n_rated, sparse.csr_array((0, 0)), features, cuts)
        shape = len(ids), sum(bare.field_sizes())
        row, column = (
            state.positions(f"Z.{axis}", n, "entries")
            for axis, n in zip(("row", "column"), shape, strict=True)
        )
        Z = sparse.csr_array((state.floats("Z.value", "entries"), (row, column)), shape)
        return cls(ids, n_rated, Z, features, cuts)


def rated_pairs(
    own: Positions, other: Positions, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return who goes with whom."""
    ends = own.astype(np.int32), other.astype(np.int32)
    return sparse.csr_array((np.ones(len(own), bool), ends), shape)


def _cuts(values: Floats) -> Floats:
    """Cut halfway between values, so that rounding cannot move one to another band."""
    distinct = np.unique(values)
    least, greatest = distinct.min(initial=0), distinct.max(initial=0)
    if len(distinct) < 3:  # a line fits two values already
        return np.array([least, greatest])
    quantiles = np.quantile(values, np.arange(1, N_BANDS) / N_BANDS, method="lower")
    below = np.unique(np.searchsorted(distinct, quantiles).clip(max=len(distinct) - 2))
    return np.array([least, *(distinct[below] + distinct[below + 1]) / 2, greatest])


def _n_bands(cuts: Floats) -> int:
    return len(cuts) - 1 if len(cuts) > 2 else 0


def _encoded(
    table: pd.DataFrame, features: Vectorizer, cuts: dict[Hashable, Floats]
) -> sparse.csr_array:
    """A number is held to the rated ids' range, beyond which nothing was learned."""
    parts, bands = [sparse.csr_array(np.ones((len(table), 1)))], []
    for name, field in features.fields_.items():
        if not isinstance(field, NumberField):
            parts.append(field.encode(table[name]))
            continue
        values = field.standardised(table[name]).clip(*cuts[name][[0, -1]])
        parts.append(sparse.csr_array(np.nan_to_num(values)[:, None]))
        if n_bands := _n_bands(cuts[name]):
            (rows,) = np.nonzero(~np.isnan(values))
            at = rows, np.searchsorted(cuts[name][1:-1], values[rows])
            bands += [sparse.csr_array((np.ones(len(rows)), at), (len(table), n_bands))]
    parts += bands
    return sparse.hstack(parts, "csr", np.float32).sorted_indices()


@dataclass(frozen=True)
class SideDraws:
    """The draws of the users, or of the items. Every array's first axis is the draw.

    Attributes
    ----------
    history : how a history is encoded, or None if the priors read none
    theta : the blocks of the ids that have ratings
    steadiness : their s, and last that of an id with none
    nu : the ν of the prior on s, which is infinite if every s is 1
    lam, B : the prior of a block whose history is known; B is empty for items
    cold_B, cold_variance : the prior of a block from its attributes alone
    """

    info: SideInfo
    history: HistoryScale | None
    theta: Floats32
    steadiness: Floats32
    nu: Floats
    lam: Floats
    B: Floats32
    cold_B: Floats32
    cold_variance: Floats

    def rated(self, positions: Positions) -> Positions:
        """Return the positions, with -1 for every id that has no ratings."""
        return np.where(positions < self.info.n_rated, positions, -1)

    def blocks(self, rows: pd.DataFrame, positions: Positions) -> Floats32:
        """Return blocks by (draw, row, entry). An unrated id has its prior's mean."""
        is_cold = self.rated(positions) < 0
        blocks = self.theta.take(self.rated(positions), axis=1)
        if is_cold.any():
            Z = self.info.describe(rows[is_cold], positions[is_cold])
            used = np.unique(Z.indices)
            by_column = self.cold_B[:, used].swapaxes(0, 1).reshape(len(used), -1)
            means = (Z[:, used] @ by_column).reshape(-1, *self.lam.shape)
            blocks[:, is_cold] = means.swapaxes(0, 1)
        return blocks

    def get_state(self) -> Arrays:
        arrays = named_arrays(self, "theta steadiness nu lam B cold_B cold_variance")
        arrays["history"] = np.array(self.history or [], float)
        return arrays | under("ids", self.info.get_state())

    @classmethod
    def from_state(
        cls, state: State, ids: SideInfo, n: int, d: int, n_partners: int | None
    ) -> Self:
        """`n_partners` is None for the items, which keep no B."""
        scale, width = state.floats("history", "numbers").tolist(), ids.Z.shape[1]
        n_B = 0 if n_partners is None else width + (1 + n_partners if scale else 0)
        return cls(
            ids, HistoryScale(*scale) if scale else None,
            state.floats("theta", n, ids.n_rated, d),
            state.amounts("steadiness", n, ids.n_rated + 1), state.amounts("nu", n),
            state.amounts("lam", n, d), state.floats("B", n, n_B, d),
            state.floats("cold_B", n, width, d), state.amounts("cold_variance", n, d),
        )  # fmt: skip
