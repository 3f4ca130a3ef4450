"""From cells to ids and numbers."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from factorbook.options import Option, Piece
from .grid import Cells, are_plain, is_of
from .options import FileOptions

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
LABEL = r"[^\W\d_]{2}\D*"
# 4, 4/5, "4 stars" or "4: Liked it", but not a date or a time of day.
RATING = rf"^({NUMBER})(?: ?/ ?\d+| ?%| [^\d]+|\W+{LABEL})?$"
NOT_SEEN = r"(?i)(?:n.t|not|never) (?:seen|watch|read|tried|heard|know|appl)|no opinion"
# What people, R, pandas and databases write for no value, and a spreadsheet's errors.
NOTHING = [
    "-", "--", "–", "—", "na", "n/a", "nan", "null", "none", "<na>", "\\n",
    "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!",
    "#spill!", "#calc!",
]  # fmt: skip
ROUNDED_ID = r"[0-9]\.[0-9]+[eE]\+[0-9][0-9]"
WHOLE_FLOAT = r"-?(?:0|[1-9][0-9]*)[.,]0"
DITTO = ['"', "〃", "”"]
FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
NUMBER_TYPES = (int, float, Decimal)


def is_nothing(text: pd.Series) -> pd.Series:
    """Mark the cells that hold no value."""
    return text.isna() | text.str.lower().isin(NOTHING)


def ids_in(cells: Cells) -> pd.Series:
    """Return the ids as typed, unless one is blank or was rounded by a spreadsheet."""
    ids = cells.text()
    if are_plain(ids):
        return ids
    cells.refuse(ids.isna(), "is blank, but the rest of the row is not")
    cells.refuse(ids.isin(DITTO), "is a ditto mark. Type what it stands for")
    long = ids[ids.str.len() >= len("1.2E+15")]
    cells.refuse(
        long.str.contains("\n", regex=False),
        "runs over several lines: look for an open quotation mark",
    )
    cells.refuse(
        long.str.fullmatch(ROUNDED_ID),
        "is a long id that has lost its last digits. Export the ids again, as text",
    )
    return without_point_zero(ids)


def without_point_zero(ids: pd.Series) -> pd.Series:
    """Read 103.0 as 103 if every id is so: pandas saves them so beside a blank."""
    are_floats = all(some.str.fullmatch(WHOLE_FLOAT).all() for some in (ids[:1], ids))
    return ids.str[:-2] if are_floats else ids


def numbers_in(cells: Cells, options: FileOptions, *advice: Piece) -> pd.Series:
    """Return the cells as numbers, with NaN where there is none."""
    codes, distinct = cells.distinct()
    is_number, is_text = is_of(NUMBER_TYPES, distinct), is_of(str, distinct)
    cells.refuse(~is_number & ~is_text, "is a date or a time, not a number", *advice)
    numbers = pd.Series(np.nan, distinct.index)
    numbers[is_number] = distinct[is_number].astype(float)
    text = distinct[is_text].astype("str")
    said = pd.Series(options.codes, dtype="str").str.lower()
    text = text[~is_nothing(text) & ~text.str.lower().isin(said)]
    numbers.loc[text.index] = _parsed(text, cells, options, advice)
    cells.refuse(np.isinf(numbers), "is too large a number")
    numbers = numbers.mask(numbers.isin(rough_numbers(said).dropna()))
    return pd.Series(np.append(numbers, np.nan)[codes], cells.values.index)


def rough_numbers(text: pd.Series) -> pd.Series:
    """Return what looks like a number, or NaN. It is for judging columns only."""
    number = _in_digits(text).str.extract(RATING)[0]
    number = number.str.replace(",", ".").str.replace("−", "-")
    return pd.to_numeric(number, errors="coerce").astype(float)


def other_column(cells: Cells, has_types: bool) -> pd.Series:
    """Keep a column's type. Plain text becomes numbers if no digit would be lost."""
    if has_types:
        typed = cells.values.infer_objects()
        if typed.dtype != object:
            return typed
        are_numbers = is_of(NUMBER_TYPES, typed.dropna()).all()
        if are_numbers and typed.dropna().abs().lt(2**53).all():
            return typed.astype(float)
        return cells.text()
    filled = cells.values[~is_nothing(cells.values)]
    if (
        filled[:100].str.fullmatch(NUMBER).all()  # most text is caught here, at once
        and filled.str.fullmatch(NUMBER).all()
        and not filled.str.fullmatch(r"[-+]?(0[0-9]+|[0-9]{16,})").any()
        and not any(_is_ambiguous(filled, mark).any() for mark in ",.")
    ):
        return _as_floats(filled).reindex(cells.values.index)
    return cells.values


