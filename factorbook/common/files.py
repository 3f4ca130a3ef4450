"""Writing a file all at once, or not at all."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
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
    # Only trying tells: a folder's mode shows no read-only disk, nor Windows' rules.
    trial = _draft_beside(path.resolve())
    try:
        trial.touch()
    except OSError as error:
        raise PermissionError(
            f"{path.name} cannot be written in {trial.parent}: {error.strerror}."
        ) from None
    trial.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a new file, which takes the place of `path` only once it is whole."""
    check_destination(path)
    with _drafting(path, Path.replace) as file:
        if path.exists():
            shutil.copymode(path, file.name)
        yield file


def write_new(path: Path, content: bytes) -> None:
    """Write a whole file or none. Raise FileExistsError if the name is taken."""
    with _drafting(path, _move_to_free_name) as file:
        file.write(content)


@contextmanager
def _drafting(path: Path, move: Callable[[Path, Path], object]) -> Iterator[BinaryIO]:
    path = path.resolve()  # through a link, write the file that it points to
    _clear_abandoned_drafts(path.parent)
    draft = _draft_beside(path)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        with suppress(OSError):  # it was moved, or never made
            draft.unlink()


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".factorbook-{os.getpid()}-{uuid.uuid4().hex}.part")


def _move_to_free_name(draft: Path, path: Path) -> None:
    """A hard link would do it in one step, but a USB stick's file system has none."""
    path.touch(exist_ok=False)
    try:
        draft.replace(path)
    except OSError:
        path.unlink()
        raise


def _clear_abandoned_drafts(folder: Path) -> None:
    """A killed process leaves its draft behind. A running one's is still in use."""
    for draft in folder.glob(".factorbook-*.part"):
        name = DRAFT.fullmatch(draft.name)
        if name and not psutil.pid_exists(int(name[1])):
            with suppress(OSError):  # it may be another user's
                draft.unlink()
