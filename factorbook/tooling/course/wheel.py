"""The package as a wheel, made from the copy that is running.

A build tool would need the checkout, and the site can be built from a wheel too.
"""

import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

import nbformat
from wheel.wheelfile import WheelFile

from factorbook.locations import BOOK, DATA, PACKAGE, ROOT
from factorbook.tooling.course.exercises import GUIDE, is_for_students, read_notebook

DOWNLOADS = "get"  # the site's folder for it
ROOT_FILES = ["_config.yml", "_toc.yml", "install.py", "requirements.txt"]
OF_ONE_INSTALL = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}
NO_GUIDE = "# The instructor's guide\n\nThe students' edition leaves it out.\n"


def wheel_name() -> str:
    return f"factorbook-{version('factorbook')}-py3-none-any.whl"


def wheel(for_students: bool = False) -> bytes:
    """The students' edition has no solutions, lectures or instructor's guide."""
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, wheel_name())
        with WheelFile(made, "w") as archive:
            for name, path in _files():
                if not for_students or not path.is_relative_to(BOOK):
                    archive.write(path, name)
                elif path.suffix == ".ipynb":
                    notebook = read_notebook(path)
                    notebook.cells = list(filter(is_for_students, notebook.cells))
                    archive.writestr(name, nbformat.writes(notebook))
                else:
                    is_guide = path == GUIDE
                    archive.writestr(name, NO_GUIDE if is_guide else path.read_bytes())
        return made.read_bytes()


def _files() -> Iterator[tuple[str, Path]]:
    for path in _under(PACKAGE):
        if not path.is_relative_to(PACKAGE / "_shipped"):
            yield path.relative_to(PACKAGE.parent).as_posix(), path
    for path in [*_under(BOOK), *_under(DATA), *(ROOT / name for name in ROOT_FILES)]:
        yield f"factorbook/_shipped/{path.relative_to(ROOT).as_posix()}", path
    for file in distribution("factorbook").files or []:
        if file.parts[0].endswith(".dist-info") and file.name not in OF_ONE_INSTALL:
            yield file.as_posix(), Path(file.locate())


def _under(folder: Path) -> list[Path]:
    """Not caches or JupyterLab's checkpoints."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__"))
            for part in path.relative_to(folder).parts
        )
    ]
