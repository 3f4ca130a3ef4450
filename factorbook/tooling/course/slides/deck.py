"""A chapter's deck, which reveal.js presents, and the files that all decks share."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from factorbook.tooling.course.exercises import read_notebook
from factorbook.tooling.course.pages import MATHJAX
from factorbook.tooling.course.slides import markup
from factorbook.tooling.course.slides.borrowing import Chapter
from factorbook.tooling.course.slides.script import slides_in
from factorbook.tooling.manifest import LICENCES
from factorbook.web_pages import TEMPLATES

REVEAL = {
    "reveal.js": "dist/reveal.js",
    "reveal.css": "dist/reveal.css",
    "notes.js": "plugin/notes/notes.js",
}
FROM_THE_SITE = ["charts.*", "picker.*", "vega.js", "weights-*.js", LICENCES]


def deck(path: Path, site: Path) -> bytes:
    """Return the deck as one page. It needs the folder of `assets` beside it."""
    notebook = read_notebook(path)
    chapter, slides = Chapter(notebook, site, path.stem), []
    for slide in slides_in(notebook):
        try:
            slides.append(
                {
                    "title": markup.inline(slide.title),
                    "columns": [list(map(chapter.html, c)) for c in slide.columns],
                    "notes": chapter.html(slide.notes),
                }
            )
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
    yield "code.css", markup.CODE_STYLES.encode()
    yield "mathjax.js", (site / MATHJAX).read_bytes()
    for pattern in FROM_THE_SITE:
        for path in sorted((site / "_static").glob(pattern)):
            yield path.name, path.read_bytes()
