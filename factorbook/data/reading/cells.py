"""Some of a file's cells, with the types that it gave them and their places in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorbook.data.reading.people import has_address
from factorbook.options import OptionError, Piece

ROUNDED_FROM = 1e15  # a spreadsheet keeps 15 digits of a number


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
