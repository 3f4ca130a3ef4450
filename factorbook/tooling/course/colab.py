"""The cell that installs the book on Google Colab, once the site has an address."""

import re

import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from factorbook.locations import ROOT
from factorbook.tooling.course.wheel import DOWNLOADS, wheel_name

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
    if not (address := site_address()):
        return []
    source = CELL.format(wheel=f"{address}/{DOWNLOADS}/{wheel_name()}")
    folded = {"jupyter": {"source_hidden": True}}
    return [new_code_cell(source, id="colab", metadata=folded)]
