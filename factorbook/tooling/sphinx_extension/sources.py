"""Turn the plain Markdown that JupyterLab shows into MyST, as each page is read."""

import json
import re
from itertools import count, groupby
from typing import Any

from sphinx.application import Sphinx

from factorbook.tooling.course.contents import with_chapters
from factorbook.tooling.course.exercises import SLIDES, tags_of

type Cell = dict[str, Any]

FENCE = "`" * 6
FORMULA = re.compile(r"^\$\$\n(?:% (eq-[\w-]+)\n)?.+?\n\$\$$", re.MULTILINE | re.DOTALL)
CROSS_REFERENCE = re.compile(r"\[([^][]+)\]\((\w+)\.ipynb#((eq|fig)-[\w-]+)\)")
CHAPTER_NUMBER = re.compile(r"\A# \d+\. ")


def setup(app: Sphinx) -> None:
    app.connect("source-read", _prepare)


def _prepare(app: Sphinx, docname: str, source: list[str]) -> None:
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        if (page := with_chapters(source[0])) != source[0]:
            app.env.note_reread()
        source[0] = _with_numbers(page)
        return
    notebook, serial = json.loads(source[0]), count(1)
    name = docname.rpartition("/")[2]
    cells = [cell for cell in notebook["cells"] if SLIDES not in tags_of(cell)]

    def labelled(formula: re.Match[str]) -> str:
        return f"{formula[0]} ({formula[1] or f'{name}-{next(serial)}'})"

    for cell in cells:
        if cell["cell_type"] == "markdown":
            # Sphinx numbers the chapters itself, and their figures and formulas too.
            text = CHAPTER_NUMBER.sub("# ", _with_numbers("".join(cell["source"])))
            # The students' site has no solutions, and so would have gaps.
            if not {"hint", "solution"} & set(tags_of(cell)):
                text = FORMULA.sub(labelled, text)
            cell["source"] = text
    cells = _box_asides(_apply_tags(cells))
    source[0] = json.dumps(notebook | {"cells": cells})


def _with_numbers(text: str) -> str:
    """Follow the words of a link to a formula or a figure with its number."""

    def numbered(link: re.Match[str]) -> str:
        words, _, label, kind = link.groups()
        if kind == "eq":
            return f"{words}\N{NO-BREAK SPACE}{{eq}}`{label}`"
        return f"{words} ({{numref}}`{label}`)"

    return CROSS_REFERENCE.sub(numbered, text)


def _apply_tags(cells: list[Cell]) -> list[Cell]:
    """Turn the book's cell tags into MyST-NB's settings.

    A Markdown cell tagged "caption" becomes the caption of the figure above it.
    JupyterLab shows that cell as it is, whereas it would hide a caption kept in
    metadata. A code cell tagged "logs" may write to stderr. Solutions and questions
    are marked, so that the course kit can find them in the built page.
    """
    kept: list[Cell] = []
    for cell in cells:
        tags = tags_of(cell)
        if "caption" in tags:
            text = cell["source"].strip().removeprefix("*").removesuffix("*")
            _settings(kept[-1]).setdefault("figure", {})["caption"] = text
            continue
        for kind in {"solution", "question"} & set(tags):
            cell["source"] = f"{FENCE}{{container}} {kind}\n{cell['source']}\n{FENCE}"
        if "logs" in tags:
            _settings(cell)["output_stderr"] = "show"
        if "hide-input" in tags:
            # Without a figure, such a cell lays out a table or a message.
            code = "the plotting code" if "image" in _settings(cell) else "the code"
            _settings(cell).update(_prompts(code))
        elif "hide-cell" in tags and "check" not in tags:
            _settings(cell).update(_prompts("the checks on the text"))
        kept.append(cell)
    return kept


def _settings(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].setdefault("mystnb", {})


def _prompts(what: str) -> dict[str, str]:
    return {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}


def _box_asides(cells: list[Cell]) -> list[Cell]:
    """Put each run of cells tagged "aside" in a box. A directive can hold no cell."""

    def html(text: str) -> Cell:
        cell_id = f"aside-{len(boxed)}"
        return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": text}

    boxed: list[Cell] = []
    for is_aside, run in groupby(cells, lambda cell: "aside" in tags_of(cell)):
        if is_aside:
            boxed += [html('<div class="aside" role="note">'), *run]
            boxed.append(html("</div>"))
        else:
            boxed += run
    return boxed
