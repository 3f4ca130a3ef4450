"""Choices that a Recommender holds out, and the NDCG of any settings on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.evaluation.ranking import DEPTH, ndcg_of, top_positions
from .choice_model import ChoiceModel, Settings, Trainer, blend
from .histories import Histories
from .like_model import LikeModel, like_factor
from .signals import Factors, Signal

MOST_USERS = 2000
SHORTLIST, A_FEW = 300, 2
OF_WEIGHTS, OF_FACTORS = ("item_penalty", "half_life"), ("confidence", "factor_penalty")

type LikeModelFitter = Callable[[Histories, np.ndarray], LikeModel | None]
SEEN = -1e9  # the score of an item that a user has already


class Candidates(NamedTuple):
    """Each user's shortlist, which of it are hits, and its scores under any blend."""

    items: Positions
    is_hit: Floats32
    scores: Callable[[Settings], Floats32]


class Holdout:
    """One split: signals fitted to some rows, and the hits among the others.

    Each method that is named for a part returns that part's NDCG for each of `users`.
    """

    def __init__(
        self,
        trainer: Trainer,
        is_held: np.ndarray,
        is_hit: np.ndarray,
        fit_like_model: LikeModelFitter,
        rng: np.random.Generator,
    ) -> None:
        self.hits = trainer.histories.only(is_held & is_hit)
        self.trainer = replace(trainer, histories=trainer.histories.only(~is_held))
        self.users = np.sort(rng.permutation(np.unique(self.hits.user))[:MOST_USERS])
        self.n_hits = self.hits.lengths[self.users]
        self._fit_like_model, self.is_held = fit_like_model, is_held
        self._fit_factors = cache(self.trainer.factors)
        self._candidates: dict[tuple[Settings, bool], Candidates] = {}

    def item_weights(self, settings: Settings) -> Floats:
        unread = np.zeros((self.trainer.attributes[0].shape[1], 0), np.float32)
        return self._alone(self.trainer.item_weights(settings), unread)

    def factors(self, settings: Settings) -> Floats:
        return self._alone(factors := self._factors(settings), factors.of_attributes)

    def blend(self, settings: Settings, as_newcomers: bool = False) -> Floats:
        candidates = self._candidates_for(settings, as_newcomers)
        best = top_positions(candidates.scores(settings), DEPTH)
        return ndcg_of(np.take_along_axis(candidates.is_hit, best, 1), self.n_hits)

    def newcomers(self, settings: Settings) -> Floats:
        return self.blend(settings, as_newcomers=True)

    def lists(self, settings: Settings) -> Positions:
        """Return the blend's items, by (user, place). -1 ends a list that is short."""
        candidates = self._candidates_for(settings, as_newcomers=False)
        best = top_positions(scores := candidates.scores(settings), DEPTH)
        is_new = np.take_along_axis(scores, best, 1) > SEEN / 10
        return np.where(is_new, np.take_along_axis(candidates.items, best, 1), -1)

    def _candidates_for(self, settings: Settings, as_newcomers: bool) -> Candidates:
        key = _only(settings, *OF_WEIGHTS, *OF_FACTORS), as_newcomers
        if key not in self._candidates:
            self._candidates[key] = self._shortlist(*key)
        return self._candidates[key]

    @cached_property
    def _likes(self) -> LikeModel | None:
        return self._fit_like_model(self.trainer.histories, ~self.is_held)

    def _factors(self, settings: Settings) -> Factors:
        """Fit the factors once for each pair of the settings that they read."""
        return self._fit_factors(_only(settings, *OF_FACTORS))

    def _alone(self, signal: Signal, of_attributes: Floats32) -> Floats:
        """Score one signal's own lists."""
        found = []
        for users in self._blocks():
            histories = self.trainer.histories.of_users(users)
            means = self.trainer.attributes[0][users] @ of_attributes
            scores = signal.scores(histories, means)
            scores[histories.user, histories.item] = -np.inf
            best = top_positions(scores, DEPTH)
            found.append(np.take_along_axis(self._is_hit(users), best, 1))
        return ndcg_of(np.concatenate(found), self.n_hits)

    def _shortlist(self, settings: Settings, as_newcomers: bool) -> Candidates:
        """Return a quick way to score any blend, on the items that a signal favours."""
        trainer, blocks, shortlists = self.trainer, [], []
        choices = ChoiceModel(
            trainer.histories, trainer.attributes[0],
            trainer.item_weights(settings), self._factors(settings),
        )  # fmt: skip
        likes = None if as_newcomers else self._likes
        shown = _a_few(trainer) if as_newcomers else trainer.histories
        for users in self._blocks():
            seen, means = choices.known(users)
            signals = choices.scaled(shown.of_users(users), means)
            for scores in signals:
                scores[seen.user, seen.item] = SEEN
            p_like = np.ones_like(signals[0])
            if likes:
                p_like = likes.probability(likes.known(users))
            best = top_positions(np.max(signals, axis=0), SHORTLIST)
            shortlists.append(best.astype(np.int32))
            layers = [*signals, p_like, self._is_hit(users)]
            blocks.append([np.take_along_axis(one, best, 1) for one in layers])
        *signals, p_like, is_hit = np.concatenate(blocks, axis=1, dtype=np.float32)
        lengths = shown.lengths[self.users]

        def blended(mix: Settings) -> Floats32:
            scores = blend(signals, mix, lengths)
            return scores * like_factor(scores, p_like, mix.liking_power)

        return Candidates(np.concatenate(shortlists), is_hit, blended)

    def _blocks(self) -> Iterator[Positions]:
        return map(np.array, batched(self.users, self.hits.users_at_once()))

    def _is_hit(self, users: Positions) -> np.ndarray:
        hits = self.hits.of_users(users)
        is_hit = np.zeros(hits.shape, bool)
        is_hit[hits.user, hits.item] = True
        return is_hit


def _only(settings: Settings, *names: str) -> Settings:
    return Settings(**{name: getattr(settings, name) for name in names})


def _a_few(trainer: Trainer) -> Histories:
    """Keep a few random rows of each history, as a new user might type them."""
    h, rng = trainer.histories, np.random.default_rng(trainer.seed)
    shuffled = np.lexsort((rng.random(len(h.user)), h.user))
    return h.only(shuffled - h.starts[h.user] < A_FEW).without_times()
