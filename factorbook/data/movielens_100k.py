"""MovieLens 100K, which may not be redistributed and so is read or downloaded."""

import csv
import os
from collections.abc import Mapping
from itertools import compress
from pathlib import Path

import pandas as pd
import pooch

from .movielens import labelled
from .splits import Split

URL = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"
CHECKSUM = "md5:0e33842e24a9c977be4e0107933c0723"
FOLDER_VARIABLE = "FACTORBOOK_ML100K"
SPLITS = ("ua", "ub", "u1", "u2", "u3", "u4", "u5")
COLUMNS = dict.fromkeys(["user", "item", "rating", "timestamp"], "int64")
GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama "
    "Fantasy Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)


def load_movielens_100k(
    split: str = "ua", folder: str | os.PathLike[str] | None = None
) -> Split:
    """Load one of MovieLens 100K's own splits.

    Parameters
    ----------
    split : "ua", "ub", or "u1" to "u5"
    folder : str, Path or None
        The unzipped set. By default it is the folder that `FACTORBOOK_ML100K` names.
        With neither, the set is downloaded once into the user's cache.

    Returns
    -------
    train, test : DataFrames: `user`, `item`, `rating`, `timestamp`

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> train, test = fb.load_movielens_100k("ua")
    >>> len(train), len(test)
    (90570, 9430)
    """
    if split not in SPLITS:
        raise ValueError(f"split must be one of {', '.join(SPLITS)}; got {split!r}.")
    home = locate(folder)
    parts = (_read(home / f"{split}.{p}", COLUMNS, r"\s+") for p in ("base", "test"))
    train, test = (rows.astype({"rating": float}) for rows in parts)
    return train, test


def load_films_100k(folder: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """Load the films of MovieLens 100K. Their ids are not those of `load_films`.

    Parameters
    ----------
    folder : str, Path or None
        As in `load_movielens_100k`.

    Returns
    -------
    DataFrame indexed by `item`: `title`, `year`, `genres` (as `a|b`) and `label`
        `label` is for display. One film has no title or year, and its label gives
        the id.

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> fb.load_films_100k().loc[127, ["label", "genres"]].tolist()
    ['The Godfather (1972)', 'Action|Crime|Drama']
    """
    genres = GENRES.split()
    texts = dict.fromkeys(["title", "released", "on video", "address"], "str")
    types = {"item": "int64"} | texts | dict.fromkeys(genres, "int64")
    rows = _read(locate(folder) / "u.item", types, "|").set_index("item")
    # The year in the title is the film's own. `released` can be that of a reissue.
    parts = rows["title"].str.extract(r"^(?P<title>.*?)(?: \((?P<year>\d{4})\).*)?$")
    films = parts.assign(
        title=parts["title"].mask(parts["title"] == "unknown"),
        year=parts["year"].astype(float),
        genres=["|".join(compress(genres, has)) for has in rows[genres].to_numpy()],
    )
    return labelled(films)


def load_users_100k(folder: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """Load what the users of MovieLens 100K said about themselves.

    Parameters
    ----------
    folder : str, Path or None
        As in `load_movielens_100k`.

    Returns
    -------
    DataFrame indexed by `user`: `age`, `gender`, `occupation` and `postcode`
        `postcode` is text, since some start with 0 and some have letters.

    References
    ----------
    Harper and Konstan (2015), *The MovieLens datasets: history and context*.

    Examples
    --------
    >>> fb.load_users_100k().shape
    (943, 4)
    """
    texts = dict.fromkeys(["gender", "occupation", "postcode"], "str")
    types = {"user": "int64", "age": "int64"} | texts
    return _read(locate(folder) / "u.user", types, "|").set_index("user")


def locate(folder: str | os.PathLike[str] | None = None) -> Path:
    """Return the folder that holds the set's files, after downloading it if need be."""
    return Path(folder or os.environ.get(FOLDER_VARIABLE) or _download()).expanduser()


def _download() -> Path:
    cache = Path(pooch.os_cache("factorbook"))
    try:
        pooch.retrieve(
            URL, CHECKSUM, "ml-100k.zip", cache, pooch.Unzip(extract_dir="unzipped")
        )
    except (OSError, ValueError) as error:  # ValueError is a wrong checksum
        raise OSError(
            f"Could not download MovieLens 100K from {URL}: {error}\n"
            "Get ml-100k.zip another way, unzip it, and pass its folder as folder=... "
            f"or set {FOLDER_VARIABLE} to it."
        ) from error
    return cache / "unzipped" / "ml-100k"


def _read(path: Path, types: Mapping[str, str], sep: str) -> pd.DataFrame:
    """Read a table with these columns and types."""
    if not path.is_file():
        raise FileNotFoundError(
            f"{path.parent} has no {path.name}. Name the unzipped ml-100k folder."
        )
    try:
        text = {"dtype": "str", "encoding": "latin-1", "quoting": csv.QUOTE_NONE}
        rows = pd.read_csv(path, sep=sep, header=None, **text)
        return rows.set_axis(list(types), axis="columns").astype(types)
    except ValueError as error:
        raise ValueError(
            f"{path} is not as GroupLens publishes it: {len(types)} values a line, "
            f"separated by {'|' if sep == '|' else 'tabs'}, with no header. {error}"
        ) from error
