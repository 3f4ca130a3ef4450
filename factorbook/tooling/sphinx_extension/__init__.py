"""What the site's build adds to Jupyter Book.

It is an extension so that a plain `jupyter-book build .` behaves like `make book`.
"""

from importlib import import_module
from typing import Any

from sphinx.application import Sphinx

PARTS = ["publishing", "execution", "sources", "reference", "charts", "pages", "search"]


def setup(app: Sphinx) -> dict[str, Any]:
    for part in PARTS:
        import_module(f"{__name__}.{part}").setup(app)
    return {"parallel_read_safe": True}
