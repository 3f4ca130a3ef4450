"""A list of the shipped films for one person, from their own file of ratings."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from factorbook.checks import check_count
from factorbook.data.movielens import load_films, load_movielens
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.read import naming, tell
from factorbook.data.titles import TitleIndex
from factorbook.options import Option, OptionError
from factorbook.recommending.recommender import Recommender

if TYPE_CHECKING:
    from factorbook.data.reading.personal import PersonalReader

LOWEST_STARS, MOST_STARS, USUAL_TOPS = 0.5, 5, (5, 10, 100)
MOST_TITLES, ENOUGH_TITLES = 20_000, 5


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
        year may also end its title, in brackets. At most 20,000 rows.
    n : int
        The greatest length of the list.
    out_of : float or None
        The top of your scale. By default it is the site's, or what the header says, or
        the least of 5, 10 and 100 that holds your ratings.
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
    # These load four parsers, which `import factorbook` should not wait for.
    from factorbook.data.reading.formats import open_grid
    from factorbook.data.reading.personal import PersonalReader

    check_count("n", n, 1)
    if out_of is not None and not 0 < out_of < float("inf"):
        raise OptionError(Option("out_of", out_of), " must be above 0.")
    films = load_films()
    with naming(path):
        reader = PersonalReader(open_grid(path.expanduser(), options), options)
        mine = reader.read()
        if len(mine) > MOST_TITLES:
            raise ValueError(
                f"It has {len(mine):,} titles, and the limit is {MOST_TITLES:,}."
            )
        mine["rating"] = _as_stars(mine["rating"], reader, out_of)
        mine = _matched(mine, films, reader)
    notes, seen = tell(path, reader, spell), mine.dropna(subset="item")
    seen = seen.astype({"item": int})
    history = seen.dropna(subset="rating")[["item", "rating"]]

    club = shipped_recommender()
    picks = club.recommend_for(history, n, exclude=seen["item"])
    reasons = (club.explain(history, item, n=1) for item in picks["item"])
    picks["because"] = ["".join(r["title"][r["score"] > 0]) for r in reasons]
    picks.attrs = {
        "notes": notes,
        "matched": dict(zip(seen["typed"], films["label"][seen["item"]], strict=True)),
        "unmatched": mine["typed"][mine["item"].isna()].tolist(),
    }
    return picks


def shipped_recommender() -> Recommender:
    """Fit without times: a site's dates say when a film was logged, and not seen."""
    ratings = load_movielens().drop(columns="timestamp")
    return Recommender().fit(ratings, items=load_films()[["label"]])


def _as_stars(
    ratings: pd.Series, reader: "PersonalReader", out_of: float | None
) -> pd.Series:
    if ratings.isna().all():
        raise ValueError("None of its films has a rating.")
    top, why = (out_of, "as you said") if out_of else reader.scale or (None, "")
    advice = " If not, give the top of your scale with ", Option("out_of"), "."
    if top is None:
        top = next((one for one in USUAL_TOPS if ratings.max() <= one), USUAL_TOPS[-1])
        why = f"since the highest is {ratings.max():g}"
        # One slip, such as 45 for 4.5, must not shrink all the others.
        for lower in USUAL_TOPS[: USUAL_TOPS.index(top)]:
            if (ratings > lower).sum() <= ratings.count() / 5:
                top = min(top, lower)
    reader.ratings.refuse(
        ratings > top,
        f"is above {top:g}. Mend it, or give the top of your scale with ",
        Option("out_of"),
    )
    reader.note(
        f"Took the ratings as out of {top:g}, {why}"
        + ", and converted them to stars out of 5" * (top != MOST_STARS)
        + ".",
        *advice * (not out_of and not reader.scale),
    )
    return (ratings * MOST_STARS / top).clip(lower=LOWEST_STARS)


def _matched(
    mine: pd.DataFrame, films: pd.DataFrame, reader: "PersonalReader"
) -> pd.DataFrame:
    """Add each row's `item`, keep one row for each film, and note every doubt."""
    index, label = TitleIndex(films), films["label"]
    years = mine["year"].map(" ({:.0f})".format, na_action="ignore").fillna("")
    has_year = mine["title"].str.contains(r"\(\d{4}\)$")
    mine = mine.assign(typed=mine["title"] + years.mask(has_year, "").astype("str"))
    # A diary lists a film each time that it is seen, and not always with a rating.
    latest = mine.sort_values("rating", key=pd.notna, kind="stable")
    if n_repeats := (is_old := latest.duplicated("typed", keep="last")).sum():
        reader.note(
            f"Repeated titles, of which the last rating is kept: {n_repeats:,}."
        )
    mine = latest[~is_old].sort_index()
    found = pd.DataFrame(map(index.find, mine["title"], mine["year"]), mine.index)
    # Of two titles that lead to one film, at most one is right.
    surest = found.sort_values("is_exact", kind="stable").dropna(subset="item")
    for row, item in surest["item"][surest.duplicated("item", keep="last")].items():
        found.at[row, "item"], found.at[row, "near"] = None, (int(item),)
    mine = mine.assign(item=found["item"].astype(float))

    is_found = mine["item"].notna()
    missing = [
        f"{typed!r}{_hint(label[list(found['near'][row])])}"
        for row, typed in mine["typed"][~is_found].items()
    ]
    n_rated = (is_found & mine["rating"].notna()).sum()
    if not n_rated:
        raise ValueError(
            "None of its rated titles is among the shipped films, which end in 2016. "
            f"Not found: {'; '.join(missing[:5])}."
        )
    reader.note(
        f"Titles found among the shipped films: {is_found.sum():,} of {len(mine):,}."
    )
    if len(unsure := mine[is_found & ~found["is_exact"]]):
        pairs = zip(unsure["typed"], label[unsure["item"].astype(int)], strict=True)
        taken = [f"{typed!r} as {film}" for typed, film in pairs]
        reader.note(
            "\n  ".join(
                ["Check these, whose title or year differs or is missing:", *taken]
            )
        )
    if missing:
        advice = "If the nearest is the film, type it that way."
        heading = f"Not found, and left out. The shipped films end in 2016. {advice}"
        reader.note("\n  ".join([heading, *missing]))
    if n_unrated := is_found.sum() - n_rated:
        reader.note(f"Films with no rating, only kept off the list: {n_unrated:,}.")
    if n_rated < ENOUGH_TITLES:
        reader.note("With so few ratings, the list is little more than a guess.")
    return mine


def _hint(near: pd.Series) -> str:
    if near.duplicated().any() and near.nunique() == 1:
        return " (two films have that title and year)"
    return f" (nearest: {'; '.join(near.unique())})" if len(near) else ""
