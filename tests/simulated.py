"""Simulated ratings whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd

import factorbook as fb

IDS = ["user", "item"]
INPUTS = Path(__file__).with_name("inputs")


def stored(name):
    """One of the simulated sets in `inputs`, none of which is like MovieLens."""
    return pd.read_csv(INPUTS / f"{name}.csv")


def few_rows(seed):
    """About 170 training rows and 70 test rows, with next to no taste in them."""
    rows = planted(n_users=20, n_items=20, taste=0.1, noise=0.7, seed=seed)
    return fb.split_random(rows, 0.3)


def in_order(ratings, shares):
    """Give the stars 1, 2, ... these shares of the rows, keeping the ratings' order."""
    place = ratings["rating"].rank(pct=True, method="first")
    return ratings.assign(rating=1.0 + np.searchsorted(np.cumsum(shares[:-1]), place))


def planted(
    n_users=60, n_items=40, density=0.6, offsets=0.4, taste=0.5, noise=0.2, seed=0
):
    """Ratings near 5 from offsets and rank-2 factors, with their `truth`."""
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(0, offsets, n) for n in (n_users, n_items))
    U, V = (rng.uniform(-1, 1, (n, 2)) for n in (n_users, n_items))
    table = 5 + a[:, None] + b + 2 * taste * U @ V.T
    user, item = np.nonzero(rng.random(table.shape) < density)
    truth = table[user, item]
    rating = truth + rng.normal(0, noise, len(truth))
    return pd.DataFrame(
        {"user": user + 100, "item": item + 100, "rating": rating, "truth": truth}
    )


def clubs(n_users=90, n_items=60, inside=0.5, outside=0.02, seed=0):
    """Choices by three clubs. A user's or an item's club is its id modulo 3."""
    same = np.arange(n_users)[:, None] % 3 == np.arange(n_items) % 3
    draws = np.random.default_rng(seed).random(same.shape)
    return pd.DataFrame(
        np.argwhere(draws < np.where(same, inside, outside)), columns=IDS
    )


def club_labels(ids):
    """A table of attributes that names each id's club."""
    return pd.DataFrame({"club": ["abc"[one % 3] for one in ids]}, ids)


def rare_clicks(seed, spread, n=20_000):
    """Half a per cent of clicks by 1,000 users on 200 items, whose offsets have that
    `spread`. Return the rows and clicks, then new rows and their true chances."""
    rng = np.random.default_rng(seed)
    user, item = rng.integers(1000, size=2 * n), rng.integers(200, size=2 * n)
    odds = np.exp(spread * (rng.normal(size=1000)[user] + rng.normal(size=200)[item]))
    chance = 1 / (1 + 199 * odds.mean() / odds)
    X = pd.DataFrame({"user": user, "item": item})
    return X[:n], rng.random(n) < chance[:n], X[n:], chance[n:]


def noise_choices(seed):
    """400 choices by 40 users among 30 items, with no taste and no favourites."""
    rng = np.random.default_rng(seed)
    return {"user": rng.integers(40, size=400), "item": rng.integers(30, size=400)}


def log_loss(chance, guess):
    return -np.mean(chance * np.log(guess) + (1 - chance) * np.log1p(-guess))


def unrated_items(rows, seed):
    """Return training rows and two tests: a tenth of the items, and the rare items that
    a random split leaves with no rating."""
    ids = rows["item"].unique()
    new = np.random.default_rng(seed).choice(ids, len(ids) // 10, replace=False)
    train, test = fb.split_random(rows[~rows["item"].isin(new)], random_state=seed)
    return train, rows[rows["item"].isin(new)], test[~test["item"].isin(train["item"])]
