"""`HierarchicalFM` and `GibbsFMClassifier` against myFM, as means over seeds 0 to 4."""

import os
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import publish
from joblib import Parallel, delayed
from record_peers import classifier, my_fm

import factorbook as fb
from factorbook.common.locations import ROOT
from factorbook.models.hierarchical.time_biases import LENGTHS, SHARED_BUCKET

SEEDS, IDS = range(5), ["user", "item"]
SWEEPS = [6, 8, 10, 12, 15, 20, 25, 30, 40, 60, 100, 200]
STEADY, ERRATIC = 0.7, 1.3
OTHER_STARS = ["anime", "book-crossing", "filmtrust", "magazines"]


@cache
def load(name: str):
    """Return the training rows, the test rows, and the users' and items' tables."""
    if name in ("ua", "u1"):
        users = fb.load_users_100k()
        users["postcode"] = users["postcode"].str[0]
        films = fb.load_films_100k()[["genres", "year"]]
        return *fb.load_movielens_100k(name), (users, films)
    split = {
        "full": fb.split_random,
        "full, latest": fb.split_latest,
        "full, by time": fb.split_by_time,
    }[name]
    return *split(fb.load_movielens()), (None, fb.load_films()[["genres", "year"]])


def ours(train, test, seed, tables=(None, None), times=False, **settings):
    X = train[IDS + ["timestamp"] * times]
    model = fb.HierarchicalFM(*tables, random_state=seed, **settings)
    return model.fit(X, train["rating"])


def our_ratings(train, test, seed, **settings):
    return ours(train, test, seed, **settings).predict(test)


def our_stars(train, test, seed, **settings):
    return ours(train, test, seed, **settings).predict_pmf(test).to_numpy()


def error(test: pd.DataFrame, found: np.ndarray) -> float:
    """Return the RMSE of ratings, or the log loss of chances."""
    r = test["rating"].to_numpy()
    if found.ndim == 1:
        return fb.rmse(r, found)
    given = (r >= 4).astype(int) if found.shape[1] == 2 else np.unique_inverse(r)[1]
    return float(-np.log(found[np.arange(len(r)), given]).mean())


def mean_error(method, train, test, seeds=SEEDS, **settings) -> float:
    runs = Parallel(2)(delayed(method)(train, test, seed, **settings) for seed in seeds)
    return float(np.mean([error(test, found) for found in runs]))


def timed(method, train, test) -> tuple[float, float]:
    """Return the mean error and the median seconds, one run at a time."""
    errors, seconds = [], []
    for seed in SEEDS:
        start = time.perf_counter()
        found = method(train, test, seed)
        seconds.append(time.perf_counter() - start)
        errors.append(error(test, found))
    return float(np.mean(errors)), float(np.median(seconds))


def accuracy() -> pd.DataFrame:
    rows = {}
    for name in ("ua", "u1", "full"):
        split = load(name)[:2]
        both = mean_error(our_ratings, *split, n_threads=1), mean_error(my_fm, *split)
        rows[f"RMSE on `{name}`, user and item columns"] = [*both, np.nan]
    for name, target in (("u1", "rating"), ("full", "rating"), ("u1", "stars")):
        *split, tables = load(name)
        method = our_ratings if target == "rating" else our_stars
        label = "RMSE" if target == "rating" else "log loss of the star"
        rows[f"{label} on `{name}`, with attributes and time"] = [
            mean_error(method, *split, tables=tables, times=True, n_threads=1),
            *(
                mean_error(my_fm, *split, target=target, tables=tables, kinds=kinds)
                for kinds in (list(LENGTHS), [SHARED_BUCKET])
            ),
        ]
    columns = ["`HierarchicalFM`", "myFM", "myFM, the day alone"]
    return pd.DataFrame(rows, columns).T.map("{:.4f}".format).replace("nan", "")


def speed() -> pd.DataFrame:
    train, test, _ = load("u1")
    validation = fb.split_random(train, 0.15, random_state=1)
    target = mean_error(my_fm, *validation, range(2))
    n = next(
        n
        for n in SWEEPS
        if mean_error(our_ratings, *validation, range(2), n_iter=n) <= target
    )
    races = {
        "RMSE, with history": (my_fm, {
            f"`HierarchicalFM(n_iter={one})`": partial(our_ratings, n_iter=one)
            for one in (n, 2 * n, 200)
        }),
    }  # fmt: skip
    for target, label in (("liked", "rating ≥ 4"), ("stars", "five stars")):
        peer = partial(my_fm, target=target, history=False)
        entry = {"`GibbsFMClassifier()`": partial(classifier, target=target)}
        races[f"log loss, {label}"] = peer, entry
    rows = []
    for race, (peer, entries) in races.items():
        theirs, slow = timed(peer, train, test)
        for name, method in entries.items():
            method(train[::20], test[:9], 0)  # loads the compiled code
            own, seconds = timed(method, train, test)
            figures = f"{own:.4f} {seconds:.2f} {theirs:.4f} {slow:.2f}".split()
            rows.append([race, name, *figures, f"{slow / seconds:.1f}"])
    columns = ["ours", "error", "s", "myFM's error", "myFM's s", "times as fast"]
    return pd.DataFrame(rows, columns=["race", *columns]).set_index("race")


def intervals() -> pd.DataFrame:
    rows = {}
    for name in ("u1", "full"):
        train, test, _ = load(name)
        sd = test["user"].map(train.groupby("user")["rating"].std()).to_numpy()
        r, groups = test["rating"].to_numpy(), (sd <= STEADY, sd > ERRATIC)
        for Model in (fb.GibbsFM, fb.HierarchicalFM):
            fits = (
                Model(random_state=s).fit(train[IDS], train["rating"]) for s in SEEDS
            )
            low, high = np.stack([fit.predict_interval(test) for fit in fits], axis=1)
            inside, width = (low <= r) & (r <= high), high - low
            rows[f"`{Model.__name__}` on `{name}`"] = [
                *(f"{inside[:, one].mean():.1%}" for one in groups),
                *(f"{width[:, one].mean():.2f}" for one in groups),
            ]
    columns = [f"{a}, {b}" for b in ("covered", "width") for a in ("steady", "erratic")]
    return pd.DataFrame(rows, columns).T


def gain_from_time() -> pd.DataFrame:
    rows = {}
    for name in ("full", "full, latest", "full, by time"):
        *split, tables = load(name)
        without, with_time = (
            mean_error(our_ratings, *split, tables=tables, times=times, n_threads=1)
            for times in (False, True)
        )
        rows[name] = [without, with_time, without - with_time]
    return pd.DataFrame(rows, ["without time", "with time", "gain"]).T.map(
        "{:.4f}".format
    )


def other_stars() -> pd.DataFrame:
    folder, rows = Path(os.environ["FACTORBOOK_RATINGS"]), {}
    paths = [ROOT / "tests" / "inputs" / "mostly-fives.csv"]
    for path in paths + [folder / f"{name}.csv" for name in OTHER_STARS]:
        train, test = fb.split_random(pd.read_csv(path))
        theirs = error(
            test, fb.Baseline().fit(train[IDS], train["rating"]).predict(test)
        )
        own = mean_error(our_ratings, train, test, n_threads=1)
        rows[path.stem] = [theirs, own, own / theirs]
    columns = ["`Baseline`", "`HierarchicalFM`", "ratio"]
    return pd.DataFrame(rows, columns).T.map("{:.4f}".format)


if __name__ == "__main__":
    publish("record speed", speed())
    publish("record", accuracy())
    publish("steadiness", intervals())
    publish("time", gain_from_time())
    publish("other stars", other_stars())
