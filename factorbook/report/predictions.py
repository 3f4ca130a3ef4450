"""How well each model predicts hidden ratings, tested beside the making of lists."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.utils import get_tags
from tqdm import tqdm

from factorbook.common.arrays import Floats, Positions
from factorbook.common.progress import SWITCH, progress, progress_shown
from factorbook.common.resources import free_bytes, thread_count
from factorbook.evaluation.errors import rmse
from factorbook.evaluation.gains import mean_gain
from factorbook.models.als_fm import AlsFM
from factorbook.models.base import RatingModel
from factorbook.models.baseline import Baseline
from factorbook.models.gibbs.fm import GibbsFM
from factorbook.models.hierarchical.fm import HierarchicalFM
from factorbook.models.masked_nmf import MaskedNMF
from factorbook.models.sgd_fm import SgdFM
from .study import IDS, Study

MEAN, SIMPLE, LEAD = "the mean", "Baseline", "HierarchicalFM"
RIVALS: dict[str, Callable[..., RatingModel]] = {
    model.__name__: model for model in (MaskedNMF, SgdFM, AlsFM, GibbsFM)
}
LEAST_TO_JUDGE = 100
# Shares of the baseline's error. On a small file, another deal of the folds moves a
# gain by more than its interval shows, so the interval must clear the larger share.
UNSEEN_GAIN, SMALL_GAIN, ENOUGH_RATINGS = 0.001, 0.02, 5000
MOST_FOR_COVERAGE = 4000
N_TRIES = len(RIVALS) + 1  # so each has a 99% interval in place of a 95% one
FAILURES = (ValueError, ArithmeticError, MemoryError)
LEAST_ROWS = 10_000  # with fewer, starting a process costs more than it saves
PROCESS_BYTES, ROW_BYTES = 10**9, 2000  # generous, for both processes together


@dataclass(frozen=True)
class Comparison:
    """Each model's `rmse`, and its `gain` on the baseline's, from `low` to `high`.

    `coverage` and `width` are those of the lead model's 90% intervals. `failures` says
    why each model that is missing could not be fitted.
    """

    n_test: int
    scores: pd.DataFrame
    coverage: float | None
    width: float | None
    failures: dict[str, str]

    @property
    def is_small(self) -> bool:
        return self.n_test < ENOUGH_RATINGS

    @property
    def bar(self) -> float:
        """What a gain's whole interval must exceed."""
        share = SMALL_GAIN if self.is_small else UNSEEN_GAIN
        return share * self.scores["rmse"][SIMPLE]

    @property
    def winners(self) -> pd.DataFrame:
        """The scores of the models that clearly beat the baseline, best first."""
        models = self.scores.drop([MEAN, SIMPLE])
        return models[models["low"] > self.bar].sort_values("rmse")

    @property
    def predictor(self) -> str:
        """The model to use: the best winner, or else the baseline."""
        return next(iter(self.winners.index), SIMPLE)


def model_named(name: str, study: Study) -> RatingModel:
    """Return a model with its default settings."""
    if name == LEAD:
        return HierarchicalFM(items=study.attributes, random_state=study.seed)
    return Baseline() if name == SIMPLE else RIVALS[name](random_state=study.seed)


def compare_models(study: Study) -> Comparison | None:
    """Score every model on the same folds. Return None if there are too few ratings."""
    if len(study.rows) < LEAST_TO_JUDGE:
        return None
    tests, intervals = [], []
    failures: dict[str, str] = {}
    for train, test in progress(list(study.folds()), "testing the predictions"):
        models = {name: model_named(name, study) for name in [SIMPLE, *RIVALS, LEAD]}
        found = test[["user", "rating"]].assign(**{MEAN: train["rating"].mean()})
        for name, model in models.items():
            # One model's failure must not cost the report.
            try:
                if name not in failures:
                    found[name] = _predictions(model, train, test)
            except FAILURES as error:
                failures[name] = str(error)
        tests.append(found)
        if LEAD not in failures:
            some = test.sample(min(len(test), MOST_FOR_COVERAGE), random_state=0)
            lower, upper = models[LEAD].predict_interval(some[IDS], 0.9)
            intervals.append(np.c_[some["rating"].between(lower, upper), upper - lower])
    if SIMPLE in failures:
        return None

    found = pd.concat(tests).drop(columns=list(failures), errors="ignore")
    users, r = found.pop("user"), found.pop("rating")
    groups = pd.factorize(users)[0] if users.nunique() > 1 else None
    scores = {
        name: _scores(r.to_numpy(), guess.to_numpy(), found[SIMPLE].to_numpy(), groups)
        for name, guess in found.items()
    }
    table = pd.DataFrame(scores, ["rmse", "gain", "low", "high"]).T
    if LEAD in failures:
        return Comparison(len(r), table, None, None, failures)
    coverage, width = np.concatenate(intervals).mean(axis=0)
    return Comparison(len(r), table, coverage, width, failures)


def _scores(
    r: Floats, guess: Floats, simple: Floats, users: Positions | None
) -> list[float]:
    """Return the RMSE, and its gain on the baseline's with that gain's interval."""
    error = rmse(r, guess)
    # As a² − b² = (a − b)(a + b), these average to the difference of the two RMSEs.
    gains = ((r - simple) ** 2 - (r - guess) ** 2) / (rmse(r, simple) + error or 1)
    gain = mean_gain(gains, users, N_TRIES)
    return [error, gain.estimate, gain.low, gain.high]


def _predictions(model: RatingModel, train: pd.DataFrame, test: pd.DataFrame) -> Floats:
    if get_tags(model).target_tags.positive_only and train["rating"].min() < 0:
        raise ValueError("It cannot fit negative ratings.")
    guess = model.fit(train[IDS], train["rating"]).predict(test[IDS])
    if not np.isfinite(guess).all():
        raise ArithmeticError("Some of its predictions were not numbers.")
    return guess


@contextmanager
def comparing(study: Study) -> Iterator[Callable[[], Comparison | None]]:
    """Compare the models in a second process, and give a call that waits for that.

    A thread would not do, since Numba compiles one function at a time in a process.
    """
    n_rows = len(study.rows) if study.kind == "ratings" else 0
    has_room = free_bytes() > PROCESS_BYTES + ROW_BYTES * n_rows
    if n_rows < LEAST_ROWS or thread_count(None) == 1 or not has_room:
        comparison = compare_models(study) if n_rows else None
        yield lambda: comparison
        return
    # Two processes' progress bars would draw over each other.
    worker = ProcessPoolExecutor(1, env={SWITCH: "0"})
    try:
        yield partial(_wait_for, worker.submit(compare_models, copy(study)))
    finally:
        worker.shutdown(kill_workers=True)


def _wait_for(comparison: Future[Comparison | None]) -> Comparison | None:
    with tqdm(
        bar_format="testing the predictions: {elapsed}",
        delay=1, leave=False, disable=not progress_shown(),
    ) as clock:  # fmt: skip
        while wait([comparison], timeout=1).not_done:
            clock.update()
    return comparison.result()
