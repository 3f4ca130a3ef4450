"""The latest finished run of each chapter, as a file of JSON."""

import json
from pathlib import Path

from factorbook.files import replacing
from factorbook.locations import ROOT
from factorbook.tooling.outputs.chapter import Chapter, Run, libraries
from factorbook.tooling.outputs.watcher import checksum


class Store:
    """It is in the one folder of a build that `jupyter-book clean` spares."""

    def __init__(self, build: Path) -> None:
        self.folder, self._installed = build / ".jupyter_cache" / "outputs", libraries()

    def key(self, chapter: Chapter) -> str:
        return chapter.key(self._installed)

    def file(self, chapter: Chapter) -> Path:
        return self.folder / chapter.path.relative_to(ROOT).with_suffix(".json")

    def latest(self, chapter: Chapter) -> Run | None:
        """Return the last run, however old. A damaged file counts as none."""
        try:
            return Run(**json.loads(self.file(chapter).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def is_due(self, chapter: Chapter) -> bool:
        """Say whether anything that could change its outputs has changed."""
        run = self.latest(chapter)
        return (
            run is None
            or run.key != self.key(chapter)
            or any(checksum(Path(path)) != old for path, old in run.files.items())
        )

    def keep(self, chapter: Chapter, run: Run) -> None:
        (path := self.file(chapter)).parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps(vars(run)).encode())
