"""What reading a long file and a wide one have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from factorbook.options import Piece, pieces_of
from .dates import times_in, with_clock
from .grid import Cells, Grid, shortened
from .headers import find_column
from .options import FileOptions

BEYOND_HEADER = "lies beyond the header. A cell that holds the separator needs quotes"


@dataclass
class Reader:
    """One reading of a grid. Whatever the user should be told goes in `notes`.

    `read` leaves any `dates` and their `clock` unread, since they may not be needed.
    """

    grid: Grid
    options: FileOptions
    notes: list[tuple[Piece, ...]] = field(default_factory=list)
    dates: Cells | None = None
    clock: Cells | None = None

    def read(self) -> pd.DataFrame:
        """Return a row for each rating, indexed by its row in the grid."""
        raise NotImplementedError

    def times(self, are_needed: bool) -> pd.Series | None:
        """Read the dates. Unless they are needed, a doubt about them is only noted."""
        if self.dates is None:
            return None
        said: list[str] = []
        try:
            times = times_in(self.dates, self.options, said)
        except ValueError as error:
            if are_needed:
                raise
            self.note("The times are not used. ", *pieces_of(error))
            return None
        self.notes += [(note,) for note in said]
        timed = self.clock and with_clock(times, self.clock.text())
        if timed is None:
            return times
        self.note("Took the time of day from its own column.")
        return timed

    def note(self, *pieces: Piece) -> None:
        self.notes.append(pieces)

    def note_left_out(self, what: str, names: Iterable[str]) -> None:
        if names := list(names):
            self.note(f"{what}, left out: {some_of(names)}.")

    def header(self, first: int, has_header: bool, width: int) -> list[str]:
        """Return the names in row `first`, with "" for a column that has none."""
        if n_above := sum(any(row) for row in self.grid.head[:first]):
            self.note(f"Lines above the table, left out: {n_above}.")
        names = self.grid.head[first] if has_header else []
        return [" ".join(name.split()) for name in names] + [""] * (width - len(names))

    def columns(
        self, first: int, has_header: bool
    ) -> tuple[dict[int, Cells], list[str]]:
        """Return the columns that have a name or a value, and every column's name."""
        body = self.grid.body(first + has_header)
        is_filled = body.notna()
        if not is_filled.any(axis=None):
            raise ValueError("It has a header, but no ratings or other rows.")
        header = self.header(first, has_header, body.shape[1])
        names = numbered(header)
        wanted = [
            i for i, n in enumerate(header) if n or (i in body and is_filled[i].any())
        ]
        if not (has_cells := is_filled.any(axis="columns")).all():
            body = body[has_cells]
        blank = pd.Series(None, body.index, "str") if wanted[-1] not in body else None
        columns = {i: self.grid.column(body.get(i, blank), names[i]) for i in wanted}
        # A spreadsheet's cells cannot slip sideways, as those of a line of text can.
        for i in wanted if has_header and not self.grid.has_types else []:
            if not any(header[i:]):
                columns[i].refuse(columns[i].values.notna(), BEYOND_HEADER)
        return columns, names

    def ignored(self, names: list[str]) -> set[int | None]:
        return {find_column("ignore", names, choice) for choice in self.options.ignore}


def numbered(header: list[str]) -> list[str]:
    """Call a column that has no name by its number."""
    return [name or f"column {i + 1}" for i, name in enumerate(header)]


def some_of(names: Iterable[str], most: int = 6) -> str:
    """Quote the first few, and count the rest."""
    names = list(names)
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(repr(shortened(name)) for name in names[:most]) + more


def counted(ids: pd.Series, noun: str) -> str:
    """Count the distinct ids, and give the first."""
    return f"{noun}s ({ids.nunique():,}, such as {shortened(ids.iloc[0])!r})"
