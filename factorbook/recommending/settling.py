"""Tuning a Recommender on choices that it holds out (chapter 15)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from factorbook.arrays import Floats, Positions
from factorbook.evaluation.gains import mean_gain, scores_after_tuning
from factorbook.evaluation.ranking import DEPTH
from factorbook.recommending.choosing import ALL_BUT_TIES, Settings, Trainer
from factorbook.recommending.histories import Histories
from factorbook.recommending.trials import LikingFitter, Trial

HELD_OUT = 0.2
ROWS_FOR_ONE_SPLIT, MOST_SPLITS = 40_000, 4
LEAST_RETURNING = 30  # users who like something on a later visit, to tune for those

ITEM_PENALTIES = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
HALF_LIVES = (3, 10, 30, np.inf)
CONFIDENCES = (1, 3, 10, 30)
FACTOR_PENALTIES = (0.1, 0.25, 0.5, 0.7, 1, 1.4)
# More would gain a little NDCG, for a list that hardly shows what the newcomer said.
NEWCOMER_WEIGHTS = (0, 0.15, 0.3, 0.6)
# The factors and the liking always keep a say: one reads attributes, the other stars.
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

type Part = Callable[[Trial, Settings], Floats]
type Judge = Callable[[Settings], Floats]  # gives an NDCG for each user
type Tune = Callable[[np.ndarray | slice], Settings]  # on some of the users


class HeldOutLists(NamedTuple):
    """One trial's lists, by (user, place), each with settings that others chose."""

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


class Tested(NamedTuple):
    """A way to make lists: its settings, and how they did for users who had no say."""

    settings: Settings
    ndcg: Floats
    lists: list[HeldOutLists]


class Judges:
    """Gives each user one score, however many of the trials they are in."""

    def __init__(self, trials: list[Trial]) -> None:
        self._trials = trials
        self.users, who = np.unique(
            np.concatenate([t.users for t in trials]), return_inverse=True
        )

        @cache
        def scores(part: Part, settings: Settings) -> Floats:
            found = np.concatenate([part(trial, settings) for trial in trials])
            return np.bincount(who, found) / np.bincount(who)

        self.scores = scores

    def of(self, part: Part, users: np.ndarray | slice) -> Judge:
        return lambda settings: self.scores(part, settings)[users]

    def test(self, tune: Tune, horizon: str) -> Tested:
        """Tune on everyone. To score a user and to list for them, tune on others."""
        settings, trials = tune(slice(None)), self._trials
        items = [np.full((len(trial.users), DEPTH), -1) for trial in trials]

        def tune_and_list(is_tuning: np.ndarray) -> Settings:
            theirs = tune(is_tuning)
            for trial, found in zip(trials, items, strict=True):
                rest = np.isin(trial.users, self.users[~is_tuning])
                listed = trial.lists(theirs)
                found[rest, : listed.shape[1]] = listed[rest]
            return theirs

        score = partial(self.scores, Trial.blend)
        ndcg = scores_after_tuning(tune_and_list, score, len(self.users))
        lists = [
            HeldOutLists(horizon, trial.is_held, trial.users, found)
            for trial, found in zip(trials, items, strict=True)
        ]
        return Tested(settings, ndcg, lists)


type Search = Callable[[Judges, np.ndarray | slice], Settings]


