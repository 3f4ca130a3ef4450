"""Tuning a Recommender on choices that it holds out (chapter 15)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from factorbook.common.arrays import Floats, Positions
from factorbook.evaluation.gains import mean_gain, scores_after_tuning
from factorbook.evaluation.ranking import DEPTH
from .choice_model import ALL_BUT_TIES, Settings, Trainer
from .histories import Histories
from .validation import Holdout, LikeModelFitter

HELD_OUT = 0.2
ROWS_FOR_ONE_SPLIT, MOST_SPLITS = 40_000, 4
LEAST_RETURNING = 30  # users who like something on a later visit, to tune for those

ITEM_PENALTIES = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
HALF_LIVES = (3, 10, 30, np.inf)
CONFIDENCES = (1, 3, 10, 30)
FACTOR_PENALTIES = (0.1, 0.25, 0.5, 0.7, 1, 1.4)
# More would gain a little NDCG, for a list that hardly shows what the newcomer said.
NEWCOMER_WEIGHTS = (0, 0.15, 0.3, 0.6)
# The factors and the likes keep some weight: one reads attributes, the other ratings.
MIXES = {
    "popular_share": (0.02, 0.1, 0.25, 0.5, 0.75, 0.9),
    "sequence_weight": (0, 0.5, 1, 2, 4),
    "factor_weight": (0.1, 0.5, 1, 2, 4),
    "liking_power": (0.1, 0.25, 0.5, 1, 2),
}
# Too few users return for a search from scratch. On validation visits, what lasts from
# one to the next is a faint recency, and what is popular and well liked.
FOR_A_VISIT = {
    "half_life": 30, "sequence_weight": 1, "popular_share": 0.25, "liking_power": 1,
}  # fmt: skip

type Part = Callable[[Holdout, Settings], Floats]
type Score = Callable[[Settings], Floats]  # gives an NDCG for each user
type Tune = Callable[[np.ndarray | slice], Settings]  # on some of the users


class HeldOutLists(NamedTuple):
    """One split's lists, by (user, place), each with settings that others chose."""

    horizon: str
    is_held: np.ndarray
    users: Positions
    items: Positions


class Tuned(NamedTuple):
    """The settings, what was held out for them, and the NDCG and the lists there."""

    settings: Settings
    horizon: str
    ndcg: dict[str, float]
    lists: list[HeldOutLists]


class Evaluated(NamedTuple):
    """A method's settings, and its NDCG and lists for users who did not tune it."""

    settings: Settings
    ndcg: Floats
    lists: list[HeldOutLists]


class Validation:
    """Gives each user one score, however many of the splits they are in."""

    def __init__(self, splits: list[Holdout]) -> None:
        self._splits = splits
        self.users, who = np.unique(
            np.concatenate([t.users for t in splits]), return_inverse=True
        )

        @cache
        def scores(part: Part, settings: Settings) -> Floats:
            found = np.concatenate([part(split, settings) for split in splits])
            return np.bincount(who, found) / np.bincount(who)

        self.scores = scores

    def of(self, part: Part, users: np.ndarray | slice) -> Score:
        return lambda settings: self.scores(part, settings)[users]

    def test(self, tune: Tune, horizon: str) -> Evaluated:
        """Tune on everyone. To score a user and to list for them, tune on others."""
        settings, splits = tune(slice(None)), self._splits
        items = [np.full((len(split.users), DEPTH), -1) for split in splits]

        def tune_and_list(is_tuning: np.ndarray) -> Settings:
            theirs = tune(is_tuning)
            for split, found in zip(splits, items, strict=True):
                rest = np.isin(split.users, self.users[~is_tuning])
                listed = split.lists(theirs)
                found[rest, : listed.shape[1]] = listed[rest]
            return theirs

        score = partial(self.scores, Holdout.blend)
        ndcg = scores_after_tuning(tune_and_list, score, len(self.users))
        lists = [
            HeldOutLists(horizon, split.is_held, split.users, found)
            for split, found in zip(splits, items, strict=True)
        ]
        return Evaluated(settings, ndcg, lists)


type Search = Callable[[Validation, np.ndarray | slice], Settings]


