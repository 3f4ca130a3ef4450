"""The site's search, whose index holds the text of each section.

Sphinx's holds only which pages have a word. So it cannot tell the page that teaches
a term from one that mentions it, and has to fetch pages for their excerpts, which a
browser refuses to do from a folder. `book/_static/search.js` reads ours.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NotRequired, TypedDict
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

from factorbook.tooling.course.exercises import GUIDE

# The students' edition has the same index, and lacks this page.
LEFT_OUT = {f"book/{GUIDE.stem}"}
# Solutions and checks would give answers away. The rest is not the book's words.
UNSEARCHED = (
    "div.solution, .tag_check, .tag_hide-cell, details.hide, .cell_output pre, "
    ".cell_output table, .toctree-wrapper, .still-note, .headerlink, .caption-number, "
    "div.math, script, style"
)
BLOCKS = ["p", "pre", "summary", "tr", "dt"]
KINDS_OF_SYMBOL = ("mathalpha", "mathbin", "mathop", "mathord", "mathrel")
SYMBOLS = {k: v for n in KINDS_OF_SYMBOL for k, v in getattr(tex2unichar, n).items()}


class Passage(TypedDict):
    """A section, an entry of the glossary, or a name in the reference."""

    kind: str  # "section", "term" or "name"
    address: str
    page: str
    heading: str
    text: list[str]
    code: list[str]
    bold: list[str]
    teaches: list[str]
    taught_at: NotRequired[list[str]]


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


def _equip_search_page(app: Sphinx, page: str, *_: Any) -> None:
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


def passages_of(site: Path, page: str) -> Iterator[Passage]:
    """Yield the passages of `page`, which is a path inside `site`."""
    article = _article((site / page).read_text("utf-8"))
    title = _words(article.select("h1")[0])

    def passage(kind: str, anchor: object, heading: str, blocks: list[Tag]) -> Passage:
        prose = [block for block in blocks if block.name != "pre"]
        return Passage(
            kind=kind,
            address=f"{page}#{anchor}",
            page=title,
            heading=heading,
            text=[words for block in prose if (words := _words(block))],
            code=[_words(block) for block in blocks if block.name == "pre"],
            bold=[_words(bold) for block in prose for bold in block("strong")],
            teaches=[],
        )

    # Inner parts go first and are taken out, so that no text is in two passages.
    for signature in reversed(article.select("dl.py > dt[id]")):
        entry = signature.find_parent("dl")
        assert entry is not None
        name = str(signature["id"]).replace("factorbook.", "fb.", 1)
        yield passage("name", signature["id"], name, _blocks(entry.extract())[1:])
    for section in reversed(article.select("section")):
        heading = _words(section.extract().select("h1, h2, h3, h4, h5, h6")[0])
        if PurePosixPath(page).stem != "glossary":
            yield passage("section", section["id"], heading, _blocks(section))
            continue
        for term in section.select("p > strong:first-child"):
            entry = term.find_parent("p")
            assert entry is not None
            name = _words(term.extract()).removesuffix(".")
            links = [urljoin(page, str(link["href"])) for link in entry("a")]
            yield passage("term", section["id"], name, [entry]) | {"taught_at": links}


def _article(html: str) -> Tag:
    html = html[html.index("<article") : html.rindex("</article>")]
    # The colouring of code is most of a page's tags, and of the time to parse it.
    html = re.sub(
        r"(?s)<pre>.*?</pre>", lambda code: re.sub("</?span[^>]*>", "", code[0]), html
    )
    article = BeautifulSoup(html, "html.parser")
    for part in article.select(UNSEARCHED):
        part.extract()
    for formula in article.select("span.math"):
        formula.string = _without_tex(formula.text)
    return article


def _blocks(part: Tag) -> list[Tag]:
    return [block for block in part(BLOCKS) if not block.find_parent(BLOCKS)]


def _words(part: Tag) -> str:
    return " ".join(part.text.split())


def _without_tex(formula: str) -> str:
    """A simple formula in plain letters, and an ellipsis for any other."""
    text = formula.removeprefix(r"\(").removesuffix(r"\)")
    text = re.sub(r"\\(math[a-z]+|boldsymbol|operatorname|text)\b ?|\\[,;!]", "", text)
    text = re.sub(r"\\([A-Za-z]+)", lambda name: SYMBOLS.get(name[1], name[0]), text)
    text = re.sub(r"\\hat ?\{?(\w)", "\\1\N{COMBINING CIRCUMFLEX ACCENT}", text)
    return "…" if "\\" in text else re.sub("[{}]", "", text)
