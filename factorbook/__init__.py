"""The helper package of the book: data, features, models and evaluation.

The plot style is in `factorbook.plots`, imported separately because it loads
matplotlib.
"""

from factorbook.data.movielens import load_corner, load_films, load_movielens
from factorbook.data.movielens_100k import (
    load_films_100k,
    load_movielens_100k,
    load_users_100k,
)
from factorbook.data.outliers import plausible_range
from factorbook.data.reading.read import read_ratings
from factorbook.data.splits import (
    split_by_time,
    split_by_user,
    split_latest,
    split_random,
)
from factorbook.data.toy import load_toy
from factorbook.evaluation.errors import mae, rmse, rmse_difference
from factorbook.evaluation.ranking import ranking_metrics
from factorbook.features.unknown_ids import UnknownIdWarning
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.als_fm import AlsFM
from factorbook.models.baseline import Baseline
from factorbook.models.chains import chains_to_arviz, fit_chains
from factorbook.models.gibbs_classifier import GibbsFMClassifier
from factorbook.models.gibbs_fm import GibbsFM
from factorbook.models.hierarchical_fm import HierarchicalFM
from factorbook.models.implicit_fm import ImplicitFM
from factorbook.models.masked_nmf import MaskedNMF
from factorbook.models.sgd_fm import SgdFM
from factorbook.progress_bars import progress, progress_shown
from factorbook.prose import Prose
from factorbook.recommending.lists import (
    UnknownUserWarning,
    most_popular,
    recommend,
    recommend_all,
)
from factorbook.recommending.mine import recommend_mine
from factorbook.recommending.new_user import fold_in
from factorbook.recommending.recommender import Recommender
from factorbook.saving.archive import load, save
from factorbook.self_check import check, expect, forbid

__all__ = [
    "AlsFM",
    "Baseline",
    "GibbsFM",
    "GibbsFMClassifier",
    "HierarchicalFM",
    "ImplicitFM",
    "MaskedNMF",
    "Prose",
    "Recommender",
    "SgdFM",
    "UnknownIdWarning",
    "UnknownUserWarning",
    "Vectorizer",
    "Vocabulary",
    "chains_to_arviz",
    "check",
    "expect",
    "fit_chains",
    "fold_in",
    "forbid",
    "load",
    "load_corner",
    "load_films",
    "load_films_100k",
    "load_movielens",
    "load_movielens_100k",
    "load_toy",
    "load_users_100k",
    "mae",
    "most_popular",
    "plausible_range",
    "progress",
    "progress_shown",
    "ranking_metrics",
    "read_ratings",
    "recommend",
    "recommend_all",
    "recommend_mine",
    "rmse",
    "rmse_difference",
    "save",
    "split_by_time",
    "split_by_user",
    "split_latest",
    "split_random",
]
