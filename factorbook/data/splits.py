"""Ways to hold ratings out (chapters 1 and 15)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from factorbook.common.arrays import Positions, in_plain_type, name_row
from factorbook.features.columns import (
    find_columns,
    latest_rows,
    named_pair,
    pair_numbers,
    time_column,
)
from factorbook.features.times import checked_times, later_visits, seconds_in
from factorbook.features.vocabulary import Vocabulary

type Split = tuple[pd.DataFrame, pd.DataFrame]


def split_random(
    ratings: pd.DataFrame, test_size: float = 0.2, random_state: int | None = 0
) -> Split:
    """Send each row to the test set with probability `test_size`.

    Parameters
    ----------
    ratings : DataFrame
    test_size : float between 0 and 1
    random_state : int or None

    Returns
    -------
    train, test : DataFrames
        Copies that keep the rows' order and index. A repeated user–item pair stays
        on one side.

    Examples
    --------
    >>> train, test = fb.split_random(fb.load_movielens())
    >>> round(len(test) / (len(train) + len(test)), 2)
    0.2
    """
    _check(ratings, test_size)
    draws = np.random.default_rng(random_state).random(len(ratings))
    return _cut(ratings, draws[_pairs(ratings)] < test_size)


def split_by_user(
    ratings: pd.DataFrame, test_size: float = 0.2, random_state: int | None = 0
) -> Split:
    """Hold out the share `test_size` of every user's ratings, chosen at random.

    The share is rounded to whole ratings, and every user keeps one for training.

    Parameters
    ----------
    ratings : DataFrame with a `user` column
    test_size : float between 0 and 1
    random_state : int or None

    Returns
    -------
    train, test : DataFrames
        Copies that keep the rows' order and index. A repeated user–item pair stays
        on one side.

    Examples
    --------
    >>> train, test = fb.split_by_user(fb.load_movielens())
    >>> train["user"].nunique(), test["user"].nunique()
    (671, 671)
    """
    _check(ratings, test_size)
    return _cut_each_user(ratings, test_size, random_state)


def split_by_time(ratings: pd.DataFrame, test_size: float = 0.2) -> Split:
    """Hold out the latest ratings, by the `timestamp` column.

    Ratings made at one instant stay together, so every test pair's last rating
    is later than every training rating.

    Parameters
    ----------
    ratings : DataFrame with a `timestamp` column of numbers or dates
    test_size : float between 0 and 1

    Returns
    -------
    train, test : DataFrames
        Copies that keep the rows' order and index. A repeated user–item pair stays
        on one side.

    Examples
    --------
    >>> past, future = fb.split_by_time(fb.load_movielens())
    >>> print(past["timestamp"].max() < future["timestamp"].min())
    True
    """
    _check(ratings, test_size)
    times = _times(ratings)
    last_for_training = times.quantile(1 - test_size, interpolation="lower")
    pairs = _pairs(ratings)
    is_late = np.bincount(pairs, (times > last_for_training).to_numpy(bool)) > 0
    return _cut(ratings, is_late[pairs])


def split_latest(
    ratings: pd.DataFrame, test_size: float = 0.2, random_state: int | None = 0
) -> Split:
    """Hold out the latest share `test_size` of every user's ratings.

    The share is rounded to whole ratings, and every user keeps one for training.
    Each user has their own cut, so one user's training rows can be later than
    another's test rows.

    Parameters
    ----------
    ratings : DataFrame with a `user` column, and a `timestamp` of numbers or dates
    test_size : float between 0 and 1
    random_state : int or None
        Shuffles the ratings that a user made at one instant.

    Returns
    -------
    train, test : DataFrames
        Copies that keep the rows' order and index. A repeated user–item pair stays
        on one side, and counts once, at its latest time.

    Examples
    --------
    >>> past, future = fb.split_latest(fb.load_movielens())
    >>> last = past.groupby("user")["timestamp"].max()
    >>> print((last <= future.groupby("user")["timestamp"].min()).all())
    True
    """
    _check(ratings, test_size)
    return _cut_each_user(ratings, test_size, random_state, _times(ratings))


def split_visits(ratings: pd.DataFrame, test_size: float = 0.2) -> Split:
    """Hold out the later visits of the users who came back after a day or more.

    Those are the last, and any that begins in the user's latest share `test_size`. A
    repeated pair counts once, at its latest time. Either part may be empty.
    """
    _check(ratings, test_size)
    pairs, times = _pairs(ratings), _times(ratings)
    latest = latest_rows(pairs, times)
    is_held = np.empty(pairs.max() + 1, bool)
    is_held[pairs[latest]] = later_visits(
        _users(ratings)[latest], seconds_in(times)[latest], test_size
    )
    return ratings[~is_held[pairs]].copy(), ratings[is_held[pairs]].copy()


def _cut_each_user(
    ratings: pd.DataFrame,
    test_size: float,
    random_state: int | None,
    times: pd.Series | None = None,
) -> Split:
    """Hold out a share of each user's pairs: the latest, or with no times any."""
    pairs = _pairs(ratings)
    users = np.zeros(pairs.max() + 1, int)
    users[pairs] = _users(ratings)
    queue = np.random.default_rng(random_state).random(len(users)).argsort()
    if times is not None:
        latest = times.groupby(pairs).max().rank(method="dense").to_numpy(int)
        # A stable sort leaves the ties shuffled.
        queue = queue[np.argsort(-latest[queue], kind="stable")]
    place = np.empty_like(queue)
    place[queue] = pd.Series(queue).groupby(users[queue]).cumcount()
    counts = np.bincount(users)[users]
    held_out = place < np.minimum(np.round(test_size * counts), counts - 1)
    return _cut(ratings, held_out[pairs])


def _users(ratings: pd.DataFrame) -> Positions:
    """Number the users. A table needs no items to be split by them."""
    name = named_pair(ratings).get("user") or find_columns(ratings, "ratings").user
    return Vocabulary(ratings[name]).positions(ratings[name])


def _times(ratings: pd.DataFrame) -> pd.Series:
    """Return the column of times, if it can be sorted by time."""
    if (name := time_column(ratings)) is None:
        raise ValueError(f"No 'timestamp' column among {list(ratings.columns)}.")
    times = in_plain_type(checked_times(ratings[name]))
    if times.isna().any():
        row = name_row(times, int(times.isna().argmax()))
        raise ValueError(f"The timestamp in {row} is missing.")
    return times


def _pairs(ratings: pd.DataFrame) -> Positions:
    """Number the distinct user–item pairs, and return each row's number."""
    try:
        user, item = find_columns(ratings, "ratings")[:2]
    except ValueError:  # any other table is split by its rows
        return np.arange(len(ratings))
    return pd.factorize(pair_numbers(ratings[user], ratings[item]))[0]


def _check(ratings: pd.DataFrame, test_size: float) -> None:
    if not 0 < test_size < 1:
        raise ValueError(f"test_size must be between 0 and 1, got {test_size!r}.")
    if len(ratings) == 0:
        raise ValueError("There are no rows to split.")


def _cut(ratings: pd.DataFrame, held_out: NDArray[np.bool_]) -> Split:
    if held_out.all() or not held_out.any():
        emptied = "training" if held_out.all() else "test"
        raise ValueError(
            f"This split of {len(ratings)} rows leaves the {emptied} set empty. "
            "Change test_size, or use more ratings."
        )
    return ratings[~held_out].copy(), ratings[held_out].copy()
