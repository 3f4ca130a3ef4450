"""The filled cells of a wide file, what its columns hold, and what they ask."""

import re
from collections import Counter
from itertools import takewhile

import numpy as np
import pandas as pd

from factorbook.features.columns import is_named, plain
from .dates import HAS_A_DATE
from .grid import Cells, Grid, check_size
from .values import is_nothing, rough_numbers

SERIALS = [
    "id", "rowlabels", "no", "nr", "number", "row", "index", "unnamed0", "responseid",
]  # fmt: skip
LEAST_COMMENTS, LONGEST_SCALE = 3, 11
GRID_QUESTION = re.compile(r"(.*?) ?\[(.+)\]")
# After the asking word, a capital starts a title, even one that all the items share.
ASKING = re.compile(r"(?i:.*\b(?:rate|rating|score|you \w+)\b)[^A-Z]*")


def filled_cells(grid: Grid, first: int) -> pd.DataFrame:
    """Return the `row`, `column` and `value` of each filled cell, from a row on."""
    rows, columns, values = [], [], []
    for number, row in enumerate(grid.rows()):
        filled = [i for i, cell in enumerate(row) if cell != ""] * (number >= first)
        rows += [number] * len(filled)
        columns += filled
        values += [row[i] for i in filled]
        check_size(n_rows=len(values))
    if not values:
        raise ValueError("It has a header, but no ratings.")
    return pd.DataFrame(
        {"row": rows, "column": columns, "value": pd.Series(values, dtype=object)}
    )


def describe_columns(cells: Cells, column: pd.Series, codes: list[str]) -> pd.DataFrame:
    """Return a row about each column that holds anything. `codes` mean no rating."""
    kind, distinct = cells.distinct()
    text = cells.only(distinct.index).text()
    is_blank = is_nothing(text) | text.str.lower().isin([*map(str.lower, codes)])
    number = rough_numbers(text).mask(is_blank)
    is_word = number.isna() & ~is_blank
    is_date = is_word & text.str.contains(HAS_A_DATE) & text.str.match(r"\d")
    each = pd.DataFrame({"number": number, "is_word": is_word, "is_date": is_date})
    each = each.iloc[kind].reset_index(drop=True).assign(kind=kind)
    each["word"] = each["kind"].where(each["is_word"])
    about = each.groupby(column).agg(
        n_cells=("kind", "size"),
        n_distinct=("kind", "nunique"),
        n_numbers=("number", "count"),
        n_words=("word", "nunique"),
        low=("number", "min"),
        high=("number", "max"),
        dated=("is_date", "mean"),
    )
    about["is_wordy"] = about["n_words"] > about["n_numbers"]
    # One or two words among a film's ratings are more likely "Not seen".
    could_be_codes = (about["n_words"] < LEAST_COMMENTS) & (about["n_numbers"] > 0)
    about["is_text"] = about["is_wordy"] & ~could_be_codes
    return about


def are_serial(about: pd.DataFrame, header: list[str], role: str) -> np.ndarray:
    """Mark the described columns that number the rows, each of which is a `role`."""
    first = about.index[~about["is_text"]].min()
    is_titled = [
        plain(name) in SERIALS
        or is_named(role, name)
        or name == "#"
        or (not name and i == first)
        for i, name in ((i, header[i]) for i in about.index)
    ]
    n = about["n_numbers"]
    counts_up = (about["high"] - about["low"] + 1 == n) & (n > LONGEST_SCALE)
    is_unique = about["n_distinct"] == about["n_cells"]
    return (is_unique & (counts_up | np.array(is_titled, bool))).to_numpy()


def without_wording(questions: list[str]) -> list[str]:
    """Take Up from "Rate these [Up]" or "Did you like Up?", if no two end up alike."""
    for shorten in (_in_brackets, _without_shared_words):
        short = shorten(questions)
        if short != questions and all(short) and len(set(short)) == len(short):
            return short
    return questions


def _in_brackets(questions: list[str]) -> list[str]:
    found = [GRID_QUESTION.fullmatch(question) for question in questions]
    n_asking = Counter(one[1] for one in found if one)
    return [
        one[2] if one and n_asking[one[1]] > 1 else question
        for one, question in zip(found, questions, strict=True)
    ]


def _without_shared_words(questions: list[str]) -> list[str]:
    """Words that ask nothing, as in "Toy Story 2" and "Toy Story 3", are kept."""
    asked = [re.sub(r"^Q?\d+[.)] ", "", question) for question in questions]
    start = re.sub(r"""(?s)(.*\s["“«']?)?.*""", r"\1", _shared_start(asked))
    if asking := ASKING.match(start):
        start = asking[0]
    rest = [question.removeprefix(start) for question in asked]
    end = _shared_start([text[::-1] for text in rest])[::-1]
    end = "".join(re.findall(r"""["”»']?[\s?？].*|["”»']$""", end)[:1])
    # One shared word, such as "How", is left when the questions differ.
    is_question = re.search("[?？]", end) and len(start.split()) != 1
    if len(questions) < 2 or not (asking or is_question or ASKING.match(end)):
        return questions
    return [text.removesuffix(end).strip(" -–:") for text in rest]


def _shared_start(texts: list[str]) -> str:
    places = map(set, zip(*texts, strict=False))
    return "".join(same.pop() for same in takewhile(lambda s: len(s) == 1, places))
