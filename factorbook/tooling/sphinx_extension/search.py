"""What the site's search may find."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _keep_solutions_out_of_search)


def _keep_solutions_out_of_search(app: Sphinx) -> None:
    """A search would give answers away, and Sphinx 7 has no setting to prevent it."""
    builder: Any = app.builder
    index_page = getattr(builder, "index_page", None)
    if index_page is None:
        return

    def without_solutions(page: str, doctree: Any, title: str) -> None:
        doctree = doctree.deepcopy()
        for box in list(doctree.findall(nodes.container)):
            if "solution" in box["classes"]:
                box.parent.remove(box)
        index_page(page, doctree, title)

    builder.index_page = without_solutions
