"""The package as a wheel, made from the copy that is running.

A build tool would need the checkout, and the site can be built from a wheel too.
"""

import logging
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

import nbformat
from wheel.wheelfile import WheelFile

from factorbook.locations import PACKAGE, ROOT
from factorbook.tooling.course.exercises import GUIDE, is_for_students, read_notebook
from factorbook.tooling.manifest import wheel_files

DOWNLOADS = "get"  # the site's folder for it
OF_ONE_INSTALL = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}
NO_GUIDE = "# The instructor's guide\n\nThe students' edition leaves it out.\n"


def wheel_name() -> str:
    return f"factorbook-{version('factorbook')}-py3-none-any.whl"


def wheel(for_students: bool = False) -> bytes:
    """The students' edition has no solutions, lectures or instructor's guide."""
    # It logs every file, and importing the theme's code colours turns such logs on.
    logging.getLogger("wheel").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, wheel_name())
        with WheelFile(made, "w") as archive:
            for name, path in _files():
                if for_students and path.suffix == ".ipynb":
                    notebook = read_notebook(path)
                    notebook.cells = list(filter(is_for_students, notebook.cells))
                    archive.writestr(name, nbformat.writes(notebook))
                elif for_students and path == GUIDE:
                    archive.writestr(name, NO_GUIDE)
                else:
                    archive.write(path, name)
        return made.read_bytes()


def _files() -> Iterator[tuple[str, Path]]:
    yield from wheel_files(ROOT, PACKAGE).items()
    for file in distribution("factorbook").files or []:
        if file.parts[0].endswith(".dist-info") and file.name not in OF_ONE_INSTALL:
            yield file.as_posix(), Path(file.locate())
