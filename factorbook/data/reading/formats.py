"""Opening a file by what it holds, whatever its name."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import pandas as pd
import pyarrow as pa
from bs4 import UnicodeDammit
from pyarrow import parquet
from python_calamine import CalamineError

from factorbook.data.reading.grid import FrameGrid, Grid, check_size
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.text import TextGrid
from factorbook.data.reading.workbook import SheetGrid
from factorbook.options import Option, OptionError, Piece

PARQUET, ZIP, OLD_EXCEL = b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0"
IN_A_WORKBOOK = {"[Content_Types].xml", "content.xml"}
# The last two are what zipfile raises for a password and for an unknown compression.
DAMAGE = (
    pa.ArrowException,
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,
    NotImplementedError,
)


def open_grid(
    path: Path, options: FileOptions, rewrite: Callable[[str], str] = str
) -> Grid:
    """Return the cells of a text, JSON, Excel or Parquet file, zipped or not.

    `rewrite` may change a text before it is parsed.
    """
    if path.is_dir():
        raise ValueError("It is a folder. Name the file inside it.")
    check_size(n_bytes=path.stat().st_size)
    raw = path.read_bytes()
    try:
        notes: list[tuple[Piece, ...]] = []
        raw = _unzipped(raw, notes) if raw.startswith(ZIP) else raw
        if raw.startswith(PARQUET):
            grid = _parquet(raw)
        elif raw.startswith((ZIP, OLD_EXCEL)):
            grid = SheetGrid(raw, options.sheet)
        else:
            grid = _text(rewrite(_decoded(raw, options.encoding, notes)), options)
    except DAMAGE as error:
        raise ValueError(f"It is damaged or locked ({error}).") from error
    grid.notes = notes
    return grid


def _unzipped(raw: bytes, notes: list[tuple[Piece, ...]]) -> bytes:
    """Return the only file, as from Google Forms, or Letterboxd's ratings.csv."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if IN_A_WORKBOOK & set(archive.namelist()):
            return raw
        files = [
            part
            for part in archive.infolist()
            if not part.is_dir() and not part.filename.startswith("__MACOSX")
        ]
        usual = [f for f in files if PurePosixPath(f.filename).name == "ratings.csv"]
        if len(found := usual or files) != 1:
            names = [part.filename for part in found[:5]]
            raise ValueError(f"It is an archive of {names}. Unpack it, and name one.")
        check_size(n_bytes=found[0].file_size)
        notes.append((f"From the archive, took {found[0].filename!r}.",))
        return archive.read(found[0])


def _parquet(raw: bytes) -> Grid:
    with parquet.ParquetFile(pa.BufferReader(raw)) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(
            sum(group.total_byte_size for group in groups), file.metadata.num_rows
        )
        frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return FrameGrid(frame.loc[:, ~frame.columns.str.startswith("__index_level_")])


def _text(text: str, options: FileOptions) -> Grid:
    if not text or text.isspace():
        raise ValueError("It is empty.")
    if start := re.match(r'\s*(\[\s*)?\{\s*"', text):
        check_size(n_rows=text.count("\n"))
        try:
            frame = pd.read_json(
                io.StringIO(text),
                lines=not start[1],
                precise_float=True,
                dtype=False,
                convert_axes=False,
            )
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
    found = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup
    if text is None or "\0" in text:
        raise OptionError(
            "It is not text, a spreadsheet or Parquet. Unpack it if it is compressed, "
            "or name its encoding, as in ",
            Option("encoding", "utf-16-le"),
            ".",
        )
    if found.original_encoding != "utf-8":
        words = re.findall(r"\w*[^\0-\x7f][^\s,;|\"]*", text[: 10**5])[:3]
        notes.append(
            (
                f"It is not UTF-8, so it was read as {found.original_encoding}"
                + f", with words such as {words}" * bool(words)
                + ". If letters are wrong, name the right one with ",
                Option("encoding"),
                ".",
            )
        )
    return text
