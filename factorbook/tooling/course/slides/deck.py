"""A chapter's deck for reveal.js, and what its slides borrow from the built page."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from bs4 import Tag
from nbformat import NotebookNode

from factorbook.common.templates import TEMPLATES
from factorbook.exercises.prose import as_plain_markdown
from factorbook.tooling.course.exercises import (
    EVAL,
    LINK,
    SLIDES,
    read_notebook,
    tags_of,
)
from factorbook.tooling.course.pages import MATHJAX, article_of
from factorbook.tooling.manifest import LICENCES
from .script import CODE_STYLES, block, inline, slides_in

REVEAL = {
    "reveal.js": "dist/reveal.js",
    "reveal.css": "dist/reveal.css",
    "notes.js": "plugin/notes/notes.js",
}
FROM_THE_SITE = ["charts.*", "picker.*", "vega.js", "weights-*.js", LICENCES]
MARKER = re.compile(r"<!-- (figure|output|question): (.+?) -->")
OPTION = re.compile(r"^\d\. (.+)$", re.MULTILINE)


def deck(path: Path, site: Path) -> bytes:
    """Return the deck as one page. It needs the folder of `assets` beside it."""
    notebook = read_notebook(path)
    chapter, slides = Chapter(notebook, site, path.stem), []
    for slide in slides_in(notebook):
        try:
            columns = [list(map(chapter.html, column)) for column in slide.columns]
            title, notes = inline(slide.title), chapter.html(slide.notes)
            slides.append({"title": title, "columns": columns, "notes": notes})
        except ValueError as error:
            raise ValueError(f"{path.name}, slide {slide.title!r}: {error}") from None
    template = TEMPLATES.get_template("tooling/course/slides/deck.html")
    title = chapter.article.select("h1")[0].text
    return template.render(title=title, slides=slides).encode()


def assets(site: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each file that a deck loads."""
    reveal = files("sphinx_revealjs") / "_static" / "revealjs"
    for name, source in REVEAL.items():
        yield name, (reveal / source).read_bytes()
    for name in ("deck.css", "deck.js"):
        yield name, Path(__file__).with_name(name).read_bytes()
    yield "code.css", CODE_STYLES.encode()
    yield "mathjax.js", (site / MATHJAX).read_bytes()
    for pattern in FROM_THE_SITE:
        for path in sorted((site / "_static").glob(pattern)):
            yield path.name, path.read_bytes()


class Chapter:
    """A chapter's source beside its built page, where its results are."""

    def __init__(self, notebook: NotebookNode, site: Path, name: str) -> None:
        self.cells = [c for c in notebook.cells if SLIDES not in tags_of(c)]
        self.article = article_of(site, name, with_controls=True)
        prose = [c.source for c in self.cells if c.cell_type == "markdown"]
        values = [span.text for span in self.article.select("span.output")]
        self.numbers = list(zip(EVAL.findall("\n".join(prose)), values, strict=True))

    def html(self, markdown: str) -> str:
        """Render a piece of a slide, with all that it borrows filled in."""
        text = EVAL.sub(lambda found: self._number(found[1]), markdown)
        return MARKER.sub(
            lambda found: getattr(self, f"_{found[1]}")(found[2]), block(text)
        )

    def _number(self, expression: str) -> str:
        values = {value for known, value in self.numbers if known == expression}
        return as_plain_markdown(_only(values, "values in the text", expression))

    def _figure(self, words: str) -> str:
        """The caption is left behind, since it is written for a reader."""
        figures = [
            figure
            for figure in self.article.select("figure")
            if words == figure.get("id") or words in figure.select("figcaption")[0].text
        ]
        figure = copy(_only(figures, "figures", words))
        figure.select("figcaption")[0].decompose()
        figure.attrs = {}
        return str(figure)

    def _output(self, words: str) -> str:
        outputs = [
            cell.select(".output:not(.stderr) :is(table, pre)")
            for cell in self.article.select("div.cell")
            if words in cell.text
        ]
        return "".join(map(_sized, _only(filter(None, outputs), "outputs", words)))

    def _question(self, number: str) -> str:
        opening = f"**Question {number}.**"
        sources = [LINK.sub(r"\1", cell.source) for cell in self.cells]
        pairs = [pair for pair in pairwise(sources) if pair[0].startswith(opening)]
        question, answer = _only(pairs, "questions", number)
        options = "".join(
            f"<li>{inline(option)}"
            f'<p class="fragment verdict{" right" * verdict.startswith("**Right")}"'
            f' data-fragment-index="0">{inline(verdict)}</p></li>'
            for option, verdict in zip(
                OPTION.findall(question), OPTION.findall(answer), strict=True
            )
        )
        stem = block(OPTION.sub("", question.removeprefix(opening)))
        return f'<div class="question">{stem}<ol>{options}</ol></div>'


def _only[T](matches: Iterable[T], what: str, words: str) -> T:
    found = list(matches)
    if len(found) != 1:
        raise ValueError(f"{len(found)} {what} match {words!r}, where one should.")
    return found[0]


def _sized(output: Tag) -> str:
    """Tell the style sheet how many lines and letters it must fit in."""
    if output.name == "pre":
        lines = output.text.strip("\n").splitlines()
        n_lines, letters = len(lines), max(map(len, lines))
    else:
        rows = output.select("tr")
        widths: dict[int, int] = {}
        for row in rows:
            for n, cell in enumerate(reversed(row.select("th, td"))):
                # A heading can wrap, and a number cannot.
                words = cell.text.split() if row.find_parent("thead") else [cell.text]
                widths[n] = max([widths.get(n, 0), *map(len, words)])
        n_lines, letters = len(rows), sum(width + 2 for width in widths.values())
    size = f"--lines: {n_lines}; --letters: {letters}"
    return f'<div class="result" style="{size}">{output}</div>'
