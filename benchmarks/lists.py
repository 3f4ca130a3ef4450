"""`Recommender` and `ImplicitFM` against implicit's ALS and a plain EASE.

The peers' settings are chosen on validation rows. The test rows only report.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import in_new_process, peak_mb, publish
from list_peers import IDS, Scorer, Task, implicit_als, plain_ease, tasks, tuned

import factorbook as fb

SETS = [
    "full, random", "100K, random", "full, latest", "100K, latest",
    "full, visit", "100K, visit", "filmtrust", "anime", "lastfm-plays",
]  # fmt: skip
SEEDS, MARGIN = range(5), 0.01
# Choices, users, items.
SIZES = [(10**6, 20_000, 100_000), (10**7, 200_000, 100_000)]


def timed(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def cell(task: Task, each_seed: list[pd.DataFrame]) -> tuple[float, str]:
    score = np.mean([task.score(lists) for lists in each_seed])
    share = np.mean([task.share_listed(lists) for lists in each_seed])
    return score, f"{score:.4f} ({share:.1%})"


def our_lists(task: Task, seed: int, horizon="visit") -> tuple[float, pd.DataFrame]:
    seconds, club = timed(
        fb.Recommender(random_state=seed, horizon=horizon).fit, task.train
    )
    return seconds, club.recommend_all(n=task.n)


def plain_lists(task: Task, seed: int) -> pd.DataFrame:
    model = fb.ImplicitFM(random_state=seed).fit(task.train[IDS])
    return fb.recommend_all(model, task.train)


def contest(name: str) -> dict[str, str]:
    task = tasks(name)[1]
    als, ease = tuned(implicit_als, name), tuned(plain_ease, name)
    print(name, "implicit:", als, "EASE:", ease, flush=True)
    horizon = "session" if name.endswith("latest") else "visit"
    seconds, ours = zip(
        *(our_lists(task, seed, horizon) for seed in SEEDS), strict=True
    )
    cells = {
        "most popular": cell(task, [fb.most_popular(task.train)]),
        "implicit": cell(
            task, [task.lists(implicit_als(task, *als, seed=s)) for s in SEEDS]
        ),
        "EASE": cell(task, [task.lists(plain_ease(task, *ease))]),
        "`ImplicitFM()`": cell(task, [plain_lists(task, seed) for seed in SEEDS]),
        "`Recommender()`": cell(task, ours),
    }
    better_peer = max(cells[peer][0] for peer in ("implicit", "EASE"))
    return {method: text for method, (_, text) in cells.items()} | {
        "over the better peer": f"{cells['`Recommender()`'][0] / better_peer - 1:+.1%}",
        "our fit, s": f"{np.median(seconds):.1f}",
    }


def use_of_times(name: str) -> dict[str, str]:
    task = tasks(name)[1]
    timeless = replace(task, train=task.train.drop(columns="timestamp"))
    entrants = {
        "the default": (task, "visit"),
        "without the times": (timeless, "visit"),
        '`horizon="session"`': (task, "session"),
    }
    return {
        label: f"{cell(task, [our_lists(given, s, horizon)[1] for s in SEEDS])[0]:.4f}"
        for label, (given, horizon) in entrants.items()
    }


def on_gowalla(method: str, settings: tuple) -> dict[str, str]:
    task = tasks("gowalla")[1]
    if method == "implicit":
        seconds, scorer = timed(implicit_als, task, *settings)
        lists = task.lists(scorer)
    else:
        seconds, lists = our_lists(task, 0)
    found = fb.ranking_metrics(lists, task.hits, task.n).mean()
    return {
        "Recall@20": f"{found['recall']:.4f}",
        "NDCG@20": f"{found['ndcg']:.4f}",
        "places listed": f"{task.share_listed(lists):.1%}",
        "fit, s": f"{seconds:.0f}",
        "peak MB": f"{peak_mb():,}",
    }


def implicit_fm(
    task: Task, which: str, rank: int, weight: float, penalty: float,
    sweeps: int, seed: int = 0,
) -> Scorer:  # fmt: skip
    """The same loss as implicit's, whose weight for a choice is our 1 + confidence."""
    model = fb.ImplicitFM(rank, weight - 1, penalty, sweeps, 2, seed)
    model.fit(task.rows(which)[IDS])

    def scorer(users):
        who = model.users_.positions(task.ids[0][users])
        what = model.items_.positions(task.ids[1])
        return (model.U_[who] * (who >= 0)[:, None]) @ model.V_[what].T * (what >= 0)

    return scorer


