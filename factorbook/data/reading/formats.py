"""Opening a file by what it holds, whatever its name."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from bs4.dammit import EncodingDetector, UnicodeDammit
from pyarrow import parquet
from python_calamine import CalamineError

from factorbook.data.reading.archives import RATINGS_FILE, ZIP, unpacked
from factorbook.data.reading.grid import FrameGrid, Grid, check_size
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.text import TextGrid
from factorbook.data.reading.workbook import SheetGrid
from factorbook.options import Option, OptionError, Piece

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
            grid = _parquet(raw)
        elif raw.startswith((ZIP, OLD_EXCEL)):
            grid = SheetGrid(raw, options.sheet)
        else:
            grid = _text(rewrite(_decoded(raw, options.encoding, notes)), options)
    except DAMAGE as error:
        raise ValueError(f"It is damaged or locked ({error}).") from error
    grid.notes = [*notes, *grid.notes]
    return grid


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
