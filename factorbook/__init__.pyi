# The public names. `__init__.py` reads this list, and so do editors and mypy.
from .data.movielens import load_corner, load_films, load_movielens
from .data.movielens_100k import (
    load_films_100k,
    load_movielens_100k,
    load_users_100k,
)
from .data.outliers import plausible_range
from .data.reading.read import read_ratings
from .data.splits import (
    split_by_time,
    split_by_user,
    split_latest,
    split_random,
)
from .data.toy import load_toy
from .evaluation.errors import mae, rmse, rmse_difference
from .evaluation.ranking import ranking_metrics
from .features.unknown_ids import UnknownIdWarning
from .features.vectorizer import Vectorizer
from .features.vocabulary import Vocabulary
from .models.als_fm import AlsFM
from .models.baseline import Baseline
from .models.chains import chains_to_arviz, fit_chains
from .models.gibbs_classifier import GibbsFMClassifier
from .models.gibbs_fm import GibbsFM
from .models.hierarchical_fm import HierarchicalFM
from .models.implicit_fm import ImplicitFM
from .models.masked_nmf import MaskedNMF
from .models.sgd_fm import SgdFM
from .progress_bars import progress, progress_shown
from .prose import Prose
from .recommending.lists import (
    UnknownUserWarning,
    most_popular,
    recommend,
    recommend_all,
)
from .recommending.mine import recommend_mine
from .recommending.new_user import fold_in
from .recommending.recommender import Recommender
from .saving.archive import load, save
from .self_check import check, expect, forbid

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
