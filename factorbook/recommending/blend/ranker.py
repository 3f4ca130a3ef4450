"""From the models of choices and of likes to lists and their reasons (chapter 15)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.resources import one_blas_thread
from factorbook.evaluation.ranking import best_positions
from factorbook.features.unknown_ids import warn
from factorbook.features.vocabulary import Vocabulary, as_column
from factorbook.recommending.top_n import Lists, top_n
from .choice_model import ChoiceModel, Settings, blend
from .histories import Histories
from .like_model import LikeModel, UserParts, like_factor

# Factors shorter than this share of the longest are mostly noise.
SHORT_FACTORS = 0.3


class UserBatch(NamedTuple):
    """Whom some lists are for."""

    histories: Histories
    means: Floats32
    parts: UserParts | None


@dataclass(frozen=True)
class Ranker:
    """Works in positions, and turns them into ids and titles last."""

    items: Vocabulary
    titles: list[str] | None
    settings: Settings
    choices: ChoiceModel
    likes: LikeModel | None

    def known(self, users: Positions) -> UserBatch:
        """Describe these users. -1 is an unknown user."""
        parts = self.likes.known(users) if self.likes else None
        return UserBatch(*self.choices.known(users), parts)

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
        batch: UserBatch,
        n: int,
        is_barred: np.ndarray,
        keep_seen: bool,
        level: float,
    ) -> Lists:
        """Return all the lists in one table, and whose each row is."""
        scores, factor = self._scores(batch)
        scores *= factor
        scores[:, is_barred] = -np.inf
        if not keep_seen:
            scores[batch.histories.user, batch.histories.item] = -np.inf
        (who, item), ratings = top_n(scores, n), dict[str, Floats]()
        if self.likes and batch.parts:
            ratings = self.likes.ratings(batch.parts, who, item, level)
        return who, self._table(item, score=scores[who, item], **ratings)

    @one_blas_thread()
    def reasons(self, batch: UserBatch, item: int, n: int) -> pd.DataFrame:
        """Return the n rows of one history that add most to an item's score."""
        history, factor = batch.histories, self._scores(batch)[1][0, item]
        weights = self.settings.weights(len(self.choices.signals))
        shares = self.choices.shares(history, batch.means, item, weights)
        best = np.argsort(-shares, stable=True)[:n]
        return self._table(history.item[best], score=factor * shares[best])

    def similar(self, item: int, n: int) -> pd.DataFrame:
        """Rank by the cosine between factors, held back where they are short."""
        V = self.choices.factors.V.astype(float)
        lengths = np.linalg.norm(V, axis=1)
        held_back = np.hypot(lengths, SHORT_FACTORS * lengths.max())
        scores = V @ V[item] / np.maximum(held_back * lengths[item], 1e-300)
        scores[item] = 0
        best = best_positions(np.where(scores > 1e-3, scores, -np.inf), n)
        return self._table(best, score=scores[best])

    @cached_property
    def _labels(self) -> dict[str, Any]:
        titles = {} if self.titles is None else {"title": pd.array(self.titles, "str")}
        return {"item": self.items.ids.to_numpy()} | titles

    def _scores(self, batch: UserBatch) -> tuple[Floats32, Floats32]:
        """Return the blend's scores, and the factor that the likes give each."""
        signals = self.choices.scaled(batch.histories, batch.means)
        scores = blend(signals, self.settings, batch.histories.lengths)
        if not (self.likes and batch.parts):
            return scores, np.broadcast_to(np.float32(1), scores.shape)
        probability = self.likes.probability(batch.parts)
        return scores, like_factor(scores, probability, self.settings.liking_power)

    def _table(self, item: Positions, **numbers: np.ndarray) -> pd.DataFrame:
        labels = {name: column.take(item) for name, column in self._labels.items()}
        floats = {name: column.astype(float) for name, column in numbers.items()}
        return pd.DataFrame(labels | floats, copy=False)
