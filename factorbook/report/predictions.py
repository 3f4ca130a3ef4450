"""How well each model predicts ratings that were hidden from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.utils import get_tags

from factorbook.evaluation.errors import rmse, rmse_difference
from factorbook.models.als_fm import AlsFM
from factorbook.models.base import RatingModel
from factorbook.models.baseline import Baseline
from factorbook.models.gibbs_fm import GibbsFM
from factorbook.models.hierarchical_fm import HierarchicalFM
from factorbook.models.masked_nmf import MaskedNMF
from factorbook.models.sgd_fm import SgdFM
from factorbook.progress_bars import progress
from factorbook.report.study import IDS, Study

MEAN, SIMPLE, LEAD = "the mean", "Baseline", "HierarchicalFM"
RIVALS: dict[str, Callable[..., RatingModel]] = {
    model.__name__: model for model in (MaskedNMF, SgdFM, AlsFM, GibbsFM)
}
LEAST_TO_JUDGE = 100
# Shares of the baseline's error. On a small file, another deal of the folds moves a
# gain by more than its interval shows, so the interval must clear the larger share.
UNSEEN_GAIN, SMALL_GAIN, ENOUGH_RATINGS = 0.001, 0.02, 5000
LEAST_USERS_TO_RESAMPLE, MOST_FOR_COVERAGE = 20, 4000
# Five models get a try, so each has a 99% interval in place of a 95% one.
WIDER = norm.ppf(0.995) / norm.ppf(0.975)
FAILURES = (ValueError, ArithmeticError, MemoryError)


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
        """The model to use. If it wins at all it is the lead, which has intervals."""
        winners = self.winners.index
        return LEAD if LEAD in winners else next(iter(winners), SIMPLE)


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
            if failure := failures.get(name) or _fit_or_explain(model, train):
                failures[name] = failure
            else:
                found[name] = model.predict(test[IDS])
        tests.append(found)
        if LEAD not in failures:
            some = test.sample(min(len(test), MOST_FOR_COVERAGE), random_state=0)
            lower, upper = models[LEAD].predict_interval(some[IDS], 0.9)
            intervals.append(np.c_[some["rating"].between(lower, upper), upper - lower])
    if SIMPLE in failures:
        return None

    found = pd.concat(tests).drop(columns=list(failures), errors="ignore")
    users, r = found.pop("user"), found.pop("rating")
    groups = users if users.nunique() >= LEAST_USERS_TO_RESAMPLE else None
    scores = {}
    for name, guess in found.items():
        gain, low, high = rmse_difference(r, found[SIMPLE], guess, groups)
        limits = (gain + WIDER * (limit - gain) for limit in (low, high))
        scores[name] = [rmse(r, guess), gain, *limits]
    table = pd.DataFrame(scores, ["rmse", "gain", "low", "high"]).T
    if LEAD in failures:
        return Comparison(len(r), table, None, None, failures)
    coverage, width = np.concatenate(intervals).mean(axis=0)
    return Comparison(len(r), table, coverage, width, failures)


def _fit_or_explain(model: RatingModel, ratings: pd.DataFrame) -> str | None:
    """Fit the model, or say why not. One model's failure must not cost the report."""
    if get_tags(model).target_tags.positive_only and ratings["rating"].min() < 0:
        return "It cannot fit negative ratings."
    try:
        model.fit(ratings[IDS], ratings["rating"])
    except FAILURES as error:
        return str(error)
    return None
