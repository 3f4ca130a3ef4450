"""Which column is the user, the item, the time or the title, and what a repeat means.

Models, splits, metrics, lists and the reader of files all ask here.

A rating is an opinion, so a later one of the same pair replaces the earlier. A choice,
a count or a click is an event, so repeats add up. So do ratings that a model reads with
their context, such as the time of day.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Positions, holds_fractions
from .times import holds_words, time_order
from .vocabulary import Vocabulary

_PEOPLE = (
    *("user", "customer", "member", "person", "student", "respondent", "reviewer"),
    *("rater", "participant", "viewer"),
)
_THINGS = (
    *("item", "movie", "film", "product", "book", "song", "track", "game", "show"),
    *("anime", "joke"),
)
_TITLES = ["title", *(word + end for word in _THINGS for end in ("title", "name"))]
# These could be something else, so they count only if they complete a pair.
LAST_RESORTS = {
    "user": [
        ["name", "yourname", "fullname"],
        ["nickname", "nick", "alias", "pseudonym"],
        ["email", "emailaddress"],
    ],
    "item": [["parentasin", "businessid", "artistid", "artist"]],
}
# A column with a name from an earlier list is preferred to one from a later.
NAMES = {
    "user": [
        ["uid", *(f"{word}id" for word in _PEOPLE)],
        [*_PEOPLE, *(f"{word}name" for word in _PEOPLE)],
        *LAST_RESORTS["user"],
    ],
    "item": [
        ["iid", "isbn", "asin", "stockcode", *(f"{word}id" for word in _THINGS)],
        list(_THINGS),
        _TITLES,
        *LAST_RESORTS["item"],
    ],
    "rating": [
        [
            *("rating", "ratings", "score", "stars"),
            *("starrating", "userrating", "bookrating"),
        ],
        ["overall", "yourrating", "myrating", "yourated"],
    ],
    "count": [
        ["count", "playcount", "plays", "listens", "clicks", "views", "visits"],
        ["quantity", "qty"],
    ],
    "timestamp": [
        ["timestamp", "datetime", "ratedat", "ratedon", "daterated", "ratingdate"],
        ["date"],
        ["time"],
        ["unixreviewtime", "completiontime"],
    ],
}
# The first is preferred.
TITLES = ["label", *_TITLES, "name", *_THINGS, "titel", "titre", "título", "titolo"]


class Columns(NamedTuple):
    """The names of a table's columns, by role. The last three may be None."""

    user: Hashable
    item: Hashable
    rating: Hashable | None
    amount: Hashable | None  # the count
    time: Hashable | None


def plain(name: object) -> str:
    """Reduce "Movie ID", "Rating (1-5)" or RecBole's "user_id:token" to its letters."""
    return re.sub(r":(token|float)(_seq)?$|\(.*\)|[\W_]", "", str(name)).casefold()


def is_named(role: str, name: Hashable) -> bool:
    """Say whether `name` is a usual one for the role."""
    letters = plain(name)
    return any(letters in tier for tier in NAMES[role])


def named_columns(role: str, names: Sequence[Hashable]) -> list[int]:
    """Return the positions of the columns that have the most usual name for a role."""
    letters = [*map(plain, names)]
    tiers = ([i for i, n in enumerate(letters) if n in tier] for tier in NAMES[role])
    return next((tier for tier in tiers if tier), [])


def column_named(role: str, names: Iterable[Hashable]) -> Hashable | None:
    """Return the column called `role`, or else the one with its most usual name."""
    names = list(names)
    if role in names:
        return role
    return next((names[i] for i in named_columns(role, names)), None)


def time_column(table: pd.DataFrame) -> Hashable | None:
    """Return the column of times, if any. One that holds "morning" is a feature."""
    return column_named("timestamp", [n for n in table if is_time(table[n])])


def is_time(column: pd.Series) -> bool:
    """Say whether a column is named as a time, and could hold times."""
    return is_named("timestamp", column.name) and not holds_words(column)


def named_pair(names: Iterable[Hashable]) -> dict[str, Hashable]:
    """Return the column of the "user" and of the "item", where a name settles it."""
    names = list(names)
    found = {role: column_named(role, names) for role in ("user", "item")}
    is_whole = None not in found.values()
    return {
        role: name
        for role, name in found.items()
        if name is not None
        and (is_whole or not any(plain(name) in tier for tier in LAST_RESORTS[role]))
    }


def find_pair(names: Iterable[Hashable]) -> tuple[Hashable, Hashable]:
    """Return the user's and the item's column, by their names or else their order."""
    names = list(names)
    found = named_pair(names)
    rest = (name for name in names if name not in found.values())
    user, item = (found[r] if r in found else next(rest) for r in ("user", "item"))
    return user, item


def find_columns(table: pd.DataFrame, label: str) -> Columns:
    """Find the user and the item by name, or by order if no other column is left."""
    rating, count = (column_named(role, table) for role in ("rating", "count"))
    time = time_column(table)
    if table.shape[1] == 2 and plain(time) == "date":  # a day can be an item
        time = None
    rest = [name for name in table if name not in (rating, count, time)]
    named = named_pair(rest).values()
    if len(named) < 2 and len(rest) != 2:
        raise ValueError(
            f"{label} needs columns named 'user' and 'item', or just two columns of "
            f"ids; it has {table.shape[1]} feature(s): {list(table.columns)}."
        )
    user, item = find_pair(rest)
    for name in (user, item):
        if name not in named and holds_fractions(table[name]):
            raise ValueError(
                f"The column {name!r} of {label} holds fractions, and a user or an "
                "item is an id. For numbers, use a factorization machine."
            )
    return Columns(user, item, rating, count, time)


def title_columns(table: pd.DataFrame) -> list[Hashable]:
    """In a table with a row for each id, list the columns to show and not to fit.

    The best comes first. Only a `title` needs no more than its name: a `label` that is
    "indie" or "major" is an attribute, and so is one that is a number.
    """

    def is_title(column: pd.Series) -> bool:
        filled = column.dropna().infer_objects()
        is_varied = 2 * filled.astype(str).nunique() > len(filled)
        return plain(column.name) == "title" or (is_varied and filled.dtype.kind == "O")

    named = [name for title in TITLES for name in table if plain(name) == title]
    return [name for name in named if is_title(table[name])]


def pair_numbers(users: pd.Series, items: pd.Series) -> Positions:
    """Give the rows of one user–item pair one number, and no other row the same."""
    user, item = (Vocabulary(ids).positions(ids) for ids in (users, items))
    return user * (item.max() + 1) + item


def latest_rows(pair: Positions, times: pd.Series | None) -> Positions | slice:
    """Pick each pair's latest rating, in the rows' order. Ties go to the last row."""
    if np.diff(np.sort(pair)).all():
        return slice(None)
    order, is_last = by_pair_and_time(pair, time_order(times, len(pair)))
    return np.sort(order[is_last])


def by_pair_and_time(pair: Positions, times: Floats) -> tuple[Positions, np.ndarray]:
    """Return the rows' order, and mark each pair's latest. Ties go to the last."""
    order = np.lexsort((times, pair))
    return order, np.append(np.diff(pair[order]) != 0, True)
