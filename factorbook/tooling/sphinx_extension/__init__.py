"""What the site's build adds to Jupyter Book.

It is an extension so that a plain `jupyter-book build .` behaves like `make book`.
"""

from typing import Any

from sphinx.application import Sphinx

from factorbook.tooling.sphinx_extension import (
    charts,
    execution,
    handing_out,
    logs,
    pages,
    publishing,
    reference,
    repository,
    search,
    sources,
)


def setup(app: Sphinx) -> dict[str, Any]:
    for part in (
        publishing,
        execution,
        sources,
        reference,
        charts,
        logs,
        pages,
        search,
        repository,
        handing_out,
    ):
        part.setup(app)
    return {"parallel_read_safe": True}
