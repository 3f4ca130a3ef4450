"""The lecture's script, which is a chapter's cell tagged "slides", and its HTML."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from factorbook.tooling.course.exercises import SLIDES, tags_of

HEADING = re.compile(r"^##? (.+)\n", re.MULTILINE)
NOTES = re.compile(r"^Notes:", re.MULTILINE)
PAUSE = re.compile(r"^\. \. \.$", re.MULTILINE)
BESIDE = "<!-- beside -->"
COLOURS = HtmlFormatter(nowrap=True, style="friendly")
CODE_STYLES = "\n".join(COLOURS.get_token_style_defs(".reveal pre"))


@dataclass(frozen=True)
class Slide:
    """All its parts are Markdown."""

    title: str
    body: str
    notes: str

    @property
    def columns(self) -> list[list[str]]:
        """Each column's pieces. All but its first wait for a key."""
        return [PAUSE.split(column) for column in self.body.split(BESIDE)]


def slides_in(notebook: NotebookNode) -> list[Slide]:
    """Each heading starts a slide. The first is the title slide."""
    script = "\n".join(c.source for c in notebook.cells if SLIDES in tags_of(c))
    _, *parts = HEADING.split(script)
    slides = []
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        body, *notes = NOTES.split(text)
        slides.append(Slide(title.strip(), body.strip(), "".join(notes).strip()))
    return slides


def _coloured(code: str, language: str, _: str) -> str:
    return highlight(code, PythonLexer(), COLOURS) if language == "python" else ""


def _tex(tex: str, options: dict[str, Any]) -> str:
    return escape(rf"\[{tex}\]" if options["display_mode"] else rf"\({tex}\)")


_MARKDOWN = (
    MarkdownIt("commonmark", {"highlight": _coloured, "typographer": True})
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, renderer=_tex)
)
block: Callable[[str], str] = _MARKDOWN.render
inline: Callable[[str], str] = _MARKDOWN.renderInline
