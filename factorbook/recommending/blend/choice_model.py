"""The blend of the signals, and how it is fitted with given settings (chapter 15)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.state import Arrays, State
from factorbook.models.implicit_fm import ImplicitFM
from factorbook.models.solvers.ease import (
    Ease,
    Spectrum,
    degree_scaled,
    noise_level,
    spectrum,
)
from factorbook.models.solvers.implicit import Attributes, noise_penalty
from factorbook.models.solvers.sequence import Followers
from .histories import Histories
from .signals import Factors, ItemToItem, Popularity, Signal

SWEEPS = 10
SHORT = 5  # choices, at which a newcomer's extra popularity has halved
TOP = 50  # a signal's unit is the mean of a user's best scores, this many
# A user of whom a signal knows next to nothing must not have its noise magnified.
FLOOR_OF_TYPICAL, USERS_FOR_TYPICAL = 0.02, 100
# With this share of popularity, the other signals only break ties.
ALL_BUT_TIES = 0.999
NEXT_HALF_LIFE, NEXT_MEMORY = 3, 15  # in choices


class Settings(NamedTuple):
    """What a `Recommender` tunes on held-out rows. These are where it starts."""

    item_penalty: float = 2  # in units of `noise_level`
    half_life: float = np.inf  # in later choices
    confidence: float = 10
    factor_penalty: float = 0.7  # in units of `noise_penalty`
    factor_weight: float = 1  # where the item weights have 1
    sequence_weight: float = 0
    popular_share: float = 0.02
    newcomer_weight: float = 0  # popularity's extra weight for a very short history
    liking_power: float = 0.5

    def weights(self, n_signals: int) -> Floats32:
        """Return each signal's share of the blend, with popularity last."""
        personal = np.array([1, self.factor_weight, self.sequence_weight])
        personal = personal[: n_signals - 1]
        personal = (1 - self.popular_share) * personal / personal.sum()
        return np.append(personal, self.popular_share).astype(np.float32)


@dataclass(frozen=True)
class Trainer:
    """Fits the signals to some histories, and keeps what their settings share."""

    histories: Histories
    attributes: Attributes
    ranks: tuple[int, int]  # of the item weights, and of the factors
    seed: int
    n_threads: int

    @cached_property
    def _table(self) -> tuple[sparse.csr_array, Floats32, Spectrum]:
        N, scales = degree_scaled(self.histories.matrix())
        return N, scales, spectrum(N, self.ranks[0], np.random.default_rng(self.seed))

    def item_weights(self, settings: Settings) -> ItemToItem[Ease]:
        penalty = settings.item_penalty * noise_level(self._table[0])
        return ItemToItem(Ease(*self._table, penalty), settings.half_life)

    def factors(self, settings: Settings) -> Factors:
        C = self.histories.matrix(confidence := settings.confidence)
        penalty = settings.factor_penalty * noise_penalty(C)
        running = SWEEPS, self.n_threads, self.seed
        fm = ImplicitFM(self.ranks[1], confidence, penalty, *running)
        G = fm.fit_confidences(C, self.attributes)
        return Factors(fm.V_, G, C.count_nonzero(0) > 0, confidence, penalty)


