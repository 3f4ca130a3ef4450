"""Links that land in JupyterLab, which knows a cell's id and not the site's anchors."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

HEADING = re.compile(r"#+ (.+)")
FORMULA_LABEL = re.compile(r"^% (eq-[\w-]+)$", re.MULTILINE)
PARSER = MarkdownIt("commonmark").use(dollarmath_plugin)


def blocks_of(markdown: str) -> list[str]:
    """Cut text into paragraphs, lists, formulas and so on. A folded box stays whole."""
    lines, blocks = markdown.splitlines(), list[str]()
    starts = [t.map[0] for t in PARSER.parse(markdown) if t.map and t.level == 0]
    for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True):
        block = "\n".join(lines[start:end]).strip("\n")
        if blocks and blocks[-1].count("<details") > blocks[-1].count("</details>"):
            blocks[-1] += f"\n\n{block}"
        else:
            blocks.append(block)
    return blocks


def starts_a_target(block: str, following: str) -> bool:
    """A link lands on a heading, or on the words that lead into a named formula."""
    return bool(HEADING.match(block) or FORMULA_LABEL.search(following))


def anchors_in(cells: list[NotebookNode]) -> dict[str, str]:
    """Return the id of the cell that holds each of the site's anchors."""
    ids: dict[str, str] = {}
    for cell in cells:
        names = [cell.metadata.get("mystnb", {}).get("figure", {}).get("name")]
        if cell.cell_type == "markdown":
            names += FORMULA_LABEL.findall(cell.source)
            if heading := HEADING.match(cell.source):
                words = re.sub(r"[^\w -]", "", heading[1].lower())
                names.append(words.replace(" ", "-"))
        for name in filter(None, names):
            ids.setdefault(name, cell.id)
    return ids
