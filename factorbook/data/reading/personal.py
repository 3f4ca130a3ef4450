"""One person's titles and ratings: a Letterboxd or IMDb export, or a typed list."""

import re

import pandas as pd

from factorbook.features.columns import NAMES, plain
from factorbook.options import Option, OptionError
from .grid import Cells
from .headers import NO_RATING, find_column, listing
from .reader import Reader, some_of
from .unrated import check_codes
from .values import RATING, ids_in, numbers_in, rough_numbers

USUAL = {
    "item": ["title", "movietitle", "filmtitle", "name", "film", "movie", "item"],
    "rating": ["yourrating", "yourated", "myrating", *NAMES["rating"][0]],
    "year": ["year", "releaseyear", "released"],
}
# A column that only one site writes, and the top of that site's scale.
SITES = {"letterboxduri": ("Letterboxd", 5), "const": ("IMDb", 10)}
OF_BOOKS = {"author", "isbn", "isbn13"}
# IMDb's title types, which it writes in the account's language. A mini-series may ship.
NO_FILM = (
    r"(?i)pis[oó]d|folge|game|juego|jeu|spiel$|gioco|jogo|podcast|musi[ck]|clip"
    r"|^(?:tv\W?|fernseh)?s[eé]rie"
)
FILM = (
    r"(?i)movie|film|pel[ií]cula|short|cou?rt|curta|mini|sp[eé][cz]ial|document"
    r"|^v[ií]d[eé]o$"
)
STATED_TOP = r"(?i)(?:[^\d]/|^[\d.,]+ ?/|out of|max|\b[01] ?(?:-|–|to)) ?(\d+)\)?$"
TYPED_LINE = re.compile(
    r"([^\t]*?[^,;|\s])(?: +[-–—=:]|:)? +([\d.,/]+|[★⭐\ufe0f½☆]+) *"
)
NOT_OF_RELEASE = "watch|seen|view|rated|log|date"
YEARS = (1870, 2200)


def with_tabs(text: str) -> str:
    """Put a tab before the rating, if every line is like "Alien (1979) - 4.5"."""
    lines = text.splitlines()
    found = [TYPED_LINE.fullmatch(line) for line in lines]
    is_heading = not any(found[:1]) and not re.search(r"[,;|\t]", "".join(lines[:1]))
    odd = [line for line, one in zip(lines, found, strict=True) if not one][is_heading:]
    odd = [line for line in odd if line.strip()]
    if odd and not re.search(r"[,;|\t{]", text):
        raise ValueError(f"The line {odd[0][:60]!r} does not end with a rating.")
    if odd or not any(found):
        return text
    return "\n".join(f"{one[1]}\t{one[2]}" if one else "" for one in found)


