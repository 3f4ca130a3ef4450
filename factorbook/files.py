"""Replacing a file all at once, or not at all."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

DRAFT = re.compile(r"\.factorbook-(\d{1,9})-[0-9a-f]{32}\.part")


def check_destination(path: Path) -> None:
    """Refuse a path that no file can be written to."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file inside it.")
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"There is no folder {path.parent} to write {path.name} in."
        )
    # Renaming over a file asks only the folder's leave, and root may write anything.
    if path.exists() and not (
        os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR
    ):
        raise PermissionError(f"{path} is read-only, so it was not replaced.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a new file, which takes the place of `path` only once it is whole."""
    check_destination(path)
    path = path.resolve()  # through a link, replace the file that it points to
    _clear_abandoned_drafts(path.parent)
    draft = path.with_name(f".factorbook-{os.getpid()}-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _clear_abandoned_drafts(folder: Path) -> None:
    """A killed process leaves its draft behind. A running one's is still in use."""
    for draft in folder.glob(".factorbook-*.part"):
        name = DRAFT.fullmatch(draft.name)
        if name and not psutil.pid_exists(int(name[1])):
            with suppress(OSError):  # it may be another user's
                draft.unlink()
