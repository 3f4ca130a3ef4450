"""One person's file, as the shipped films and their stars."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from factorbook.data.movielens import load_films, load_movielens
from factorbook.data.titles import TitleIndex
from factorbook.options import Option, OptionError
from .formats import RATINGS_FILE, files_named, open_grid
from .grid import Grid
from .options import FileOptions
from .personal import PersonalReader, with_tabs
from .read import naming, tell

LOWEST_STARS, MOST_STARS, USUAL_TOPS = 0.5, 5, (5, 10, 20, 100)
MOST_TITLES, ENOUGH_TITLES = 20_000, 5
WATCHED_FILE = r"watched\.csv"


def read_own_films(
    path: Path,
    options: FileOptions,
    out_of: float | None = None,
    spell: Callable[[Option], str] = str,
) -> pd.DataFrame:
    """Return each title as `typed`, and any `item`, `film` and `rating` for it.

    `near` holds the films that a title which was not found may be.
    """
    if out_of is not None and not 0 < out_of < float("inf"):
        raise OptionError(Option("out_of", out_of), " must be above 0.")
    films = load_films()
    with naming(path):
        reader, mine = _titles_in(path.expanduser(), options)
        if len(mine) > MOST_TITLES:
            raise ValueError(
                f"It has {len(mine):,} titles, and the limit is {MOST_TITLES:,}."
            )
        if mine["rating"].notna().any():
            mine["rating"] = _as_stars(mine["rating"], reader, out_of)
        index = TitleIndex(films, load_movielens()["item"].value_counts())
        mine = _matched(_one_row_a_title(mine, reader), index, films["label"])
        _note_matches(mine, reader)
    mine = mine[["typed", "item", "film", "rating", "near"]].reset_index(drop=True)
    mine.attrs["notes"] = tell(path, reader, spell)
    return mine


def _titles_in(path: Path, options: FileOptions) -> tuple[PersonalReader, pd.DataFrame]:
    """Read the file, and from Letterboxd's archive also what was only watched."""
    grid = open_grid(path, options, str if options.sep else with_tabs)
    reader = PersonalReader(grid, options)
    if (watched := _watched_in(path)) is None:
        return reader, reader.read()
    if not _has_rows(grid):
        reader = PersonalReader(watched, FileOptions(rating=False))
        return reader, reader.read()
    rated = reader.read()
    seen = PersonalReader(watched, FileOptions(rating=False)).read()
    both = pd.concat([rated, seen], ignore_index=True)
    unrated = seen[~both.duplicated(["title", "year"]).to_numpy()[len(rated) :]]
    reader.note(f"Titles that only 'watched.csv' has: {len(unrated):,}.")
    # The rated rows keep their numbers, by which an error finds their lines.
    return reader, pd.concat([unrated.set_axis(-unrated.index[::-1] - 1), rated])


def _watched_in(path: Path) -> Grid | None:
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if not (
            files_named(archive, WATCHED_FILE) and files_named(archive, RATINGS_FILE)
        ):
            return None
    grid = open_grid(path, FileOptions(sep=","), wanted=WATCHED_FILE)
    return grid if _has_rows(grid) else None


def _has_rows(grid: Grid) -> bool:
    return sum(map(any, grid.head)) > 1


def _as_stars(
    ratings: pd.Series, reader: PersonalReader, out_of: float | None
) -> pd.Series:
    how = "give the top of your scale with ", Option("out_of")
    top, why = (out_of, "as you said") if out_of else reader.scale or (None, "")
    if top is None:
        # One slip, such as 45 for 4.5, must not shrink all the others.
        usual = ratings.quantile(
            0.8, "lower" if ratings.count() >= ENOUGH_TITLES else "higher"
        )
        top = next((one for one in USUAL_TOPS if usual <= one), USUAL_TOPS[-1])
        why = f"since the highest is {ratings.max():g}"
        if ratings.max() <= top / 2:
            raise OptionError(
                f"Its ratings reach only {ratings.max():g}, so ", *how, "."
            )
    reader.ratings.refuse(ratings > top, f"is above {top:g}. Mend it, or ", *how)
    reader.note(
        f"Took the ratings as out of {top:g}, {why}"
        + ", and converted them to stars out of 5" * (top != MOST_STARS)
        + ".",
        *(" If not, ", *how, ".") * (not out_of and not reader.scale),
    )
    return (ratings * MOST_STARS / top).clip(lower=LOWEST_STARS)


