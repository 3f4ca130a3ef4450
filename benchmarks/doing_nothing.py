"""The defaults where there is little to learn, against a method that learns nothing."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import publish
from joblib import Parallel, delayed

import factorbook as fb
from factorbook.common.locations import ROOT

sys.path.append(str(ROOT / "tests"))
from simulated import IDS, log_loss, noise_choices, rare_clicks, unrated_items

MODELS = [fb.MaskedNMF, fb.SgdFM, fb.AlsFM, fb.GibbsFM, fb.HierarchicalFM]
STARS = ["anime", "book-crossing", "filmtrust"]
CHOICES = [*STARS, "lastfm-plays", "magazines", "coat", "gowalla"]


def load(name: str) -> pd.DataFrame:
    if name == "full":
        return fb.load_movielens()
    if name == "100K":
        return pd.concat(fb.load_movielens_100k("ua"), ignore_index=True)
    (path,) = Path(os.environ["FACTORBOOK_RATINGS"]).glob(f"{name}.*")
    rows = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    return rows[~rows["is_test"]] if "is_test" in rows else rows


def over_seeds(function, *arguments, n=5) -> np.ndarray:
    return np.array(Parallel(2)(delayed(function)(*arguments, s) for s in range(n)))


def squared_errors(name: str, seed: int) -> list[list[float]]:
    train, *tests = unrated_items(load(name), seed)
    fits = [
        Model().fit(train[IDS], train["rating"]) for Model in [fb.Baseline, *MODELS]
    ]
    return [
        [np.sum((fit.predict(test) - test["rating"]) ** 2) for fit in fits]
        for test in tests
    ]


def unrated() -> pd.DataFrame:
    rows = {}
    for name in ["full", "100K", *STARS]:
        errors = over_seeds(squared_errors, name).sum(axis=0) ** 0.5
        for kind, (baseline, *ours) in zip(["any", "rare"], errors, strict=True):
            rows[f"{name}, {kind}"] = np.divide(ours, baseline)
    names = [f"`{Model.__name__}`" for Model in MODELS]
    return pd.DataFrame(rows, names).T.map("{:.3f}".format)


def list_scores(name: str, seed: int) -> list[float]:
    # Most of the magazines' readers have one row, which `split_by_user` would keep.
    split = fb.split_random if name == "magazines" else fb.split_by_user
    train, test = split(load(name)[IDS], random_state=seed)
    test = test[test["user"].isin(train["user"].unique()[:5000])]
    if test.empty:
        return [np.nan, np.nan]
    users, model = test["user"].unique(), fb.ImplicitFM(random_state=seed).fit(train)
    lists = fb.most_popular(train, users), fb.recommend_all(model, train, users)
    return [fb.ranking_metrics(one, test)["ndcg"].mean() for one in lists]


def sparse_choices() -> pd.DataFrame:
    # A split of the two small sets has only a hit or two.
    n_splits = dict.fromkeys(CHOICES, 10) | {"book-crossing": 200, "magazines": 200}
    rows = {
        name: np.nanmean(over_seeds(list_scores, name, n=n), axis=0)
        for name, n in n_splits.items()
    }
    table = pd.DataFrame(rows, ["most popular", "`ImplicitFM()`"]).T
    ratios = (table.iloc[:, 1] / table.iloc[:, 0]).map("{:.2f}".format)
    return table.map("{:.4f}".format).assign(ratio=ratios)


def click_loss(spread: float, seed: int) -> float:
    X, clicked, new, chance = rare_clicks(seed, spread)
    guess = fb.GibbsFMClassifier().fit(X, clicked).predict_proba(new)[:, 1]
    return log_loss(chance, guess) / log_loss(chance, clicked.mean())


def clicks() -> pd.DataFrame:
    ratios = {s: over_seeds(click_loss, s, n=20) for s in (0, 0.5, 1)}
    rows = {s: [one.mean(), one.max()] for s, one in ratios.items()}
    table = pd.DataFrame(rows, ["mean", "worst"]).T.map("{:.4f}".format)
    return table.rename_axis("sd of the log-odds' biases")


def is_personal(seed: int) -> bool:
    return fb.Recommender().fit(noise_choices(seed)).is_personal_


def false_alarms() -> str:
    return f"`is_personal_` is true for {over_seeds(is_personal, n=100).sum()} of 100."


TABLES = {
    "unrated": unrated,
    "sparse choices": sparse_choices,
    "rare clicks": clicks,
    "noise": false_alarms,
}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        publish(title, TABLES[title]())
