"""From choosing and liking to lists, similar items and reasons (chapter 15)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from factorbook.arrays import Floats, Positions, Singles
from factorbook.features.unknown_ids import warn
from factorbook.features.vocabulary import Vocabulary, as_column
from factorbook.models.resources import one_blas_thread
from factorbook.recommending.choosing import Choosing, Settings, blend
from factorbook.recommending.histories import Histories
from factorbook.recommending.liking import Liking, Raters, liking_factor
from factorbook.recommending.lists import best_of

# Factors shorter than this share of the longest are mostly noise.
SHORT_FACTORS = 0.3


class Audience(NamedTuple):
    """Whom some lists are for."""

    histories: Histories
    means: Singles
    raters: Raters | None


@dataclass(frozen=True)
class Ranker:
    """Works in positions, and turns them into ids and titles last."""

    items: Vocabulary
    titles: list[str] | None
    settings: Settings
    choosing: Choosing
    liking: Liking | None

    def known(self, users: Positions) -> Audience:
        """Describe these users. -1 is a stranger."""
        raters = self.liking.known(users) if self.liking else None
        return Audience(*self.choosing.known(users), raters)

    def positions(
        self, ids: Iterable[object], name: str, may_be_unknown: bool = False
    ) -> Positions:
        """Find the items that an argument names."""
        if not pd.api.types.is_list_like(ids):
            raise ValueError(f"{name} must be a list of ids, got {ids!r}.")
        column = as_column(ids)
        positions = self.items.positions(column)
        if missing := column[positions < 0].tolist():
            message = (
                f"{name} names {len(missing):,} item(s) that the model does not know: "
                f"{missing[:5]}. Its own ids are like {self.items.ids[:3].tolist()}."
            )
            if not may_be_unknown:
                raise ValueError(message)
            warn(message)
        return positions[positions >= 0]

    def barred(
        self, items: Iterable[object] | None, exclude: Iterable[object] | None
    ) -> np.ndarray:
        """Mark the items that the options keep off every list."""
        is_barred = np.full(len(self.items), items is not None)
        if items is not None:
            is_barred[self.positions(items, "items=")] = False
            if is_barred.all():
                raise ValueError("items= is empty, so there is nothing to recommend.")
        if exclude is not None:
            is_barred[self.positions(exclude, "exclude=", may_be_unknown=True)] = True
        return is_barred

    @one_blas_thread()
    def lists(
        self,
        audience: Audience,
        n: int,
        is_barred: np.ndarray,
        keep_seen: bool,
        level: float,
    ) -> tuple[Positions, pd.DataFrame]:
        """Return all the lists in one table, and whose each row is."""
        scores, factor = self._scores(audience)
        scores *= factor
        scores[:, is_barred] = -np.inf
        if not keep_seen:
            scores[audience.histories.user, audience.histories.item] = -np.inf
        chosen = [best_of(row, n) for row in scores]
        who = np.repeat(np.arange(len(chosen)), [len(best) for best in chosen])
        item, stars = np.concatenate(chosen), dict[str, Floats]()
        if self.liking and audience.raters:
            stars = self.liking.stars(audience.raters, who, item, level)
        return who, self._table(item, scores[who, item], stars)

    @one_blas_thread()
    def reasons(self, audience: Audience, item: int, n: int) -> pd.DataFrame:
        """Return the n rows of one history that add most to an item's score."""
        history, factor = audience.histories, self._scores(audience)[1][0, item]
        weights = self.settings.weights(self._has_times)
        shares = self.choosing.shares(history, audience.means, item, weights)
        best = np.argsort(-shares, stable=True)[:n]
        return self._table(history.item[best], factor * shares[best], {})

    def similar(self, item: int, n: int) -> pd.DataFrame:
        """Rank by the cosine between factors, held back where they are short."""
        V = self.choosing.taste.signal.V.astype(float)
        lengths = np.linalg.norm(V, axis=1)
        held_back = np.hypot(lengths, SHORT_FACTORS * lengths.max())
        scores = V @ V[item] / np.maximum(held_back * lengths[item], 1e-300)
        scores[item] = 0
        best = best_of(np.where(scores > 1e-3, scores, -np.inf), n)
        return self._table(best, scores[best], {})

    @cached_property
    def _titles(self) -> pd.api.extensions.ExtensionArray:
        return pd.array(self.titles, "str")

    @property
    def _has_times(self) -> bool:
        return self.choosing.histories.has_times

    def _scores(self, audience: Audience) -> tuple[Singles, Singles]:
        """Return the choosing, and what the liking multiplies it by."""
        signals = self.choosing.scaled(audience.histories, audience.means)
        scores = blend(
            signals, self.settings, audience.histories.lengths, self._has_times
        )
        if not (self.liking and audience.raters):
            return scores, np.broadcast_to(np.float32(1), scores.shape)
        chance = self.liking.chance(audience.raters)
        return scores, liking_factor(scores, chance, self.settings.liking_power)

    def _table(
        self, item: Positions, scores: np.ndarray, more: dict[str, Floats]
    ) -> pd.DataFrame:
        columns = {"item": self.items.ids[item].to_numpy()}
        if self.titles is not None:
            columns["title"] = self._titles.take(item)
        return pd.DataFrame(
            columns | {"score": scores.astype(float)} | more, copy=False
        )