def settle(
    whole: Trainer,
    is_hit: np.ndarray,
    is_later_visit: np.ndarray | None,
    fit_liking: LikingFitter,
) -> Tuned:
    """Tune for the next visit or, with no `is_later_visit`, for the same session.

    Every user can give up random rows, so those settle all but recency. The later
    visits of those who return then adjust the blend. Unless it is ahead of popularity
    for users who did not tune it, the lists go by popularity.
    """
    # Items with no history come last, and would only slow the trials down.
    h, (of_users, of_items) = whole.histories, whole.attributes
    h = replace(h, shape=(h.shape[0], int(h.item.max()) + 1))
    whole = replace(whole, histories=h, attributes=(of_users, of_items[: h.shape[1]]))
    rng = np.random.default_rng(whole.seed)

    def judges_of(trainer: Trainer, splits: Iterator[np.ndarray]) -> Judges | None:
        trials = [
            Trial(trainer, is_held, is_hit, fit_liking, rng)
            for is_held in splits
            if is_hit[is_held].any() and is_hit[~is_held].any()
        ]
        return Judges(trials) if trials else None

    horizon = "session" if is_later_visit is None and h.has_times else "random"
    first = whole if horizon == "session" else replace(whole, histories=h.timeless())
    judges = judges_of(first, _fifths(first.histories, rng))
    if judges is None:
        return Tuned(Settings(popular_share=ALL_BUT_TIES), horizon, {}, [])
    tests = [_tested(judges, partial(_search, horizon == "session"), horizon)]

    if is_later_visit is not None and h.has_times:
        judges = None  # frees the trials
        if len(np.unique(h.user[is_later_visit & is_hit])) >= LEAST_RETURNING:
            judges = judges_of(whole, iter([is_later_visit]))
        if judges is not None:
            horizon, search = "visit", partial(_adjust, tests[0][0].settings)
            tests.append(_tested(judges, search, horizon))

    is_personal = any(mean_gain(a.ndcg - b.ndcg).is_real for a, b in tests)
    chosen = [blend if is_personal else popular for blend, popular in tests]
    means = (float(one.ndcg.mean()) for one in tests[-1])
    ndcg = dict(zip(("blend", "popularity"), means, strict=True))
    lists = [trial for one in chosen for trial in one.lists]
    return Tuned(chosen[-1].settings, horizon, ndcg, lists)


def _tested(judges: Judges, search: Search, horizon: str) -> tuple[Tested, Tested]:
    """Test the blend, and popularity times liking."""
    blend = judges.test(partial(search, judges), horizon)

    def most_popular(users: np.ndarray | slice) -> Settings:
        start = blend.settings._replace(popular_share=ALL_BUT_TIES)
        judge = judges.of(Trial.blend, users)
        return _best(start, "liking_power", MIXES["liking_power"], judge)

    return blend, judges.test(most_popular, horizon)


def _search(has_times: bool, judges: Judges, users: np.ndarray | slice) -> Settings:
    """Find each signal's own settings first, and then the blend's."""
    settings, of = Settings(), partial(judges.of, users=users)
    if has_times:
        settings = settings._replace(half_life=10, sequence_weight=1)
        settings = _climb(settings, "half_life", HALF_LIVES, of(Trial.item_weights))
    settings = _climb(settings, "item_penalty", ITEM_PENALTIES, of(Trial.item_weights))
    settings = _climb(settings, "factor_penalty", FACTOR_PENALTIES, of(Trial.factors))
    settings = _climb(settings, "confidence", CONFIDENCES, of(Trial.factors))
    if isinstance(users, slice):  # only the final settings serve newcomers
        settings = _best(
            settings, "newcomer_weight", NEWCOMER_WEIGHTS, of(Trial.newcomers)
        )
    for name in [*MIXES, *MIXES]:
        settings = _best(settings, name, MIXES[name], of(Trial.blend))
    return settings


def _adjust(timeless: Settings, judges: Judges, users: np.ndarray | slice) -> Settings:
    """Start from what suits most visits, unless these clearly say otherwise."""
    settings, judge = timeless._replace(**FOR_A_VISIT), judges.of(Trial.blend, users)
    if not mean_gain(judge(timeless) - judge(settings)).is_slight:
        settings = timeless
    for name, grid in (MIXES | {"half_life": HALF_LIVES}).items():
        settings = _climb(settings, name, grid, judge)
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


def _climb(start: Settings, name: str, grid: Sequence[float], judge: Judge) -> Settings:
    """Step along the grid for as long as that helps by more than chance."""
    options = [start._replace(**{name: one}) for one in grid]
    at = grid.index(getattr(start, name))
    for step in (-1, 1):
        while 0 <= at + step < len(grid):
            if mean_gain(judge(options[at + step]) - judge(options[at])).is_slight:
                break
            at += step
    return options[at]


def _best(start: Settings, name: str, grid: Sequence[float], judge: Judge) -> Settings:
    """Try the whole grid. A tie changes nothing."""
    options = [start, *(start._replace(**{name: one}) for one in grid)]
    return max(options, key=lambda one: judge(one).mean())
