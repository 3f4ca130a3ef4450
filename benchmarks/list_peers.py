"""The peers of `lists.py`, and the splits and the score that all the methods share."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import factorbook as fb
from factorbook.data.splits import split_visits

IDS = ["user", "item"]
type Scorer = Callable[[np.ndarray], np.ndarray]  # users' positions to their scores


@dataclass
class Task:
    """Rank the training items for each training user who has a hit among the rest."""

    train: pd.DataFrame
    held_out: pd.DataFrame
    liked_from: float
    n: int = 10
    metric: str = "ndcg"

    @cached_property
    def hits(self) -> pd.DataFrame:
        rows = self.liked(self.held_out)
        is_known = [rows[name].isin(self.train[name]) for name in IDS]
        # The published Gowalla figures count every test row.
        return rows if self.metric == "recall" else rows[is_known[0] & is_known[1]]

    @cached_property
    def ids(self) -> list[pd.Index]:
        return [pd.Index(self.train[name].unique()) for name in IDS]

    def liked(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["rating"] >= self.liked_from] if self.liked_from else rows

    def rows(self, which: str) -> pd.DataFrame:
        return self.liked(self.train) if which == "liked" else self.train

    def matrix(self, which: str) -> sparse.csr_matrix:
        rows = self.rows(which)
        cells = [one.get_indexer(rows[c]) for one, c in zip(self.ids, IDS, strict=True)]
        ones = np.ones(len(rows), np.float32)
        return sparse.csr_matrix((ones, cells), tuple(map(len, self.ids)))

    def lists(self, scorer: Scorer, most_users: int | None = None) -> pd.DataFrame:
        users, items = self.ids
        wanted, seen, best = (
            np.flatnonzero(users.isin(self.hits["user"])),
            self.matrix("all"),
            [],
        )
        wanted = wanted[:: len(wanted) // most_users + 1 if most_users else 1]
        for block in np.array_split(wanted, len(wanted) // 500 + 1):
            scores = scorer(block)
            scores[seen[block].nonzero()] = -np.inf
            top = np.argpartition(-scores, self.n)[:, : self.n]
            order = np.argsort(-np.take_along_axis(scores, top, 1))
            best.append(np.take_along_axis(top, order, 1).ravel())
        listed = items[np.concatenate(best)]
        return pd.DataFrame({"user": users[wanted].repeat(self.n), "item": listed})

    def score(self, lists: pd.DataFrame) -> float:
        hits = self.hits[self.hits["user"].isin(lists["user"])]
        return fb.ranking_metrics(lists, hits, self.n)[self.metric].mean()

    def quick_score(self, scorer: Scorer) -> float:
        return self.score(self.lists(scorer, most_users=3000))

    def share_listed(self, lists: pd.DataFrame) -> float:
        shown = lists[lists["user"].isin(self.hits["user"])]
        return shown["item"].nunique() / len(self.ids[1])


@cache
def tasks(name: str) -> tuple[Task, Task]:
    """Return the validation task, which is cut from the training rows, and the test."""
    data, _, how = name.partition(", ")
    if data == "gowalla":
        rows = pd.read_parquet(
            Path(os.environ["FACTORBOOK_RATINGS"], "gowalla.parquet")
        )
        train, test = rows.loc[~rows["is_test"], IDS], rows.loc[rows["is_test"], IDS]
        splits = fb.split_random(train, 0.1, 1), (train, test)
        return tuple(Task(*split, 0, 20, "recall") for split in splits)
    rows = _ratings(data)
    split = fb.split_latest if how == "latest" else fb.split_random
    if how == "random":  # recency would only mislead
        rows = rows.drop(columns="timestamp")
    # Too few return twice to tune on, so for visits the peers tune on random rows.
    train, test = split_visits(rows) if how == "visit" else split(rows)
    liked_from = 0 if data == "lastfm-plays" else train["rating"].median()
    return Task(*split(train, 0.2, 1), liked_from), Task(train, test, liked_from)


def _ratings(data: str) -> pd.DataFrame:
    if data == "full":
        return fb.load_movielens()
    if data == "100K":
        path = fb.data.movielens_100k.locate() / "u.data"
        return pd.read_csv(path, sep="\t", names=[*IDS, "rating", "timestamp"])
    return pd.read_csv(Path(os.environ["FACTORBOOK_RATINGS"], f"{data}.csv"))


def plain_ease(task: Task, which: str, penalty: float) -> Scorer:
    """Steck's formula, by the inverse on the users' side, which is the smaller."""
    X = task.matrix(which).astype(float)
    W = np.linalg.solve((X @ X.T).toarray() + penalty * np.eye(X.shape[0]), X.toarray())
    diagonal = np.asarray(X.multiply(W).sum(axis=0)).ravel()
    return lambda users: (X[users] @ X.T) @ W / (1 - diagonal)


def implicit_als(
    task: Task, which: str, rank: int, weight: float, penalty: float,
    sweeps: int = 15, seed: int = 0,
) -> Scorer:  # fmt: skip
    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(
            rank, penalty, weight, iterations=sweeps, num_threads=2, random_state=seed
        )
        model.fit(task.matrix(which), show_progress=False)
    return lambda users: model.user_factors[users] @ model.item_factors.T


@cache
def tuned(peer: Callable[..., Scorer], name: str) -> tuple:
    """Return the settings that do best on the validation rows."""
    task = tasks(name)[0]
    inputs = ["liked", "all"] if task.liked_from else ["all"]
    grid = product(inputs, [10, 30, 100, 200, 400, 1000, 3000, 30_000])
    if peer is implicit_als:
        shapes = [
            (2, 5),
            (2, 12),
            (2, 25),
            (4, 15),
            (4, 30),
            (4, 60),
            (10, 40),
            (10, 80),
        ]
        grid = ((i, k, *s) for i, k, s in product(inputs, [16, 32, 64, 128], shapes))
        if name == "gowalla":
            grid = product(inputs, [256], [30, 100], [10, 40])
    return max(grid, key=lambda one: task.quick_score(peer(task, *one)))
