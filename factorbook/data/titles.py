"""Finding the shipped films by the titles that people and other sites give them."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import pandas as pd
from rapidfuzz import fuzz, process

ARTICLE_LAST = re.compile(
    r"(.*), (the|an?|l[aeo]s?|l'|il|el|i|de[rnt]?|die|das|une?|o|en|het)$",
    re.IGNORECASE,
)
OTHER_TITLE = re.compile(r" \((?:a\.k\.a\.? )?((?:[^()]|\([^()]*\))+)\)$")
YEAR_LAST = re.compile(r"(.+?)\s*[(\[](\d{4})[)\]]")
SEQUEL = re.compile(r"\d+|\b(?:[ivx]+|one|two|three|four|five)\b")
ROMAN = {"ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8"}
# With no year, an obscure film's title more likely means a later film, as Joker does.
WELL_KNOWN = 10
SAME_FILM, WORTH_A_MENTION = 90, 85  # RapidFuzz's scores, out of 100


class Match(NamedTuple):
    """A film, and whether its title and year agree; or None, and what it may be."""

    item: int | None
    is_exact: bool = False
    near: tuple[int, ...] = ()


class TitleIndex:
    """Films by each of their names. `films` is as from `load_films`."""

    def __init__(self, films: pd.DataFrame, n_ratings: pd.Series) -> None:
        films = films.dropna(subset=["title", "year"])
        self.year: dict[int, float] = films["year"].to_dict()
        self.well_known = set(n_ratings.index[n_ratings >= WELL_KNOWN])
        labels = films["label"].to_dict()
        self.own: dict[int, str] = {}
        self.by_name: dict[str, set[int]] = defaultdict(set)
        self.by_part: dict[str, set[int]] = defaultdict(set)
        self.of_year: dict[float, list[tuple[str, int]]] = defaultdict(list)
        for item, title in films["title"].str.strip().items():
            own, *others = _names_in(title)
            self.own[item] = _words(own)
            for name in [own, *others, title, _without_year(labels[item])]:
                self.by_name[_key(name)].add(item)
                self.of_year[self.year[item]].append((_words(name), item))
            parts = re.split(r": | - | or: ", own)
            parts += [f"{parts[0]} {parts[-1]}", own.partition("'s ")[2] or own]
            for part in parts:
                self.by_part[_key(part)].add(item)

    def find(self, title: str, year: float | None = None) -> Match:
        """Take a film only if no other fits as well. A year may end the title."""
        if dated := YEAR_LAST.fullmatch(title.strip()):
            title, year = dated[1], float(dated[2])
        words, key = _words(title), _key(title)
        named = self.by_name.get(key, set()) if key else set()
        if year is None or pd.isna(year):
            match = self._only({i for i in named if self.own[i] == words} or named)
            if match and (match.item is None or match.item in self.well_known):
                return match
            return Match(None, near=self._near(words, key, None))

        def of_year(items: set[int], slack: int = 0) -> set[int]:
            return {item for item in items if abs(self.year[item] - year) <= slack}

        return (
            self._only({i for i in of_year(named) if self.own[i] == words}, True)
            or self._only(of_year(named))
            or self._only(of_year(named, slack=1))  # a festival, and then a release
            or self._only(of_year(self.by_part.get(key, set())))
            or self._only(set() if named else self._misspelled(words, year))
            or self._only(set() if named else self._by_subtitle(title, year))
            or Match(None, near=self._near(words, key, year))
        )

    def _only(self, items: set[int], is_exact: bool = False) -> Match | None:
        if len(items) > 1:
            return Match(
                None, near=tuple(sorted(items, key=lambda i: (self.year[i], i)))
            )
        return Match(next(iter(items)), is_exact) if items else None

    def _misspelled(self, words: str, year: float) -> set[int]:
        """A sequel's title is as close to the original's as a slip of the keyboard."""
        return {
            item
            for name, item in self.of_year.get(year, [])
            if fuzz.ratio(words, name) >= SAME_FILM
            and SEQUEL.findall(words) == SEQUEL.findall(name)
        }

    def _by_subtitle(self, title: str, year: float) -> set[int]:
        """The words before a subtitle vary, as in "X: First Class" for "X-Men: ..."."""
        _, colon, subtitle = title.rpartition(": ")
        words, end = set(_words(title).split()), f" {_words(subtitle)}"
        return {
            item
            for name, item in self.of_year.get(year, [])
            if colon
            and f" {name}".endswith(end)
            and (words <= set(name.split()) or words >= set(name.split()))
        }

    def _near(self, words: str, key: str, year: float | None) -> tuple[int, ...]:
        if same := self.by_name.get(key) or (year is None and self.by_part.get(key)):
            return tuple(sorted(same))[:3]
        names = self.own
        if year is not None:
            names = {item: self.own[item] for _, item in self.of_year.get(year, [])}
        scorer = fuzz.ratio if year is None else fuzz.token_set_ratio
        best = process.extractOne(
            words, names, scorer=scorer, score_cutoff=WORTH_A_MENTION
        )
        return (best[2],) if best else ()


def _without_year(label: str) -> str:
    return label.rpartition(" (")[0]


def _names_in(title: str) -> list[str]:
    """Split "Seven (a.k.a. Se7en)" into its own name and its others."""
    others: list[str] = []
    while found := OTHER_TITLE.search(title):
        title, others = title[: found.start()], [found[1], *others]
    return [title, *others]


def _words(title: str) -> str:
    """Reduce "Matrix, The" and "THE MATRIX!" to the same words."""
    title = ARTICLE_LAST.sub(r"\2 \1", title.strip()).replace("&", " and ")
    letters = unicodedata.normalize("NFKD", title.casefold())
    bare = "".join(c for c in letters if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", bare)))


def _key(title: str) -> str:
    """Reduce "The Godfather: Part II" and "Godfather 2" to the same letters."""
    words = re.sub(r"^(the|an?) |\bpart ", "", _words(title)).split()
    return "".join([*words[:1], *(ROMAN.get(word, word) for word in words[1:])])
