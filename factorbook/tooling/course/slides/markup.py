"""Markdown to HTML, with the code coloured and the TeX left for MathJax."""

from collections.abc import Callable
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

COLOURS = HtmlFormatter(nowrap=True, style="friendly")
CODE_STYLES = "\n".join(COLOURS.get_token_style_defs(".reveal pre"))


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
