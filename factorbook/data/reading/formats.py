"""Opening a file by what it holds, whatever its name, even inside an archive."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd
import pyarrow as pa
from bs4.dammit import EncodingDetector, UnicodeDammit
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from factorbook.options import Option, OptionError, Piece
from . import grid
from .grid import FrameGrid, Grid, check_size, limits
from .options import FileOptions
from .text import TextGrid

PARQUET, OLD_EXCEL = b"PAR1", b"\xd0\xcf\x11\xe0"
LIBFM_LINE = r"\s*[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#|\r|\n|$)"
NOT_TEXT = (
    "It is not text, a spreadsheet or Parquet. Unpack it if it is compressed, or name "
    "its encoding, as in ",
    Option("encoding", "utf-16-le"),
    ".",
)
# The last two are what zipfile raises for a password and for an unknown compression.
DAMAGE = (
    pa.ArrowException,
    CalamineError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    EOFError,
    zlib.error,
    RuntimeError,
    NotImplementedError,
)
GZIP, ZIP = b"\x1f\x8b", b"PK\3\4"
IN_A_WORKBOOK = {"[Content_Types].xml", "content.xml"}
# Patterns for the name of the file to take, if an archive holds several.
RATINGS_FILE = r"ratings\.csv"
ITEMS_FILE = r"(items|movies|films|books|products)\.\w+"
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# Calamine takes this much for each cell up to the last, blank or not.
CELL_BYTES = 32
MOST_BLANKS, MOST_BLANKS_FOR_A_CELL = 2 * 10**6, 200


def open_grid(
    path: Path,
    options: FileOptions,
    rewrite: Callable[[str], str] = str,
    wanted: str = RATINGS_FILE,
) -> Grid:
    """Return the cells of a text, JSON, Excel or Parquet file, packed or not.

    `rewrite` may change a text before it is parsed. `wanted` is a pattern for the name
    of the file to take from an archive.
    """
    if path.is_dir():
        raise ValueError("It is a folder. Name the file inside it.")
    check_size(n_bytes=path.stat().st_size)
    raw = path.read_bytes()
    try:
        notes: list[tuple[Piece, ...]] = []
        raw, name = unpacked(raw, wanted)
        if name:
            notes.append((f"From the archive, took {name!r}.",))
        if raw.startswith(PARQUET):
            found = _parquet(raw)
        elif raw.startswith((ZIP, OLD_EXCEL)):
            found = SheetGrid(raw, options.sheet)
        else:
            found = _text(rewrite(_decoded(raw, options.encoding, notes)), options)
    except DAMAGE as error:
        raise ValueError(f"It is damaged or locked ({error}).") from error
    found.notes = [*notes, *found.notes]
    return found


def _parquet(raw: bytes) -> Grid:
    with parquet.ParquetFile(pa.BufferReader(raw)) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(g.total_byte_size for g in groups), file.metadata.num_rows)
        frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return FrameGrid(frame.loc[:, ~frame.columns.str.startswith("__index_level_")])


def _text(text: str, options: FileOptions) -> Grid:
    if not text or text.isspace():
        raise ValueError("It is empty.")
    if start := re.match(r'\s*(\[\s*)?\{\s*"', text):
        check_size(n_rows=text.count("\n"))
        try:
            as_written = {"precise_float": True, "dtype": False, "convert_axes": False}
            frame = pd.read_json(io.StringIO(text), lines=not start[1], **as_written)
        except ValueError as error:
            raise ValueError(f"It is not whole JSON records ({error}).") from error
        if len(frame) == 1 and frame.map(pd.api.types.is_list_like).all(axis=None):
            raise ValueError("It is one JSON object. Save a record for each row.")
        return FrameGrid(frame, "record")
    if re.match(r"\s*\d+:\s*\n", text):
        raise ValueError(
            "It is in blocks, each headed by an item's id, as the Netflix Prize files "
            "are. Rewrite it with the item's id on every line."
        )
    if re.match(LIBFM_LINE, text):
        raise ValueError(
            "It is libFM or svmlight text, whose columns are features and not ids. In "
            "Python, read it with sklearn.datasets.load_svmlight_file, and fit "
            "fb.GibbsFM, fb.AlsFM, fb.SgdFM or fb.GibbsFMClassifier to the matrix."
        )
    return TextGrid(text, options.sep, options.quotes)


def _decoded(raw: bytes, encoding: str | None, notes: list[tuple[Piece, ...]]) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except LookupError as error:
            raise ValueError(f"There is no encoding called {encoding!r}.") from error
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise ValueError(f"Line {line} is not {encoding}. Mend it.") from error
    if not raw:  # the library would warn that it could not be decoded
        return ""
    # Of all text, only UTF-16 and UTF-32 hold zero bytes.
    if b"\0" in raw and not EncodingDetector.strip_byte_order_mark(raw[:4])[1]:
        raise OptionError(*NOT_TEXT)
    found = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup
    if text is None or "\0" in text:
        raise OptionError(*NOT_TEXT)
    if found.original_encoding != "utf-8":
        words = [
            w for w in re.split(r'[\s,;|"]', text[: 10**5])[:-1] if not w.isascii()
        ][:3]
        said = f"It is not UTF-8, so it was read as {found.original_encoding}"
        said += f", with words such as {words}" * bool(words)
        cure = ". If letters are wrong, name the right one with ", Option("encoding")
        notes.append((said, *cure, "."))
    return text


def unpacked(raw: bytes, wanted: str) -> tuple[bytes, str | None]:
    """Return the content and, if it came from a zip archive, its name there."""
    if raw.startswith(GZIP):
        with gzip.GzipFile(fileobj=io.BytesIO(raw)) as file:
            # gzip's own record of the size wraps at 4 GB. Seeking keeps nothing.
            if file.seek(grid.MAX_BYTES + 1) > grid.MAX_BYTES:
                raise ValueError(f"Unpacked, it is too large: {limits()}")
            file.seek(0)
            raw = file.read()
    if not raw.startswith(ZIP):
        return raw, None
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if IN_A_WORKBOOK & set(archive.namelist()):
            return raw, None
        if len(found := files_named(archive, wanted) or _files(archive)) != 1:
            raise ValueError(
                f"It is an archive of {found[:5]}. Unpack it, and name one."
            )
        check_size(n_bytes=archive.getinfo(found[0]).file_size)
        return archive.read(found[0]), found[0]


def files_named(archive: zipfile.ZipFile, pattern: str) -> list[str]:
    """List the files with such a name that lie nearest to the top."""
    named = [f for f in _files(archive) if re.fullmatch(pattern, PurePosixPath(f).name)]
    top = min((name.count("/") for name in named), default=0)
    return [name for name in named if name.count("/") == top]


def _files(archive: zipfile.ZipFile) -> list[str]:
    names = archive.namelist()
    return [n for n in names if not (n.endswith("/") or n.startswith("__MACOSX"))]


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