def _parsed(
    text: pd.Series, cells: Cells, options: FileOptions, advice: tuple[Piece, ...]
) -> pd.Series:
    text = _without_labels(_in_digits(text), cells)
    # One unit on every cell, as in 4/5, leaves no doubt. Beside a bare 4 it would.
    for unit in text[:1].str.extract(r"(/ ?\d+|%| star)s?$")[0].dropna():
        is_whole_column = is_of(str, cells.values.dropna()).all()
        if is_whole_column and text.str.contains(f"{unit}s?$").all():
            text = text.str.replace(f" ?{unit}s?$", "", regex=True)
    if options.decimal is not None:  # then the other mark can only separate thousands
        other = "," if options.decimal == "." else "."
        is_grouped = text.str.fullmatch(_grouped(other, options.decimal))
        text = text.mask(is_grouped, text.str.replace(other, ""))
        is_misfit = text.str.contains(other, regex=False) & text.str.match(NUMBER)
        cells.refuse(is_misfit, "does not fit ", Option("decimal", options.decimal))
    for other, mark in [(",", "."), (".", ",")] if options.decimal is None else []:
        is_long = text.str.fullmatch(_grouped(other, mark)) & ~text.str.fullmatch(
            NUMBER
        )
        cells.refuse(
            is_long, "has a mark between its thousands. Say ", Option("decimal", mark)
        )
        cells.refuse(
            _is_ambiguous(text, other),
            f"could have {other!r} before its decimals or between its thousands. Say ",
            Option("decimal", other),
            " for decimals, or ",
            Option("decimal", mark),
        )
    words = text[~text.str.fullmatch(NUMBER)]
    if len(words):
        word = words.iloc[0]
        as_code = ", or if it means no rating, say ", options.with_code(word)
        could_be_code = re.search(NOT_SEEN, word) or not any(map(str.isdigit, word))
        problem = "is not a number. Mend it", *as_code * bool(could_be_code), *advice
        cells.refuse(words.notna(), *problem)
    return _as_floats(text)


def _without_labels(text: pd.Series, cells: Cells) -> pd.Series:
    """Take 5 from "5 - Loved it", but no number from "3-May" or "4 and a half"."""
    if text.str.fullmatch(NUMBER).all():
        return text
    parts = text.str.extract(rf"^({NUMBER})(\W+)({LABEL})$")
    number, gap, label = (parts[i] for i in parts)
    is_set_off = gap.str.replace("\xa0", " ").str.fullmatch(
        r" ?[-–—:=)] | ?[=(]", na=False
    )
    # Any gap will do if the cells are a scale, with one label for each point.
    is_scale = number.nunique() == label.nunique() == len(text) > 1
    is_scale = is_scale and is_of(str, cells.values.dropna()).all()
    is_answer = (is_set_off | is_scale) & ~text.str.contains(NOT_SEEN)
    return text.mask(is_answer, number)


def _in_digits(text: pd.Series) -> pd.Series:
    """Rewrite ★★★½ and ３．５ as 3.5."""
    if text.str.isascii().all():
        return text
    n_stars = text.str.count("[★⭐]") + text.str.count("½") / 2
    are_stars = text.str.fullmatch("[★⭐\ufe0f]+½?☆*|½☆*")
    return text.mask(are_stars, n_stars.astype("str")).str.translate(FULL_WIDTH)


def _grouped(thousands: str, decimal: str) -> str:
    return rf"[-+−]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?"


def _is_ambiguous(text: pd.Series, mark: str) -> pd.Series:
    """Mark 1,234 or 1.234, unless a cell such as 3,5 shows what that mark means."""
    could_be_thousands = text.str.fullmatch(rf"[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
    has_decimals = text.str.contains(mark, regex=False) & text.str.fullmatch(NUMBER)
    return could_be_thousands & (not (has_decimals & ~could_be_thousands).any())


def _as_floats(numbers: pd.Series) -> pd.Series:
    plain = numbers.str.replace(",", ".").str.replace("−", "-")
    return plain.astype("float64[pyarrow]").astype(float)
