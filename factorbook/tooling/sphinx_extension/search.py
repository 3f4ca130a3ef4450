"""The site's search, whose index holds the text of each section.

Sphinx's holds only which pages have a word. So it cannot tell the page that teaches
a term from one that mentions it, and has to fetch pages for their excerpts, which a
browser refuses to do from a folder. `book/_static/search.js` reads ours.
"""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from factorbook.tooling.course.exercises import GUIDE
from factorbook.tooling.sphinx_extension.passages import Passage, passages_of

# The students' edition has the same index, and lacks this page.
LEFT_OUT = {f"book/{GUIDE.stem}"}


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _stop_sphinxs_index)
    app.connect("html-page-context", _equip_search_page)
    app.connect("build-finished", _empty_sphinxs_scripts)
    app.add_css_file("search.css")


def _stop_sphinxs_index(app: Sphinx) -> None:
    """`builder.search = False` would also drop the search page and its stemmer."""
    builder: Any = app.builder
    if builder.name == "html":
        for step in ("load_indexer", "index_page", "dump_search_index"):
            setattr(builder, step, lambda *_: None)


def _empty_sphinxs_scripts(app: Sphinx, error: Exception | None) -> None:
    """The theme loads these two on every page, and has no setting to prevent it."""
    if error is None and app.builder.name == "html":
        for name in ("searchindex.js", "_static/searchtools.js"):
            Path(app.outdir, name).write_text("// See _static/search.js.\n", "utf-8")


def _equip_search_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Sphinx writes it after the book's pages, so their text is there to be read."""
    if page == "search" and app.builder.name == "html":
        script = f"Search.setIndex({_index(app)})"
        Path(app.outdir, "_static", "passages.js").write_text(script, "utf-8")
        app.add_js_file("search.js")
        app.add_js_file("passages.js")


def _index(app: Sphinx) -> str:
    passages = [
        passage
        for page in sorted(app.env.found_docs - LEFT_OUT)
        for passage in passages_of(Path(app.outdir), f"{page}.html")
    ]
    _lend_glossary_terms(passages)
    return json.dumps(passages, ensure_ascii=False, separators=(",", ":"))


def _lend_glossary_terms(passages: list[Passage]) -> None:
    """Each entry links to the section that teaches its term, and so ranks it."""
    by_address = {passage["address"]: passage for passage in passages}
    for entry in passages:
        for address in entry.pop("taught_at", []):
            if address in by_address:
                by_address[address]["teaches"] += entry["heading"].split(", ")
