"""MovieLens 100K, which may not be redistributed and so is read or downloaded."""

import os
from pathlib import Path

import pandas as pd
import pooch

from factorbook.data.splits import Split

URL = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"
CHECKSUM = "md5:0e33842e24a9c977be4e0107933c0723"
FOLDER_VARIABLE = "FACTORBOOK_ML100K"
SPLITS = ("ua", "ub", "u1", "u2", "u3", "u4", "u5")
COLUMNS = ["user", "item", "rating", "timestamp"]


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
    return _read(home / f"{split}.base"), _read(home / f"{split}.test")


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


def _read(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise FileNotFoundError(
            f"{path.parent} has no {path.name}. Name the unzipped ml-100k folder."
        )
    try:
        rows = pd.read_csv(path, sep=r"\s+", header=None, dtype="int64")
        return rows.set_axis(COLUMNS, axis="columns").astype({"rating": float})
    except ValueError as error:
        raise ValueError(
            f"{path} is not as GroupLens publishes it: four whole numbers a line "
            f"({', '.join(COLUMNS)}), separated by tabs, with no header. {error}"
        ) from error
