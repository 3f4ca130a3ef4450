"""What all top-N lists share: their users, their table, and the popular list."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
import pandas as pd

from factorbook.common.arrays import Positions
from factorbook.common.progress import progress
from factorbook.evaluation.ranking import best_positions
from factorbook.features.unknown_ids import warn
from factorbook.features.vocabulary import Vocabulary

type Lists = tuple[Positions, pd.DataFrame]  # whose each row is, and the rows


class UnknownUserWarning(UserWarning):
    """A list is not personal, because the model has never seen its user.

    Examples
    --------
    >>> import warnings
    >>> train, _ = fb.load_corner()
    >>> model = fb.Baseline(3).fit(train, train["rating"])
    >>> with warnings.catch_warnings(action="ignore", category=fb.UnknownUserWarning):
    ...     len(fb.recommend(model, train, user="a visitor"))
    10
    """


def distinct(users: Iterable[object] | None, everyone: Vocabulary) -> pd.Series:
    """Return the users who are to get lists, once each."""
    if users is not None and not pd.api.types.is_list_like(users):
        raise ValueError(f"users must be a list of ids, got {users!r}.")
    ids = (everyone if users is None else Vocabulary(users)).ids
    if ids.empty:
        raise ValueError("users is empty, so there are no lists to make.")
    return pd.Series(ids.infer_objects() if ids.inferred_type == "integer" else ids)


def user_positions(known: Vocabulary, users: list[object], outcome: str) -> Positions:
    """Return each user's position, or -1 with a warning that ends in `outcome`."""
    positions = known.positions(users)
    if unknown := [users[n] for n in np.flatnonzero(positions < 0)]:
        more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        message = f"The model has not seen user {unknown[0]!r}{more}, so {outcome}"
        warn(message, UnknownUserWarning)
    return positions


def top_n(scores: np.ndarray, n: int) -> tuple[Positions, Positions]:
    """Return the user and the item of each of the n best finite scores in every row."""
    best = [best_positions(row, n) for row in scores]
    return np.repeat(np.arange(len(best)), [*map(len, best)]), np.concatenate(best)


def popular_items(counts: pd.Series, seen: Iterable[set], n: int) -> list[list]:
    """List the n most counted items outside each set. Ties go to the earlier item."""
    order = counts.sort_values(ascending=False, kind="stable").index.tolist()
    return [list(islice((i for i in order if i not in own), n)) for own in seen]


def all_lists(
    users: pd.Series, size: int, lists_for: Callable[[slice], Lists]
) -> pd.DataFrame:
    """Make the lists of `size` users at a time, and add `user` and `rank`."""
    tables = []
    for start in progress(range(0, len(users), size), "lists"):
        who, rows = lists_for(slice(start, start + size))
        rows.insert(0, "rank", np.arange(len(who)) - np.searchsorted(who, who) + 1)
        rows.insert(0, "user", users.iloc[start + who].to_numpy())
        tables.append(rows)
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