def _one_row_a_title(mine: pd.DataFrame, reader: PersonalReader) -> pd.DataFrame:
    """A diary lists a film each time that it is seen, and not always with a rating."""
    years = mine["year"].map(lambda year: "" if pd.isna(year) else f" ({year:.0f})")
    has_year = mine["title"].str.contains(r"\(\d{4}\)$")
    mine = mine.assign(typed=mine["title"] + years.mask(has_year, "").astype("str"))
    latest = mine.sort_values("rating", key=pd.notna, kind="stable")
    if n_repeats := (is_old := latest["typed"].str.lower().duplicated("last")).sum():
        reader.note(
            f"Repeated titles, of which the last rating is kept: {n_repeats:,}."
        )
    return latest[~is_old].sort_index()


def _matched(mine: pd.DataFrame, index: TitleIndex, labels: pd.Series) -> pd.DataFrame:
    """Add each row's `item` and `film`, whether that `is_exact`, and any `hint`."""
    matches = []
    for title, original, year in mine[["title", "original", "year"]].to_numpy():
        match = index.find(title, year)
        if match.item is None and pd.notna(original) and original != title:
            other = index.find(original, year)
            match = match if other.item is None else other._replace(is_exact=False)
        matches.append(match)
    found = pd.DataFrame(matches, mine.index).astype({"item": float})
    hints = found["near"].map(lambda near: _hint(labels[list(near)])).astype(object)
    # Of two titles that lead to one film, at most one is right.
    surest = found.sort_values("is_exact", kind="stable")["item"].dropna()
    twice = surest.index[surest.duplicated("last")]
    hints[twice] = " (the same film as another of your titles)"
    item = found["item"].drop(twice).reindex(mine.index)
    return mine.assign(
        item=item, film=item.map(labels), hint=hints, **found[["is_exact", "near"]]
    )


def _hint(near: pd.Series) -> str:
    if len(near) > 1 and near.nunique() == 1:
        return " (two films have that title and year)"
    return f" (nearest: {'; '.join(near.unique())})" if len(near) else ""


def _note_matches(mine: pd.DataFrame, reader: PersonalReader) -> None:
    """Name every film that was not found, or was taken on less than title and year."""
    found, rest = mine[mine["item"].notna()], mine[mine["item"].isna()]
    missing = [f"{row.typed!r}{row.hint}" for row in rest.itertuples()]
    n_rated, has_ratings = found["rating"].count(), bool(mine["rating"].count())
    if found.empty or (has_ratings and not n_rated):
        raise ValueError(
            f"None of its {'rated ' * has_ratings}titles is among the shipped films, "
            f"which end in 2016. Not found: {'; '.join(missing[:5])}."
        )
    reader.note(
        f"Titles found among the shipped films: {len(found):,} of {len(mine):,}."
    )
    unsure = [f"{r.typed!r} as {r.film}" for r in found.itertuples() if not r.is_exact]
    for heading, lines in {
        "Check these, whose title or year differs or is missing:": unsure,
        "Not found, and left out. The shipped films end in 2016. The nearest is kept "
        "off the list. If it is the film, type it that way.": missing,
    }.items():
        if lines:
            reader.note("\n  ".join([heading, *lines]))
    if not has_ratings:
        reader.note(
            "There are no ratings, so each film is taken as one that you chose."
        )
    elif n_unrated := len(found) - n_rated:
        reader.note(f"Films with no rating, only kept off the list: {n_unrated:,}.")
    if (n_rated or len(found)) < ENOUGH_TITLES:
        reader.note("With so few films, the list is little more than a guess.")