def tune(
    full: Trainer,
    is_hit: np.ndarray,
    is_later_visit: np.ndarray | None,
    fit_like_model: LikeModelFitter,
) -> Tuned:
    """Tune for the next visit or, with no `is_later_visit`, for the same session.

    Every user can give up random rows, so those decide all but recency. The later
    visits of those who return then adjust the blend. Unless it is ahead of popularity
    for users who did not tune it, the lists go by popularity.
    """
    # Items with no history come last, and would only slow the splits down.
    h, (of_users, of_items) = full.histories, full.attributes
    h = replace(h, shape=(h.shape[0], int(h.item.max()) + 1))
    full = replace(full, histories=h, attributes=(of_users, of_items[: h.shape[1]]))
    rng = np.random.default_rng(full.seed)

    def validation_on(
        trainer: Trainer, masks: Iterator[np.ndarray]
    ) -> Validation | None:
        splits = [
            Holdout(trainer, is_held, is_hit, fit_like_model, rng)
            for is_held in masks
            if is_hit[is_held].any() and is_hit[~is_held].any()
        ]
        return Validation(splits) if splits else None

    horizon = "session" if is_later_visit is None and h.has_times else "random"
    first = full if horizon == "session" else replace(full, histories=h.without_times())
    validation = validation_on(first, _fifths(first.histories, rng))
    if validation is None:
        return Tuned(Settings(popular_share=ALL_BUT_TIES), horizon, {}, [])
    tests = [_evaluate(validation, partial(_search, horizon == "session"), horizon)]

    if is_later_visit is not None and h.has_times:
        validation = None  # frees the splits
        if len(np.unique(h.user[is_later_visit & is_hit])) >= LEAST_RETURNING:
            validation = validation_on(full, iter([is_later_visit]))
        if validation is not None:
            horizon, search = "visit", partial(_adjust, tests[0][0].settings)
            tests.append(_evaluate(validation, search, horizon))

    is_personal = any(mean_gain(a.ndcg - b.ndcg).is_real for a, b in tests)
    chosen = [blend if is_personal else popular for blend, popular in tests]
    means = (float(one.ndcg.mean()) for one in tests[-1])
    ndcg = dict(zip(("blend", "popularity"), means, strict=True))
    lists = [split for one in chosen for split in one.lists]
    return Tuned(chosen[-1].settings, horizon, ndcg, lists)


def _evaluate(
    validation: Validation, search: Search, horizon: str
) -> tuple[Evaluated, Evaluated]:
    """Test the blend, and popularity times the probability of a like."""
    blend = validation.test(partial(search, validation), horizon)

    def most_popular(users: np.ndarray | slice) -> Settings:
        start = blend.settings._replace(popular_share=ALL_BUT_TIES)
        score = validation.of(Holdout.blend, users)
        return _best(start, "liking_power", MIXES["liking_power"], score)

    return blend, validation.test(most_popular, horizon)


def _search(
    has_times: bool, validation: Validation, users: np.ndarray | slice
) -> Settings:
    """Find each signal's own settings first, and then the blend's."""
    settings, of = Settings(), partial(validation.of, users=users)
    of_ease, of_new_users = of(Holdout.item_weights), of(Holdout.newcomers)
    if has_times:
        settings = settings._replace(half_life=10, sequence_weight=1)
        settings = _climb(settings, "half_life", HALF_LIVES, of_ease)
    settings = _climb(settings, "item_penalty", ITEM_PENALTIES, of_ease)
    settings = _climb(settings, "factor_penalty", FACTOR_PENALTIES, of(Holdout.factors))
    settings = _climb(settings, "confidence", CONFIDENCES, of(Holdout.factors))
    if isinstance(users, slice):  # only the final settings serve newcomers
        settings = _best(settings, "newcomer_weight", NEWCOMER_WEIGHTS, of_new_users)
    for name in [*MIXES, *MIXES]:
        settings = _best(settings, name, MIXES[name], of(Holdout.blend))
    return settings


def _adjust(
    start: Settings, validation: Validation, users: np.ndarray | slice
) -> Settings:
    """Start from what suits most visits, unless these clearly say otherwise."""
    settings, score = start._replace(**FOR_A_VISIT), validation.of(Holdout.blend, users)
    if not mean_gain(score(start) - score(settings)).is_slight:
        settings = start
    for name, grid in (MIXES | {"half_life": HALF_LIVES}).items():
        settings = _climb(settings, name, grid, score)
    return settings


def _fifths(h: Histories, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Hold out each user's latest rows, or else random ones, a few times if few."""
    n_splits = min(ROWS_FOR_ONE_SPLIT // len(h.user) + 1, MOST_SPLITS)
    for _ in range(1 if h.has_times else n_splits):
        is_held = rng.random(len(h.user)) < HELD_OUT
        if h.has_times:
            # Rounded at random, so that short histories are judged too.
            n_held = HELD_OUT * h.lengths + rng.random(h.shape[0])
            is_held = h.starts[h.user + 1] - np.arange(len(h.user)) <= n_held[h.user]
        yield is_held


def _climb(start: Settings, name: str, grid: Sequence[float], score: Score) -> Settings:
    """Step along the grid for as long as that helps by more than chance."""
    options = [start._replace(**{name: one}) for one in grid]
    at = grid.index(getattr(start, name))
    for step in (-1, 1):
        while 0 <= at + step < len(grid):
            if mean_gain(score(options[at + step]) - score(options[at])).is_slight:
                break
            at += step
    return options[at]


def _best(start: Settings, name: str, grid: Sequence[float], score: Score) -> Settings:
    """Try the full grid. A tie changes nothing."""
    options = [start, *(start._replace(**{name: one}) for one in grid)]
    return max(options, key=lambda one: score(one).mean())