class PersonalReader(Reader):
    """`read` sets any `ratings`' cells, and the `scale`'s top and what shows it."""

    ratings: Cells
    scale: tuple[float, str] | None = None

    def read(self) -> pd.DataFrame:
        """Return `title`, and any `year`, `rating` and `original` title."""
        columns, names = self.columns(*self._find_header())
        skipped = self.ignored(names)
        columns = {i: cells for i, cells in columns.items() if i not in skipped}
        at = {plain(names[i]): i for i in reversed(columns)}
        self._check_one_persons_films(columns, at)
        title, rating, year = self._roles(columns, names, at)

        ratings = pd.Series(float("nan"), columns[title].values.index)
        if rating is not None:
            self.ratings = cells = columns[rating]
            ratings = numbers_in(cells, self.options)
            check_codes(ratings, cells, self.options)
            cells.refuse(ratings < 0, "is negative, and the scale starts at 0")
            self._find_scale(at, [names[rating], *cells.text().dropna()[:1]])
        is_film = ratings.notna() | columns[title].values.notna()
        if "titletype" in at:
            types = columns[at["titletype"]].text()
            is_film &= self._are_films(types, columns[title].text())
        return pd.DataFrame(
            {
                "title": ids_in(columns[title].only(is_film)),
                "year": None if year is None else _years_in(columns[year])[is_film],
                "rating": ratings[is_film],
                "original": columns[at.get("originaltitle", title)].text()[is_film],
            }
        )

    def _are_films(self, types: pd.Series, titles: pd.Series) -> pd.Series:
        is_other = types.str.contains(NO_FILM, na=False)
        if is_other.any():
            self.note(
                f"Series, episodes and games, left out: {is_other.sum():,} "
                f"({some_of(titles[is_other].dropna(), 3)})."
            )
        is_unknown = ~is_other & ~types.str.contains(FILM, na=True)
        if is_unknown.any():
            self.note(
                f"These types of title are unknown, and were taken for films: "
                f"{some_of(types[is_unknown].unique())}. Delete the rows of any other."
            )
        return ~is_other

    def _find_header(self) -> tuple[int, bool]:
        head, known = self.grid.head, {*USUAL["item"], *USUAL["rating"]}
        rows = [i for i, row in enumerate(head) if sum(map(bool, row)) >= 2]
        if not rows:
            raise ValueError("It needs a column of titles and a column of ratings.")
        words = [i for i in rows if not any(re.match(RATING, c) for c in head[i])]
        named = [i for i in words if known & set(map(plain, head[i]))]
        return (named or rows)[0], bool(named) or rows[0] in words

    def _check_one_persons_films(
        self, columns: dict[int, Cells], at: dict[str, int]
    ) -> None:
        if OF_BOOKS & set(at):
            raise ValueError("It lists books, and the shipped ratings are of films.")
        for name in {*NAMES["user"][0], *NAMES["user"][1]} & set(at):
            if (n_people := columns[at[name]].values.nunique()) > 1:
                raise ValueError(
                    f"It holds the ratings of {n_people:,} people, not one."
                )

    def _roles(
        self, columns: dict[int, Cells], names: list[str], at: dict[str, int]
    ) -> tuple[int, int | None, int | None]:
        """Find each column by its name or, if only one could be it, by its cells."""
        numbers = {i: rough_numbers(c.text().dropna()) for i, c in columns.items()}
        are_numbers = [i for i in columns if numbers[i].notna().mean() > 0.5]
        years = [i for i in are_numbers if YEARS[0] < numbers[i].median() < YEARS[1]]
        # In a ranking, the lowest number is the best.
        places = [i for i in are_numbers if re.match("rank|pos|place", plain(names[i]))]
        lists = {i: numbers[i].tolist() for i in are_numbers if len(numbers[i]) > 1}
        places += [i for i, own in lists.items() if own == [*range(1, len(own) + 1)]]
        by_cells = {
            "item": [i for i in columns if i not in are_numbers and len(numbers[i])],
            "rating": [i for i in are_numbers if i not in years + places],
            "year": [
                i for i in years if not re.search(NOT_OF_RELEASE, plain(names[i]))
            ],
        }
        found: dict[str, int] = {}
        for role, usual in USUAL.items():
            choice = None if role == "year" else self.options.choice(role)
            could_be = [at[name] for name in usual if name in at][:1] or by_cells[role]
            is_watched = not could_be and not choice and "letterboxduri" in at
            if role == "rating" and (choice is False or is_watched):
                continue
            chosen = find_column(role, names, choice) if choice else None
            if chosen in columns or len(could_be) == 1:
                found[role] = could_be[0] if chosen is None else chosen
            elif role != "year":
                what = "titles" if role == "item" else "ratings"
                raise OptionError(
                    f"Cannot tell which of {listing(names)} holds the {what}. If one "
                    "does, choose it with ",
                    Option(role),
                    *(". If there are none, say ", NO_RATING) * (role == "rating"),
                    ".",
                )
        taken = (
            f"{names[i]!r} as the {role.replace('item', 'title')}"
            for role, i in found.items()
        )
        self.note(f"Took {', '.join(taken)}.")
        return found["item"], found.get("rating"), found.get("year")

    def _find_scale(self, at: dict[str, int], hints: list[str]) -> None:
        for name in SITES.keys() & at.keys():
            site, top = SITES[name]
            self.scale = top, f"as {site}'s are"
        for hint in hints:
            if stated := re.search(STATED_TOP, hint):
                self.scale = float(stated[1]), f"as {hint!r} says"


def _years_in(cells: Cells) -> pd.Series:
    return cells.text().str.extract(r"\b(\d{4})\b")[0].astype(float)
