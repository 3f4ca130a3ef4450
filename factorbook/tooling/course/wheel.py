"""The package as a wheel, made from the copy that is running.

A build tool would need the checkout, and the site can be built from a wheel too.
"""

import logging
import re
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from wheel.wheelfile import WheelFile

from factorbook.common.locations import PACKAGE, ROOT
from factorbook.tooling.manifest import wheel_files
from .exercises import GUIDE, is_for_students, read_notebook

DOWNLOADS = "get"  # the site's folder for it
OF_ONE_INSTALL = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}
NO_GUIDE = "# The instructor's guide\n\nThe students' edition leaves it out.\n"
ADDRESS = re.compile(r"https?://[\w.:-]+(/[\w.~%-]*)*", re.ASCII)
CELL = """\
# On Google Colab, this installs the book. Anywhere else it does nothing.
import subprocess
import sys
from importlib.util import find_spec

if "google.colab" in sys.modules and find_spec("factorbook") is None:
    wheel = "{wheel}"
    subprocess.run([sys.executable, "-m", "pip", "install", wheel], check=True)
    # Colab has already loaded the libraries that pip has just replaced.
    raise SystemExit("Installed. Restart from the Runtime menu, and run all again.")"""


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


def site_address() -> str:
    """Return `html.baseurl` from the book's configuration, which may be empty."""
    settings = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    address = str(settings.get("html", {}).get("baseurl") or "").strip()
    if address and not ADDRESS.fullmatch(address):
        raise ValueError(
            "html.baseurl in _config.yml must look like https://OWNER.github.io/NAME, "
            f"got {address!r}."
        )
    return address.rstrip("/")


def installing_cells() -> list[NotebookNode]:
    """Return the cell that installs the book on Colab, once the site has an address."""
    if not (address := site_address()):
        return []
    source = CELL.format(wheel=f"{address}/{DOWNLOADS}/{wheel_name()}")
    folded = {"jupyter": {"source_hidden": True}}
    return [new_code_cell(source, id="colab", metadata=folded)]
