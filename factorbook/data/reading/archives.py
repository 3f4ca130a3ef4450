"""Taking a file out of a zip archive, or out of gzip."""

import gzip
import io
import re
import zipfile
from pathlib import PurePosixPath

from factorbook.data.reading import grid

GZIP, ZIP = b"\x1f\x8b", b"PK\3\4"
IN_A_WORKBOOK = {"[Content_Types].xml", "content.xml"}
# Patterns for the name of the file to take, if an archive holds several.
RATINGS_FILE = r"ratings\.csv"
ITEMS_FILE = r"(items|movies|films|books|products)\.\w+"


def unpacked(raw: bytes, wanted: str) -> tuple[bytes, str | None]:
    """Return the content and, if it came from a zip archive, its name there."""
    if raw.startswith(GZIP):
        with gzip.GzipFile(fileobj=io.BytesIO(raw)) as file:
            # gzip's own record of the size wraps at 4 GB. Seeking keeps nothing.
            if file.seek(grid.MAX_BYTES + 1) > grid.MAX_BYTES:
                raise ValueError(f"Unpacked, it is too large: {grid.limits()}")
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
        grid.check_size(n_bytes=archive.getinfo(found[0]).file_size)
        return archive.read(found[0]), found[0]


def files_named(archive: zipfile.ZipFile, pattern: str) -> list[str]:
    """List the files with such a name that lie nearest to the top."""
    named = [f for f in _files(archive) if re.fullmatch(pattern, PurePosixPath(f).name)]
    top = min((name.count("/") for name in named), default=0)
    return [name for name in named if name.count("/") == top]


def _files(archive: zipfile.ZipFile) -> list[str]:
    names = archive.namelist()
    return [n for n in names if not (n.endswith("/") or n.startswith("__MACOSX"))]
