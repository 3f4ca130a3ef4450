"""Finding the header, and which column is which."""

import re

import numpy as np
import pandas as pd

from factorbook.features.columns import NAMES, named_columns, plain
from factorbook.options import Option, OptionError
from .grid import shortened
from .options import Choice, FileOptions
from .values import NUMBER, is_nothing, rough_numbers

ROLES = ["user", "item", "rating"]
LARGEST_RATING = 1000
NO_RATING = Option("rating", False)
WIDE = Option("layout", "wide")
WIDE_HINT = (
    "If it has a row for each person and a column for each item, say ",
    WIDE,
    ".",
)


def find_column(role: str, names: list[str], choice: Choice) -> int | None:
    """Return the position of the chosen column, or of one with a usual name."""
    if choice is False:
        return None
    if choice is None:
        found = named_columns(role, names)
        found = found[:1] if role == "timestamp" else found
    else:
        typed = str(choice).strip()
        is_position = typed.isdecimal() and 1 <= int(typed) <= len(names)
        found = [i for i, name in enumerate(names) if name == typed] or [
            i for i, name in enumerate(names) if name.casefold() == typed.casefold()
        ]
        if is_position and (isinstance(choice, int) or not found):
            return int(typed) - 1
        if not found:
            raise OptionError(Option(role, choice), f" is not among {listing(names)}.")
    if len(found) > 1:
        options = " or ".join(f"{names[i]!r} (column {i + 1})" for i in found)
        raise OptionError(
            f"The {role} could be {options}. Choose one by number, as in ",
            Option(role, [found[0] + 1] if role == "ignore" else found[0] + 1),
            ".",
        )
    return found[0] if found else None


def column_option(names: list[str], at: int) -> str | int:
    """Return what chooses a column: its name, unless that could mean another."""
    name = names[at]
    is_clear = names.count(name) == 1 and not re.fullmatch(r"(column )?\d+|none", name)
    return name if is_clear else at + 1


def listing(names: list[str]) -> str:
    """List the columns, for an error message."""
    first = enumerate(names[:12], 1)
    shown = ", ".join(f"{n} {shortened(name, 30)!r}" for n, name in first)
    return f"the columns {shown}" + (f" and {len(names) - 12} more" * (len(names) > 12))


def find_long_header(head: list[list[str]], options: FileOptions) -> tuple[int, bool]:
    """Return the table's first row, and whether it is a header."""
    full = [i for i, row in enumerate(head) if sum(map(bool, row)) >= len(ROLES)]
    pairs = [i for i, row in enumerate(head) if sum(map(bool, row)) == 2]
    if not full and not pairs:
        if not (first := next((row for row in head if any(row)), [])):
            raise ValueError("It is empty.")
        raise OptionError(
            "It needs columns for the user and the item, and has only "
            f"{listing(first)}. ",
            *WIDE_HINT,
        )
    known = [{name for tier in NAMES[role] for name in tier} for role in ROLES]
    for names, choice in zip(known, map(options.choice, ROLES), strict=True):
        if isinstance(choice, str) and not choice.strip().isdecimal():
            names.add(plain(choice))
    if full and str(options.rating).isdecimal():  # a rating, whatever is beside it
        at = int(str(options.rating)) - 1
        if any(re.fullmatch(NUMBER, cell) for cell in head[full[0]][at : at + 1]):
            is_named_user = known[0] & set(map(plain, head[full[0]]))
            return full[0], bool(is_named_user)
    widths = pd.Series([len(np.trim_zeros([*map(bool, row)], "b")) for row in head])
    # Two names are no header for a table that is wider than they are.
    for i in full + [i for i in pairs if not widths[i + 1 :].median() > widths[i]]:
        if sum(bool(names & set(map(plain, head[i]))) for names in known) >= 2:
            return i, True
    if not full:
        return pairs[0], _has_pair_header([head[i] for i in pairs], set().union(*known))
    with_numbers = [i for i in full if any(re.fullmatch(NUMBER, c) for c in head[i])]
    above = [i for i in full if not with_numbers or i < with_numbers[0]]
    if not above:
        return full[0], bool(set().union(*known) & set(map(plain, head[full[0]])))
    return above[-1 if with_numbers else 0], True


def _has_pair_header(rows: list[list[str]], known: set[str]) -> bool:
    """Say whether the first row has a usual name, or a word above only numbers."""
    cells = pd.DataFrame([[cell for cell in row if cell] for row in rows])
    is_number = cells.apply(_numbers_or_nan).notna()
    is_above_numbers = ~is_number.iloc[0] & is_number[1:].all() & (len(rows) > 1)
    return bool(known & set(map(plain, cells.iloc[0])) or is_above_numbers.any())


def find_wide_header(head: list[list[str]]) -> int:
    """Return the first row that names most of the columns. A title names few."""
    used = {i for row in head for i, cell in enumerate(row) if cell}
    corner = min(used, default=0)
    for i, row in enumerate(head):
        n_names = sum(map(bool, row[corner + 1 :]))
        if 2 * n_names > len(used) - 1 and n_names:
            return i
    raise ValueError("It has no header row that names the items.")


def looks_wide(users: pd.Series, items: pd.Series, ratings: pd.Series) -> bool:
    """One row a person, and "items" that are on the same scale as the ratings."""
    first, second = _numbers_or_nan(items[:1000]), _numbers_or_nan(ratings[:1000])
    are_numbers = (first.notna() | is_nothing(items[:1000])).all()
    is_same_scale = first.max() <= max(2 * second.max(), 5)
    return bool(are_numbers and is_same_scale and len(users) > 2 and users.is_unique)


def could_be_ratings(cells: pd.Series) -> bool:
    """Say whether most values are numbers, and smaller than years or Unix times."""
    numbers = rough_numbers(cells[~is_nothing(cells)][:20_000])
    return bool(numbers.notna().mean() > 0.5 and numbers.median() <= LARGEST_RATING)


def in_usual_order(cells: pd.DataFrame) -> bool:
    """Say whether nameless columns can only be user, item, perhaps rating and time."""
    sample = cells.iloc[:, :3]
    numbers = sample.apply(_numbers_or_nan)
    if cells.shape[1] == 2:  # unless they are one person's items and ratings
        are_stars = numbers.iloc[:, 1].le(10).all() and cells.iloc[:, 0].is_unique
        return not (are_stars or (numbers % 1 > 0).any(axis=None))
    is_numeric = numbers.notna().mean() > 0.5
    if (
        cells.shape[1] not in (3, 4)
        or not is_numeric.iloc[2]
        or numbers.iloc[:, 2].median() > 100
    ):
        return False
    if not sample.iloc[0, :2].notna().all():  # the blank corner of a wide file
        return False
    if (numbers.iloc[:, :2] % 1 > 0).any(axis=None):  # ids have no fractions
        return False
    # Without the rating, rows still differ. Without an id, many become the same.
    repeats = {
        c: sample.drop(columns=c).duplicated().sum() for c in sample if is_numeric[c]
    }
    return repeats[sample.columns[2]] == min(repeats.values())


def _numbers_or_nan(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
