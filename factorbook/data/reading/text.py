"""CSV, TSV, columns of spaces and MovieLens's `::`."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd
import pyarrow as pa
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from factorbook.options import Option, OptionError
from .grid import HEAD_ROWS, Grid, check_size, stripped
from .values import NUMBER

SEPARATORS = [",", ";", "\t", "|"]
# The parsers take one character, so MovieLens's "::" is replaced by this one.
STAND_IN = "\x1f"
MOVIELENS_LINE = re.compile(r"^[^,;\t|]+::[^,;\t|]+::", re.MULTILINE)
SAMPLE_CHARACTERS, LEAST_SAMPLE_LINES = 20_000, 4
# Where Excel parts cells with semicolons, it takes each line of a CSV file for one
# cell. On saving, it quotes a line that holds quotes, and may pad with semicolons.
QUOTED_LINE = re.compile(r'^"(?=.*,"")(?:[^"\n]|"")*+"$', re.MULTILINE)
PADDED_LINE = re.compile(r'(?=.*,)(?:"(?:[^"]|"")*+"|[^;]*);+')
MOSTLY = 0.8
AS_TEXT = (
    "Mend it, or say ",
    Option("quotes", False),
    " to read quotation marks as text.",
)


class TextGrid(Grid):
    """A delimited file. Arrow parses it, and `csv` the few rows of another length."""

    has_types = False

    def __init__(self, text: str, sep: str | None, quotes: bool | None) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text if text.endswith("\n") else text + "\n"
        self.n_lines, self.quotes = text.count("\n"), quotes
        check_size(n_rows=self.n_lines)
        if sep in (None, ",") and quotes is not False:
            text = self._unwrapped(text)
        self.sep = sep or _separator(_sample(text))
        if self.sep == "::":
            text, self.sep = text.replace("::", STAND_IN), STAND_IN
        elif self.sep == " " and not sep:
            text = re.sub("  +", " ", text.replace("\t", " "))
            text = text.replace("\n ", "\n").replace(" \n", "\n").removeprefix(" ")
        if len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n':
            raise ValueError(f'sep must be one character or "::", got {sep!r}.')
        # A quote must start its cell, or it is just text.
        if '"' in text and f'{self.sep} "' in text and self.sep != " ":
            text = re.sub(f'(?<={re.escape(self.sep)}) +"(?!")', '"', text)
        self.data = text.encode()
        # R's write.table gives the column of row names no cell in its header.
        if self.sep in " \t" and text.startswith('"'):
            width, *others = map(len, islice(self.rows(), HEAD_ROWS))
            if set(others) == {width + 1}:
                self.data = self.sep.encode() + self.data

    def rows(self) -> Iterator[Sequence[object]]:
        for _, cells in self._records():
            yield [cell.strip() for cell in cells]

    def body(self, first: int) -> pd.DataFrame:
        lengths = pd.Series([len(row) for row in self.head[first:] if any(row)])
        names = [str(i) for i in range(lengths.mode().max() if len(lengths) else 1)]
        uneven: dict[int, str] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven[row.number - 1] = row.text
            return "skip"

        try:
            cells = arrow_csv.read_csv(
                pa.BufferReader(self.data),
                arrow_csv.ReadOptions(use_threads=False, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=self.sep,
                    quote_char=self.quotes is not False and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string())
                ),
            ).to_pandas()
        except pa.ArrowInvalid:
            self._check_quotes()
            raise
        n_rows = len(cells) + len(uneven)
        if n_rows < self.n_lines or any("\n" in row for row in uneven.values()):
            self._check_quotes()
        cells.index = pd.RangeIndex(n_rows).delete(list(uneven))
        cells = cells.set_axis(range(len(names)), axis="columns").loc[first:]
        uneven = {row: text for row, text in uneven.items() if row >= first}
        if uneven:
            rest = [*self._reader(iter(uneven.values()))]
            width = max(map(len, rest))
            check_size(n_bytes=8 * n_rows * width)
            rest = [row + [""] * (width - len(row)) for row in rest]
            rest_cells = pd.DataFrame(rest, list(uneven), dtype="str")
            cells = pd.concat([cells, rest_cells]).sort_index().astype("str")
        return pd.DataFrame({i: stripped(cells[i]) for i in cells}, cells.index)

    def place(self, row: int) -> str:
        if b'"' not in self.data:
            return f"line {row + 1}"
        return f"line {next(islice(self._records(), row, None))[0]}"

    def _unwrapped(self, text: str) -> str:
        """Restore a CSV file that a spreadsheet saved with each line in one cell."""

        def restored(line: re.Match[str]) -> str:
            cells = next(csv.reader([line[0]], delimiter=";"))
            return ";".join(cells).rstrip(";")

        padded = [bool(PADDED_LINE.fullmatch(line)) for line in _sample(text)]
        if padded[0] and sum(padded) > MOSTLY * len(padded):
            text = re.sub(".+", restored, text)
        elif '"' in text and QUOTED_LINE.search(text):
            text = QUOTED_LINE.sub(restored, text)
        else:
            return text
        self.notes = [("Lines that a spreadsheet saved as one cell were split.",)]
        return text

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        if self.quotes is False:
            return csv.reader(lines, delimiter=self.sep, quoting=csv.QUOTE_NONE)
        return csv.reader(lines, delimiter=self.sep)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row with its first line. A quoted cell can span lines."""
        source: list[str] = []

        def lines() -> Iterator[str]:
            for one in io.TextIOWrapper(io.BytesIO(self.data), "utf-8"):
                source.append(one)
                yield one

        line = 1
        try:
            for cells in self._reader(lines()):
                # An open quote would swallow the rows after it without a word.
                if len(source) > 1 or "\n" in "".join(cells[-1:]):
                    next(csv.reader(source, delimiter=self.sep, strict=True))
                    self._check_swallowed(line, cells)
                yield line, cells
                line += len(source)
                source.clear()
        except csv.Error as error:
            raise OptionError(
                f'A quotation mark (") in line {line} is not closed, or has text '
                f"straight after it ({error}). ",
                *AS_TEXT,
            ) from error

    def _check_swallowed(self, line: int, cells: list[str]) -> None:
        """Refuse a cell that seems to hold whole rows, as two stray marks make."""
        first, *rest = (one.split(self.sep) for one in self.sep.join(cells).split("\n"))
        at = [i for i, cell in enumerate(first[: len(cells)]) if _is_number(cell)]
        long = [row for row in rest if len(row) >= len(cells)]
        has_rows = any(all(_is_number(row[i] or "0") for i in at) for row in long)
        if self.quotes is None and len(first) >= len(cells) and has_rows:
            raise OptionError(
                f'A quotation mark (") in line {line} closes in line '
                f"{line + len(rest)}, which puts what look like rows in one cell. ",
                *AS_TEXT,
                " If it is one cell, say ",
                Option("quotes", True),
                ".",
            )

    def _check_quotes(self) -> None:
        for _ in self._records():
            pass


