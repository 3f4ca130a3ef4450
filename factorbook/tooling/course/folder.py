"""An output folder in which a file that someone has changed is never overwritten."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from factorbook.common.files import check_destination, replacing

RECORD = ".factorbook-course.json"


class CourseFolder:
    """Remembers the checksum of all that it wrote. Use it in a `with` block."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root, record = root, root / RECORD
        check_destination(record)
        self.written = json.loads(record.read_bytes()) if record.exists() else {}
        self.kept: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with replacing(self.root / RECORD) as file:
            file.write(json.dumps(self.written, indent=1).encode())

    def mirror(self, folder: str, files: Iterable[tuple[str, bytes]]) -> None:
        """Write `files` in `folder`, and take back what only an earlier run wrote."""
        stale = {name for name in self.written if name.startswith(f"{folder}/")}
        for name, content in files:
            self.write(f"{folder}/{name}", content)
            stale.discard(f"{folder}/{name}")
        for name in sorted(stale):
            if _checksum(self.root / name) == self.written.pop(name):
                (self.root / name).unlink()

    def write(self, name: str, content: bytes) -> None:
        path, new = self.root / name, hashlib.sha256(content).hexdigest()
        old = _checksum(path)
        if old not in (None, new, self.written.get(name)):
            self.kept.append(path)
            return
        if old != new:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content)
        self.written[name] = new


def _checksum(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
