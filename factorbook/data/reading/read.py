"""`read_ratings`: the one way in for a user's own file."""

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from factorbook.features.columns import latest_rows
from factorbook.options import Option, OptionError, pieces_of, spelled
from .formats import open_grid
from .long import LongReader
from .options import Choice, FileOptions, Unrated
from .reader import Reader
from .wide import WideReader

log = logging.getLogger("factorbook")


def read_ratings(
    path: str | os.PathLike[str],
    *,
    layout: Literal["long", "wide", "items-in-rows"] = "long",
    user: Choice = None,
    item: Choice = None,
    rating: Choice = None,
    timestamp: Choice = None,
    ignore: Collection[str | int] = (),
    unrated: Unrated = None,
    sheet: str | None = None,
    sep: str | None = None,
    quotes: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    yearfirst: bool = False,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a text, JSON, Excel or Parquet file: at most 2 GB and 50M rows.

    Ids are text, as typed. A row with no rating is left out.
    Of a repeated user–item pair, the latest is kept: by timestamp, and then by its
    place in the file. What was left out or assumed is logged, and is listed in
    `attrs["notes"]`. Anything ambiguous is an error that names the option to use.

    In a file with no rating column, each row is a choice, such as a click, and repeated
    pairs are all kept. A column named like `plays` or `clicks` then becomes `count`.

    Parameters
    ----------
    path : str or Path
    layout : "long", "wide" or "items-in-rows"
        A row for each rating; a row for each person and a column for each item; or a
        row for each item and a column for each person.
    user, item, rating, timestamp : a column's name, or its number counting from 1
        `timestamp=False` reads no dates. In a wide file, `user=False` numbers the
        people, and `item=False` numbers the items of one with no header.
        `rating=False` says that no column holds ratings.
    ignore : names or numbers of columns to leave out
    unrated : a number, a word, or a list of them
        What stands for no rating, such as −1. "none" says that every number is real.
    sheet : the sheet of a workbook that has several
    sep, quotes, decimal, dayfirst, yearfirst, encoding
        Needed only if the file leaves them in doubt.

    Returns
    -------
    DataFrame: `user`, `item`, then `rating` or `count` and `timestamp` if the file has
    them, then its other columns. Times that the file gives as numbers stay numbers.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("club.csv").write_text("Member;Film;Stars\\n007;Alien;4,5\\n")
    >>> fb.read_ratings("club.csv").to_dict("records")
    [{'user': '007', 'item': 'Alien', 'rating': 4.5}]
    """
    options = FileOptions(
        layout, user, item, rating, timestamp, ignore,
        unrated, sheet, sep, quotes, decimal, dayfirst, yearfirst, encoding,
    )  # fmt: skip
    return read_with_places(Path(path), options, needs_times=layout == "long")[0]


def read_with_places(
    path: Path,
    options: FileOptions,
    spell: Callable[[Option], str] = str,
    needs_times: bool = False,
) -> tuple[pd.DataFrame, Callable[[int], str]]:
    """Return the ratings, and a function that says where the n-th is in the file.

    `spell` writes the options that the notes name.
    """
    with naming(path):
        grid = open_grid(path.expanduser(), options)
        reader = (LongReader if options.layout == "long" else WideReader)(grid, options)
        table = reader.read()
        if table.empty:
            raise ValueError("None of its rows has a rating.")
        pairs = _pairs(table, reader)
        # A second rating replaces the first, but a second choice adds to it.
        has_repeats = "rating" in table and (np.diff(np.sort(pairs)) == 0).any()
        if has_repeats and options.layout == "long":  # a form's rows are in order
            needs_times |= (table["rating"].groupby(pairs).nunique() > 1).any()
        times = reader.times(needs_times or bool(options.timestamp))

    if times is not None:
        at = 2 + ("rating" in table or "count" in table)
        table.insert(at, "timestamp", times)
    if has_repeats:
        is_old = _superseded(table, pairs)
        reader.note(
            f"Earlier ratings of a repeated user–item pair, left out: {is_old.sum():,} "
            f"(the first is {grid.place(table.index[is_old.argmax()])})."
        )
        table = table[~is_old]
    rows, table = table.index, table.reset_index(drop=True)
    table.attrs["notes"] = tell(path, reader, spell)
    return table, lambda n: grid.place(rows[n])


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise OptionError(f"{path.name or path}: ", *pieces_of(error)) from None


def tell(path: Path, reader: Reader, spell: Callable[[Option], str]) -> list[str]:
    """Log what was left out or assumed, and return it."""
    notes = [spelled(note, spell) for note in [*reader.grid.notes, *reader.notes]]
    for note in notes:
        log.warning("%s: %s", path.name, note)
    return notes


def _pairs(table: pd.DataFrame, reader: Reader) -> np.ndarray:
    """Number the user–item pairs, and note any ids that look alike."""
    users, people = pd.factorize(table["user"])
    items, things = pd.factorize(table["item"])
    for role, ids in {"User": people, "Item": things}.items():
        folded = ids.str.normalize("NFKC").str.lower().str.removesuffix(".0")
        if folded.has_duplicates:
            alike = ids[folded == folded[folded.duplicated()][0]].tolist()
            reader.note(f"{role}s that differ only in spelling stay apart, as {alike}.")
    smallest = np.min_scalar_type(len(people) * len(things))  # it sorts faster
    return (users * len(things) + items).astype(smallest)


def _superseded(table: pd.DataFrame, pair: np.ndarray) -> np.ndarray:
    """Mark every rating of a pair but the latest."""
    is_old = np.ones(len(table), bool)
    is_old[latest_rows(pair, table.get("timestamp"))] = False
    return is_old
