"""A file of any format as a grid of cells, each of which knows its type and place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorbook.options import OptionError, Piece
from .people import has_address

ROUNDED_FROM = 1e15  # a spreadsheet keeps 15 digits of a number
MAX_BYTES, MAX_ROWS = 2 * 10**9, 50 * 10**6
HEAD_ROWS = 200


@dataclass(frozen=True)
class Cells:
    """`where` says where the user will find the cell at an index of `values`."""

    values: pd.Series
    where: Callable[[int], str]

    def only(self, index: pd.Index | pd.Series) -> Self:
        """Keep the cells at these indices, or those that are marked."""
        return replace(self, values=self.values.loc[index])

    def text_at(self, positions: slice) -> pd.Series:
        """Return a sample of the cells, as they are shown."""
        return replace(self, values=self.values.iloc[positions]).text()

    def distinct(self) -> tuple[np.ndarray, pd.Series]:
        """Return a code for each cell, −1 if blank, and the first cell of each code."""
        codes, values = pd.factorize(self.values)
        # Codes count up as new values appear, so each first place is a new maximum.
        first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        return codes, pd.Series(values, self.values.index[first], values.dtype)

    def text(self) -> pd.Series:
        """Return the cells as they are shown. A blank stays missing."""
        if self.values.dtype == "str":
            return self.values
        codes, distinct = self.distinct()
        shown = pd.array([*map(as_text, distinct.tolist())], "str")
        return pd.Series(shown.take(codes, allow_fill=True), self.values.index)

    def refuse(self, is_bad: pd.Series, *problem: Piece) -> None:
        """Name the first bad cell, if there is one. `is_bad` may cover only some."""
        if is_bad.any():
            bad = self.values.loc[is_bad.index[is_bad]]
            n_more = self.values.isin(bad).sum() - 1
            shown = "" if pd.isna(bad.iloc[0]) else shortened(as_text(bad.iloc[0]), 60)
            raise OptionError(
                f"In {self.where(bad.index[0])}, {shown!r} ",
                *problem,
                "." + f" Other cells like it: {n_more:,}." * bool(n_more),
            )


def as_text(cell: object) -> str:
    """Write a cell as a spreadsheet shows it: 7 and not 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.14E}" if abs(cell) >= ROUNDED_FROM else str(int(cell))
    return str(cell)


def shortened(text: str, most: int = 40) -> str:
    """Cut out the middle of a long text, since a form's questions start alike."""
    # The report could not find, and so not hide, an address that was cut.
    if len(text) <= most or has_address(text):
        return text
    return f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def is_of(kind: type | tuple[type, ...], values: pd.Series) -> pd.Series:
    """Mark the values of a type. A spreadsheet's column can hold several."""
    if values.dtype == object:
        return values.map(lambda value: isinstance(value, kind)).astype(bool)
    are_all = all(isinstance(value, kind) for value in values.iloc[:1].tolist())
    return pd.Series(are_all, values.index, bool)


def are_plain(text: pd.Series) -> bool:
    """Say quickly whether every cell is just letters and digits, as most ids are."""
    is_plain = pc.ascii_is_alnum(pa.array(text))
    return bool(pc.all(is_plain, skip_nulls=False).as_py())


class Grid:
    """Rows of cells, numbered from 0, with the spaces round any text removed.

    Attributes
    ----------
    has_types : whether the format tells numbers and dates from text
    notes : what was assumed in opening the file, each as the pieces of a message
    """

    has_types = True
    notes: Sequence[tuple[Piece, ...]] = ()

    def rows(self) -> Iterator[Sequence[object]]:
        """Yield every row. A blank cell is ""."""
        raise NotImplementedError

    def body(self, first: int) -> pd.DataFrame:
        """Return the rows from `first` on, by number. A blank cell is missing."""
        rows = {
            number: [None if cell == "" else cell for cell in row]
            for number, row in enumerate(self.rows())
            if number >= first and row.count("") < len(row)
        }
        return pd.DataFrame(list(rows.values()), list(rows), dtype=object)

    def place(self, row: int) -> str:
        """Say where the user will find a row."""
        return f"row {row + 1}"

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows as text, in which to look for the header."""
        return [[*map(as_text, row)] for row in islice(self.rows(), HEAD_ROWS)]

    def column(self, values: pd.Series, name: str) -> Cells:
        """Return a column that is indexed by row, as cells that know their place."""
        return Cells(values, lambda row: self.cell(row, name))

    def cell(self, row: int, name: str) -> str:
        """Say where the user will find a cell."""
        is_unnamed = name.removeprefix("column ").isdigit() and not name.isdigit()
        return f"{self.place(row)}, " + (name if is_unnamed else f"column {name!r}")


class FrameGrid(Grid):
    """A table whose columns have names and types. Row 0 holds the names."""

    def __init__(self, frame: pd.DataFrame, unit: str = "row") -> None:
        self.names, self.unit = [str(name).strip() for name in frame], unit
        columns = (_tidy(column) for _, column in frame.items())
        self.frame = pd.DataFrame(dict(enumerate(columns)))
        self.frame.index = pd.RangeIndex(1, len(frame) + 1)

    def rows(self) -> Iterator[Sequence[object]]:
        yield self.names
        for start in range(0, len(self.frame), HEAD_ROWS):
            cells = self.frame[start : start + HEAD_ROWS].to_numpy(object, copy=True)
            cells[pd.isna(cells)] = ""
            yield from cells.tolist()

    def body(self, first: int) -> pd.DataFrame:
        return self.frame.loc[first:]

    def place(self, row: int) -> str:
        return f"{self.unit} {row}"


def _tidy(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype == object:
        return pd.Series([*map(_flat, column)], column.index, object)
    return stripped(column) if column.dtype == "str" else column


def _flat(cell: object) -> object:
    """Write a list as a|b, which is how the models take a set."""
    if pd.api.types.is_list_like(cell):
        parts = cell.items() if isinstance(cell, dict) else cell
        cell = "|".join(map(as_text, parts))  # type: ignore[call-overload]
    return (cell.strip() or None) if isinstance(cell, str) else cell


def stripped(text: pd.Series) -> pd.Series:
    """Remove the spaces round each cell, and make the blank ones missing."""
    if are_plain(text):
        return text
    text = text.str.strip()
    is_blank = text == ""
    return text.mask(is_blank) if is_blank.any() else text


def check_size(n_bytes: int = 0, n_rows: int = 0) -> None:
    """Refuse what is past the limits."""
    if n_bytes > MAX_BYTES or n_rows > MAX_ROWS:
        size = f"{n_bytes / 1e9:.1f} GB" if n_bytes > MAX_BYTES else f"{n_rows:,} rows"
        raise ValueError(f"It holds {size}, and {limits()}")


def limits() -> str:
    """End a message about a file that is too large."""
    return (
        f"the limit is {MAX_BYTES / 1e9:g} GB or {MAX_ROWS:,} rows. Save a sample of "
        "the users."
    )