def race(name: str) -> list[dict[str, object]]:
    """Give each the fewest sweeps that come near implicit's full run, on validation."""
    (valid, test), settings = tasks(name), tuned(implicit_als, name)
    seeds = SEEDS[:1] if name == "gowalla" else SEEDS

    def quality(method, sweeps):
        runs = [method(valid, *settings, sweeps, seed) for seed in seeds[:3]]
        return np.mean([valid.score(valid.lists(one, 10_000)) for one in runs])

    goal = (1 - MARGIN) * quality(implicit_als, 15)
    entrants = [("implicit", implicit_als, 15)] + [
        (label, method, next(n for n in range(1, 40) if quality(method, n) >= goal))
        for label, method in [("implicit", implicit_als), ("`ImplicitFM`", implicit_fm)]
    ]
    rows = []
    for label, method, sweeps in entrants:
        runs = [timed(method, test, *settings, sweeps, seed) for seed in seeds]
        score = np.mean([test.score(test.lists(scorer)) for _, scorer in runs])
        rows.append(
            {"set": name, "library": label, "rank": settings[1], "sweeps": sweeps}
            | {"test score": f"{score:.4f}", "s": np.median([s for s, _ in runs])}
        )
    ratios = " / ".join(f"{row['s'] / rows[-1]['s']:.1f}" for row in rows[:2])
    return [
        row | {"s": f"{row['s']:.3g}", "times as fast": ratios * (row is rows[-1])}
        for row in rows
    ]


def serving() -> str:
    ratings = fb.load_movielens()
    fit, club = timed(fb.Recommender().fit, ratings, None, fb.load_films()[["label"]])
    gibbs = fb.GibbsFM().fit(ratings[IDS], ratings["rating"])
    with tempfile.TemporaryDirectory() as folder:
        fb.save(club, path := Path(folder, "club.npz"))
        size, (load, club) = path.stat().st_size, timed(fb.load, path)
    first = timed(club.recommend, 1)[0]
    old, new = [], []
    for users in np.array_split(ratings["user"].unique()[::7], 8):  # in turn
        old += [timed(fb.recommend, gibbs, ratings, user)[0] for user in users]
        new += [timed(club.recommend, user)[0] for user in users]
    old_ms, new_ms = 1000 * np.median(old), 1000 * np.median(new)
    return (
        f"The fit takes {fit:.1f} s. The file has {size / 1e6:.0f} MB and loads in "
        f"{load:.2f} s, and the first list takes {1000 * first:.0f} ms. After that "
        f"a list with intervals takes {new_ms:.1f} ms. `fb.recommend` with `GibbsFM` "
        f"and no intervals takes {old_ms:.0f} ms: {old_ms / new_ms:.1f} times as long."
    )


def simulated(size: tuple[int, int, int]) -> pd.DataFrame:
    """Simulate long-tailed choices, in which each user keeps to a few niches."""
    (n_rows, n_users, n_items), rng = size, np.random.default_rng(0)
    user, item = (
        rng.choice(n, n_rows, p=(fame := rng.lognormal(0, spread, n)) / fame.sum())
        for n, spread in [(n_users, 1.1), (n_items // 100, 1.6)]
    )
    niche = (user + rng.geometric(0.3, n_rows)) % 100
    return pd.DataFrame({"user": user, "item": 100 * item + niche})


def copies_of_full(n: int) -> pd.DataFrame:
    """Repeat the shipped ratings, with new users for each copy."""
    full = fb.load_movielens()
    return pd.concat([full.assign(user=full["user"] + 1000 * k) for k in range(n)])


def at_scale(Model: type, make, size) -> dict[str, float]:
    rows = make(size)
    Model().fit(rows[:3000])  # loads the compiled code
    seconds = timed(Model().fit, rows)[0]
    return {"seconds": round(seconds, 1), "peak MB, data included": peak_mb()}


def scaling() -> pd.DataFrame:
    runs = {
        size[0]: in_new_process(at_scale, fb.ImplicitFM, simulated, size)
        for size in SIZES
    }
    table = pd.DataFrame({f"{n:,} choices": run for n, run in runs.items()})
    table["ratio"] = (table.iloc[:, 1] / table.iloc[:, 0]).round(1)
    return table.map("{:,g}".format)


def recommender_scaling() -> pd.DataFrame:
    rows = {}
    for name, (make, *sizes) in {
        "`full`, and ten copies of it": (copies_of_full, 1, 10),
        "10⁵ and 10⁶ simulated choices": (simulated, (10**5, 2000, 100_000), SIZES[0]),
        "10⁶ and 10⁷ simulated choices": (simulated, *SIZES),
    }.items():
        small, large = (
            in_new_process(at_scale, fb.Recommender, make, size)["seconds"]
            for size in sizes
        )
        rows[name] = {
            "s": small,
            "s, with ten times the rows": large,
            "ratio": round(large / small, 1),
        }
    return pd.DataFrame(rows).T


def gowalla() -> pd.DataFrame:
    settings = tuned(implicit_als, "gowalla")
    print("gowalla implicit:", settings, flush=True)
    methods = ["implicit", "`Recommender()`"]
    return pd.DataFrame({m: in_new_process(on_gowalla, m, settings) for m in methods}).T


TABLES = {
    "lists": lambda: pd.DataFrame({name: contest(name) for name in SETS}).T,
    "visits": lambda: pd.DataFrame({name: use_of_times(name) for name in SETS[4:6]}).T,
    "gowalla": gowalla,
    "choice race": lambda: pd.DataFrame(
        [row for name in [*SETS[:2], "gowalla"] for row in race(name)]
    ).set_index("set"),
    "serving": serving,
    "choice scaling": scaling,
    "recommender scaling": recommender_scaling,
}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        publish(title, TABLES[title]())
