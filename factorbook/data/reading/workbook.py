"""A spreadsheet, whose cells each have a type."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence

from python_calamine import CalamineWorkbook

from factorbook.data.reading.grid import Grid, check_size
from factorbook.options import Option, OptionError

FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# Calamine takes this much for each cell up to the last, blank or not.
CELL_BYTES = 32
MOST_BLANKS, MOST_BLANKS_FOR_A_CELL = 2 * 10**6, 200


class SheetGrid(Grid):
    """The named sheet of a workbook, or its only table."""

    def __init__(self, raw: bytes, name: str | None) -> None:
        if zipfile.is_zipfile(file := io.BytesIO(raw)):
            _check_extent(zipfile.ZipFile(file))
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = map(book.get_sheet_by_name, book.sheet_names)
        filled = {sheet.name: sheet for sheet in sheets if sheet.height}
        if not filled:
            raise ValueError("It is empty.")
        # A sheet of remarks, in one column or one row, cannot be the ratings.
        tables = [n for n, s in filled.items() if min(s.height, s.width) > 1]
        tables = tables or list(filled)
        if name not in filled and (name is not None or len(tables) > 1):
            absent = "" if name is None else f", and none called {name!r}"
            raise OptionError(
                f"It has the sheets {list(filled)}{absent}. Name one, as in ",
                Option("sheet", tables[0]),
                ".",
            )
        self.cells = filled[name or tables[0]].to_python(skip_empty_area=False)

    def rows(self) -> Iterator[Sequence[object]]:
        for row in self.cells:
            yield [cell.strip() if isinstance(cell, str) else cell for cell in row]


def _check_extent(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet that one stray cell has made huge, before it is unpacked."""
    check_size(n_bytes=sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
            continue
        n_cells, height, columns = 0, 0, {b"A"}
        for cell in FILLED_CELL.finditer(archive.read(part)):
            n_cells, height = n_cells + 1, max(height, int(cell[2]))
            columns.add(cell[1])
        last = max(columns, key=lambda letters: (len(letters), letters))
        width = sum(26**n * (letter - 64) for n, letter in enumerate(last[::-1]))
        if height * width > MOST_BLANKS + MOST_BLANKS_FOR_A_CELL * n_cells:
            raise ValueError(
                f"A sheet reaches row {height} and column {last.decode()}, with only "
                f"{n_cells:,} cells filled. Delete the stray cells far from the table."
            )
        check_size(n_bytes=CELL_BYTES * height * width)