def _is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell.strip()) is not None


def _sample(text: str) -> list[str]:
    """Return the first lines, and a few of them however long they are."""
    lines, size = [], 0
    for found in islice(re.finditer(r".+", text), HEAD_ROWS):
        lines.append(found[0])
        size += len(found[0])
        if size > SAMPLE_CHARACTERS and len(lines) >= LEAST_SAMPLE_LINES:
            break
    return lines


def _separator(lines: list[str]) -> str:
    sample = "\n".join(lines)
    if MOVIELENS_LINE.search(sample):
        return "::"
    if _are_spaced([line for line in lines if line.strip()]):
        return " "
    dialect = Detector().detect(sample, SEPARATORS, method="consistency")
    if dialect is None or not dialect.delimiter:
        raise OptionError(
            f"Cannot tell what separates the columns of {lines[0].strip()[:60]!r}. "
            "Say so with ",
            Option("sep"),
            ".",
        )
    return dialect.delimiter


def _are_spaced(lines: list[str]) -> bool:
    """Say whether every line has as many words, and tabs alone do not part them."""
    if not any("\t" in line for line in lines):
        lines = lines[(len(lines) + 1) // 4 :]  # below any title
    text = "\n".join(lines)
    if len({len(line.split()) for line in lines}) != 1:
        return False
    if re.search(r"[,;|]|\t *\t", text) or not re.search(r"\S +\S", text):
        return False
    n_tabs = {line.count("\t") for line in lines}
    return n_tabs == {0} or len(n_tabs) > 1 or all(map(_is_number, text.split()))
