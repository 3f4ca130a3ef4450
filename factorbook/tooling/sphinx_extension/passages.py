"""A built page, cut into the passages that a search can find."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NotRequired, TypedDict
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from docutils.utils.math import tex2unichar

# Solutions and checks would give answers away. The rest is not the book's words.
UNSEARCHED = (
    "div.solution, .tag_check, .tag_hide-cell, details.hide, .cell_output pre, "
    ".cell_output table, .toctree-wrapper, .still-note, .headerlink, .caption-number, "
    "div.math, script, style"
)
BLOCKS = ["p", "pre", "summary", "tr", "dt"]
SYMBOLS = (
    tex2unichar.mathalpha
    | tex2unichar.mathbin
    | tex2unichar.mathop
    | tex2unichar.mathord
    | tex2unichar.mathrel
)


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
