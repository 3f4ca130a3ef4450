"""CSV, TSV and MovieLens's `::`."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa
from bs4 import UnicodeDammit
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from factorbook.data.reading.grid import HEAD_ROWS, Grid, check_size, tidy
from factorbook.options import Option, OptionError

SEPARATORS = [",", ";", "\t", "|"]
# The parsers take one character, so MovieLens's "::" is replaced by this one.
STAND_IN = "\x1f"
MOVIELENS_LINE = re.compile(r"^[^,;\t|]+::[^,;\t|]+::", re.MULTILINE)
SAMPLE_CHARACTERS = 20_000


class TextGrid(Grid):
    """A delimited file. Arrow parses it, and `csv` the few rows of another length."""

    def __init__(self, raw: bytes, sep: str | None, encoding: str | None) -> None:
        text = _decode(raw, encoding)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text if text.endswith("\n") else text + "\n"
        self.n_lines = text.count("\n")
        check_size(n_rows=self.n_lines)
        self.sep = sep or _separator(text[:SAMPLE_CHARACTERS])
        if self.sep == "::":
            text, self.sep = text.replace("::", STAND_IN), STAND_IN
        if len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n':
            raise ValueError(f'sep must be one character or "::", got {sep!r}.')
        # A quote must start its cell, or it is just text.
        if '"' in text and f'{self.sep} "' in text:
            text = re.sub(f'(?<={re.escape(self.sep)}) +"(?!")', '"', text)
        self.data = text.encode()
        rows = islice(self._records(), HEAD_ROWS)
        self.head = [[cell.strip() for cell in cells] for _, cells in rows]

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
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string())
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
            rest = [*csv.reader(uneven.values(), delimiter=self.sep)]
            width = max(map(len, rest))
            check_size(n_bytes=8 * n_rows * width)
            rest = [row + [""] * (width - len(row)) for row in rest]
            cells = pd.concat([cells, pd.DataFrame(rest, list(uneven), dtype="str")])
        return tidy(cells.sort_index())

    def place(self, row: int) -> str:
        return f"line {next(islice(self._records(), row, None))[0]}"

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yield each row with its first line. A quoted cell can span lines."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8")
        reader, line = csv.reader(lines, delimiter=self.sep, strict=strict), 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f'A quotation mark (") in line {line} is not closed, or has text '
                f"straight after it ({error})."
            ) from error

    def _check_quotes(self) -> None:
        """An open quote would swallow the rows after it without a word."""
        for _ in self._records(strict=True):
            pass


def _decode(raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except LookupError as error:
            raise ValueError(f"There is no encoding called {encoding!r}.") from error
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise OptionError(
            "It is not text, a spreadsheet or Parquet. Unpack it if it is compressed, "
            "or name its encoding, as in ",
            Option("encoding", "utf-16-le"),
            ".",
        )
    return text


def _separator(sample: str) -> str:
    if MOVIELENS_LINE.search(sample):
        return "::"
    whole_lines = "\n".join(sample.split("\n")[:-1][:HEAD_ROWS])
    dialect = Detector().detect(whole_lines, SEPARATORS, method="consistency")
    if dialect is None or not dialect.delimiter:
        first = sample.strip().partition("\n")[0][:60]
        raise OptionError(
            f"Cannot tell what separates the columns of {first!r}. Say so with ",
            Option("sep"),
            ".",
        )
    return dialect.delimiter
