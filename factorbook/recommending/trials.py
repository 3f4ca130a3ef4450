"""Choices that a Recommender holds out, and the NDCG of any settings on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np

from factorbook.arrays import Floats, Positions, Singles
from factorbook.evaluation.ranking import DEPTH, ndcg_of, top_positions
from factorbook.recommending.choosing import Choosing, Settings, Taste, Trainer, blend
from factorbook.recommending.histories import Histories
from factorbook.recommending.liking import Liking, liking_factor
from factorbook.recommending.signals import Signal

MOST_USERS = 2000
SHORTLIST, A_FEW = 300, 2
OF_WEIGHTS, OF_FACTORS = ("item_penalty", "half_life"), ("confidence", "factor_penalty")

type LikingFitter = Callable[[Histories, np.ndarray], Liking | None]
SEEN = -1e9  # the score of an item that a user has already


class Mixer(NamedTuple):
    """Each user's shortlist, which of it are hits, and its scores under any blend."""

    items: Positions
    is_hit: Singles
    scores: Callable[[Settings], Singles]


class Trial:
    """One split: signals fitted to some rows, and the hits among the others.

    Each method that is named for a part returns that part's NDCG for each of `users`.
    """

    def __init__(
        self,
        whole: Trainer,
        is_held: np.ndarray,
        is_hit: np.ndarray,
        fit_liking: LikingFitter,
        rng: np.random.Generator,
    ) -> None:
        self.hits = whole.histories.only(is_held & is_hit)
        self.trainer = replace(whole, histories=whole.histories.only(~is_held))
        self.users = np.sort(rng.permutation(np.unique(self.hits.user))[:MOST_USERS])
        self.n_hits = self.hits.lengths[self.users]
        self._fit_liking, self.is_held = fit_liking, is_held
        self._tastes = cache(self.trainer.taste)
        self._mixers: dict[tuple[Settings, bool], Mixer] = {}

    def item_weights(self, settings: Settings) -> Floats:
        unread = np.zeros((self.trainer.attributes[0].shape[1], 0), np.float32)
        return self._alone(self.trainer.item_weights(settings), unread)

    def factors(self, settings: Settings) -> Floats:
        return self._alone(*self._taste(settings))

    def blend(self, settings: Settings, as_newcomers: bool = False) -> Floats:
        mixer = self._mixer_for(settings, as_newcomers)
        best = top_positions(mixer.scores(settings), DEPTH)
        return ndcg_of(np.take_along_axis(mixer.is_hit, best, 1), self.n_hits)

    def newcomers(self, settings: Settings) -> Floats:
        return self.blend(settings, as_newcomers=True)

    def lists(self, settings: Settings) -> Positions:
        """Return the blend's items, by (user, place). -1 ends a list that is short."""
        mixer = self._mixer_for(settings, as_newcomers=False)
        best = top_positions(scores := mixer.scores(settings), DEPTH)
        is_new = np.take_along_axis(scores, best, 1) > SEEN / 10
        return np.where(is_new, np.take_along_axis(mixer.items, best, 1), -1)

    def _mixer_for(self, settings: Settings, as_newcomers: bool) -> Mixer:
        key = _only(settings, *OF_WEIGHTS, *OF_FACTORS), as_newcomers
        if key not in self._mixers:
            self._mixers[key] = self._mixer(*key)
        return self._mixers[key]

    @cached_property
    def _liking(self) -> Liking | None:
        return self._fit_liking(self.trainer.histories, ~self.is_held)

    def _taste(self, settings: Settings) -> Taste:
        """Fit the factors once for each pair of the settings that they read."""
        return self._tastes(_only(settings, *OF_FACTORS))

    def _alone(self, signal: Signal, of_attributes: Singles) -> Floats:
        """Score one signal's own lists."""
        found = []
        for users in self._blocks():
            histories = self.trainer.histories.of_users(users)
            means = self.trainer.attributes[0][users] @ of_attributes
            scores = signal.scores(histories, means)
            scores[histories.user, histories.item] = -np.inf
            found.append(
                np.take_along_axis(self._is_hit(users), top_positions(scores, DEPTH), 1)
            )
        return ndcg_of(np.concatenate(found), self.n_hits)

    def _mixer(self, settings: Settings, as_newcomers: bool) -> Mixer:
        """Return a quick way to score any blend, on the items that a signal favours."""
        trainer, blocks, shortlists = self.trainer, [], []
        choosing = Choosing(
            trainer.histories, trainer.attributes[0],
            trainer.item_weights(settings), self._taste(settings),
        )  # fmt: skip
        liking = None if as_newcomers else self._liking
        shown = _a_few(trainer) if as_newcomers else trainer.histories
        for users in self._blocks():
            seen, means = choosing.known(users)
            signals = choosing.scaled(shown.of_users(users), means)
            for scores in signals:
                scores[seen.user, seen.item] = SEEN
            chance = np.ones_like(signals[0])
            if liking:
                chance = liking.chance(liking.known(users))
            best = top_positions(np.max(signals, axis=0), SHORTLIST)
            shortlists.append(best.astype(np.int32))
            layers = [*signals, chance, self._is_hit(users)]
            blocks.append([np.take_along_axis(one, best, 1) for one in layers])
        *signals, chance, is_hit = np.concatenate(blocks, axis=1, dtype=np.float32)
        lengths = shown.lengths[self.users]

        def blended(mix: Settings) -> Singles:
            scores = blend(signals, mix, lengths, trainer.histories.has_times)
            return scores * liking_factor(scores, chance, mix.liking_power)

        return Mixer(np.concatenate(shortlists), is_hit, blended)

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
    """Keep a few random rows of each history, as a newcomer might type them."""
    h = trainer.histories
    shuffled = np.lexsort(
        (np.random.default_rng(trainer.seed).random(len(h.user)), h.user)
    )
    return h.only(shuffled - h.starts[h.user] < A_FEW).timeless()