@dataclass
class ChoiceModel:
    """Scores every item for a block of users, as a weighted sum of the signals."""

    histories: Histories
    user_attributes: sparse.csr_array
    item_weights: ItemToItem[Ease]
    factors: Factors
    saved_floors: Floats32 | None = None

    def __post_init__(self) -> None:
        h = self.histories
        self.signals: list[Signal] = [self.item_weights, self.factors]
        if h.has_times:
            followers = Followers(h.user, h.item, h.strength, h.shape[1])
            self.signals += [ItemToItem(followers, NEXT_HALF_LIFE, 0, NEXT_MEMORY)]
        counts = np.bincount(h.item, h.strength, h.shape[1])
        self.signals += [Popularity(counts.astype(np.float32))]
        self.floors = self._floors() if self.saved_floors is None else self.saved_floors

    def known(self, users: Positions) -> tuple[Histories, Floats32]:
        """Return these users' histories and prior means. -1 is an unknown user."""
        G = self.factors.of_attributes
        means = np.zeros((len(users), G.shape[1]), np.float32)
        if len(G):
            means[users >= 0] = self.user_attributes[users[users >= 0]] @ G
        return self.histories.of_users(users), means

    def scaled(self, histories: Histories, means: Floats32) -> list[Floats32]:
        """Return each signal's scores, in units that make them comparable."""
        each = [signal.scores(histories, means) for signal in self.signals]
        for scores, floor in zip(each, self.floors, strict=True):
            scores /= (_unit(scores, histories) + floor)[:, None]
        return each

    def shares(
        self, history: Histories, mean: Floats32, item: int, mix: Floats32
    ) -> Floats:
        """Return what each row of one history adds to the blend's score of an item."""
        total = np.zeros(len(history.item))
        for signal, floor, weight in zip(self.signals, self.floors, mix, strict=True):
            unit = _unit(signal.scores(history, mean), history) + floor
            total += weight / unit * signal.shares(history, mean, item)
        return total

    def get_state(self) -> Arrays:
        ease, factors, Z = self.item_weights.weights, self.factors, self.user_attributes
        return {
            "eigenvalues": ease.top.values,
            "eigenvectors": ease.top.vectors,
            "V": factors.V,
            "penalties": np.array([ease.penalty, factors.penalty]),
            "floors": self.floors,
            "attributes.factors": factors.of_attributes,
            "attributes.user": Z.tocoo().coords[0],
            "attributes.column": Z.indices,
            "attributes.value": Z.data,
        }

    @classmethod
    def from_state(cls, state: State, histories: Histories, settings: Settings) -> Self:
        (n_users, n_items), X = histories.shape, histories.matrix()
        top = Spectrum(
            state.amounts("eigenvalues", "directions"),
            state.floats("eigenvectors", n_items, "directions"),
        )
        on_items, on_factors = state.amounts("penalties", 2).tolist()
        V, is_chosen = state.floats("V", n_items, "rank"), X.count_nonzero(0) > 0
        G = state.floats("attributes.factors", "attributes", "rank")
        cells = (
            state.positions("attributes.user", n_users, "cells"),
            state.positions("attributes.column", len(G), "cells"),
        )
        values = state.floats("attributes.value", "cells")
        return cls(
            histories,
            sparse.csr_array((values, cells), (n_users, len(G))),
            ItemToItem(Ease(*degree_scaled(X), top, on_items), settings.half_life),
            Factors(V, G, is_chosen, settings.confidence, on_factors),
            state.amounts("floors", 3 + histories.has_times),
        )

    def _floors(self) -> Floats32:
        users = np.unique(self.histories.user)
        histories, means = self.known(users[:: len(users) // USERS_FOR_TYPICAL + 1])
        units = [_unit(s.scores(histories, means), histories) for s in self.signals]
        return FLOOR_OF_TYPICAL * np.mean(units, axis=1) + np.float32(1e-5)


def blend(signals: list[Floats32], settings: Settings, lengths: Positions) -> Floats32:
    """Add up the scaled signals, for users with histories of these lengths."""
    *weights, popular = settings.weights(len(signals))
    extra = settings.newcomer_weight * (lengths > 0) / (1 + (lengths / SHORT) ** 2)
    total = (popular + extra).astype(np.float32)[:, None] * signals[-1]
    for scores, weight in zip(signals[:-1], weights, strict=True):
        total += weight * scores
    # With no history, only the factors have anything personal to say.
    total[lengths == 0] += (1 - popular - weights[1]) * signals[1][lengths == 0]
    return total


def _unit(scores: Floats32, histories: Histories) -> Floats32:
    """Return the mean of each user's best scores, among the items not yet seen."""
    unseen, top = scores.copy(), min(TOP, scores.shape[1])
    unseen[histories.user, histories.item] = 0
    unseen.partition(-top)
    return np.maximum(unseen[:, -top:], 0).sum(axis=1) / top
