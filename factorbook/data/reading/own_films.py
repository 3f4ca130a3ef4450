"""One person's file, as the shipped films and their stars."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from factorbook.data.movielens import load_films
from factorbook.data.reading.formats import open_grid
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.personal import PersonalReader
from factorbook.data.reading.read import naming, tell
from factorbook.data.titles import TitleIndex
from factorbook.options import Option, OptionError

LOWEST_STARS, MOST_STARS, USUAL_TOPS = 0.5, 5, (5, 10, 100)
MOST_TITLES, ENOUGH_TITLES = 20_000, 5


def read_own_films(
    path: Path,
    options: FileOptions,
    out_of: float | None = None,
    spell: Callable[[Option], str] = str,
) -> pd.DataFrame:
    """Return each title as `typed`, and any `item`, `film` and `rating` for it."""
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
    mine = mine.assign(film=mine["item"].map(films["label"]))
    mine = mine[["typed", "item", "film", "rating"]].reset_index(drop=True)
    mine.attrs["notes"] = tell(path, reader, spell)
    return mine


def _as_stars(
    ratings: pd.Series, reader: PersonalReader, out_of: float | None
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
    mine: pd.DataFrame, films: pd.DataFrame, reader: PersonalReader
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
