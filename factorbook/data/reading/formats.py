"""Opening a file by what it holds, whatever its name."""

import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet
from python_calamine import CalamineError

from factorbook.data.reading.grid import Grid, TableGrid, check_size
from factorbook.data.reading.text import TextGrid
from factorbook.options import Option, OptionError

PARQUET, ZIP, OLD_EXCEL = b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0"
# A spreadsheet keeps 15 digits of a number.
ROUNDED_FROM = 1e15


def open_grid(
    path: Path, sep: str | None, encoding: str | None, sheet: str | None
) -> Grid:
    """Return the cells of a text, Excel or Parquet file."""
    if path.is_dir():
        raise ValueError("It is a folder. Name the file of ratings inside it.")
    check_size(n_bytes=path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if start == PARQUET:
            return _parquet(path)
        if start in (ZIP, OLD_EXCEL):
            return _spreadsheet(path, sheet)
    except (pa.ArrowException, CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"It is damaged, locked, or an archive that needs unpacking ({error})."
        ) from error
    raw = path.read_bytes()
    if not raw or raw.isspace():
        raise ValueError("It is empty.")
    return TextGrid(raw, sep, encoding)


def _spreadsheet(path: Path, sheet: str | None) -> Grid:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(n_bytes=sum(part.file_size for part in archive.infolist()))
    with path.open("rb") as file:  # so that its name cannot mislead the reader
        sheets = pd.read_excel(
            file, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    filled = [name for name, cells in sheets.items() if not cells.empty]
    if not filled:
        raise ValueError("It is empty.")
    # A sheet of remarks, in one column or one row, cannot be the ratings.
    tables = [name for name in filled if min(sheets[name].shape) > 1] or filled
    if sheet not in filled and (sheet is not None or len(tables) > 1):
        absent = "" if sheet is None else f", and none called {sheet!r}"
        raise OptionError(
            f"It has the sheets {filled}{absent}. Name one with ", Option("sheet"), "."
        )
    return TableGrid(sheets[sheet or tables[0]].map(_as_shown))


def _as_shown(cell: object) -> str:
    if isinstance(cell, int | float) and abs(cell) >= ROUNDED_FROM:
        return f"{cell:.14E}"
    return str(cell)


def _parquet(path: Path) -> Grid:
    with parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(
            sum(group.total_byte_size for group in groups), file.metadata.num_rows
        )
        table = file.read()
    columns = [
        pd.concat([pd.Series([name]), _as_text(column)], ignore_index=True)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")
    ]
    return TableGrid(pd.concat(columns, axis="columns"), first_number=0)


def _as_text(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
    elif pa.types.is_nested(column.type):
        return column.to_pandas().map(str)
    elif pa.types.is_floating(column.type):  # pandas stores ids with gaps as floats
        values = column.to_pandas().dropna()
        if ((values % 1 == 0) & (values.abs() < ROUNDED_FROM)).all():
            column = pc.if_else(pc.is_nan(column), None, column).cast(pa.int64())
    return column.cast(pa.large_string()).to_pandas()
