"""A file of any format, as a grid of cells."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import pandas as pd

from factorbook.data.reading.cells import Cells, are_plain, as_text
from factorbook.options import Piece

MAX_BYTES, MAX_ROWS = 2 * 10**9, 50 * 10**6
HEAD_ROWS = 200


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
