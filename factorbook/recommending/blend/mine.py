"""A list of the shipped films for one person, from their own file of ratings."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from factorbook.common.checks import check_count
from factorbook.data.movielens import load_films, load_movielens
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.own_films import read_own_films
from factorbook.options import Option
from .recommender import Recommender


def recommend_mine(
    path: str | os.PathLike[str],
    n: int = 10,
    out_of: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """List shipped films for you, from a Letterboxd or IMDb export or a typed list.

    Films are found by title and year. Any that is taken on less than both is named in
    the notes, as is any that was not found. The notes are logged, and are listed in
    `attrs["notes"]`. It fits `Recommender` to the shipped ratings, which end in 2016.

    Parameters
    ----------
    path : str or Path
        A file with a column of titles, one of ratings, and perhaps one of years. A
        year may also end its title, in brackets. At most 20,000 rows. A film with no
        rating is kept off the list. If none has one, the list comes from them all.
    n : int
        The greatest length of the list.
    out_of : float or None
        The top of your scale. By default it is the site's, or what the header says, or
        the least of 5, 10, 20 and 100 that holds four fifths of your ratings.
    options
        As for `read_ratings`, if the file leaves something in doubt.

    Returns
    -------
    DataFrame, best first: `item`, `title`, `score`, `rating`, `low`, `high`, `because`
        The predicted rating and its 90% interval are in stars, out of 5. `because` is
        the film of yours that added most to the score. `attrs["matched"]` maps each of
        your titles to the film found, and `attrs["unmatched"]` lists the others.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("mine.csv").write_text("Title,Rating\\nAlien (1979),5\\nDune (2021),4")
    >>> picks = fb.recommend_mine("mine.csv", n=3)
    >>> set(picks["because"]), picks.attrs["unmatched"]
    ({'Alien (1979)'}, ['Dune (2021)'])
    """
    return list_for_file(Path(path), FileOptions(**options), n, out_of)


def list_for_file(
    path: Path,
    options: FileOptions,
    n: int,
    out_of: float | None,
    spell: Callable[[Option], str] = str,
) -> pd.DataFrame:
    """Do `recommend_mine`'s work. `spell` writes the options that the notes name."""
    check_count("n", n, 1)
    mine = read_own_films(path, options, out_of, spell)
    seen = mine.dropna(subset="item").astype({"item": int})
    history = seen.dropna(subset="rating")[["item", "rating"]]
    history = history if len(history) else seen[["item"]]
    could_be_seen = [item for near in mine["near"] for item in near]

    club = shipped_recommender()
    picks = club.recommend_for(history, n, exclude=[*seen["item"], *could_be_seen])
    reasons = (club.explain(history, item, n=1) for item in picks["item"])
    picks["because"] = ["".join(r["title"][r["score"] > 0]) for r in reasons]
    picks.attrs = {
        "notes": mine.attrs["notes"],
        "matched": dict(zip(seen["typed"], seen["film"], strict=True)),
        "unmatched": mine["typed"][mine["item"].isna()].tolist(),
    }
    return picks


def shipped_recommender() -> Recommender:
    """Fit without times: a site's dates say when a film was logged, and not seen."""
    ratings = load_movielens().drop(columns="timestamp")
    return Recommender().fit(ratings, items=load_films()[["label"]])
