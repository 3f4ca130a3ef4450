"""The students' notebooks, which use nothing that only the site can show."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from factorbook.exercises.prose import GAP
from .contents import with_chapters
from .exercises import (
    DOCUMENTED,
    EVAL,
    GUIDE,
    LINK,
    book_pages,
    is_for_students,
    read_notebook,
)
from .wheel import installing_cells

KEPT_METADATA = ("kernelspec", "language_info")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
DOWNLOAD = re.compile(r'<a href="\.\./[^>]+>(.+?)</a>')
PROSE_CELL = """\
# Run this cell to put your own numbers into the text below.
import factorbook as fb

fb.Prose(
    {text},
    [
{values}    ],
)"""
HEADING = re.compile(r"#+ (.+)")
FORMULA_LABEL = re.compile(r"^% (eq-[\w-]+)$", re.MULTILINE)
PARSER = MarkdownIt("commonmark").use(dollarmath_plugin)


def students_notebooks() -> Iterator[tuple[str, bytes]]:
    """Yield every page that is for students, by its name as a notebook."""
    for name, path in _pages().items():
        yield f"{name}.ipynb", student_copy(path)


def student_copy(path: Path) -> bytes:
    """Return a page as a notebook with no solutions, and marked for the grader."""
    notebook = _recut(path)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _for_an_editor(cell.source)
    notebook.cells = [as_computed(cell) for cell in notebook.cells]
    if path.suffix == ".ipynb":
        notebook.cells[:0] = installing_cells()
        notebook.metadata.assignment = path.stem
    return (nbformat.writes(notebook) + "\n").encode()


def _pages() -> dict[str, Path]:
    return {name: path for name, path in book_pages().items() if path != GUIDE}


def _recut(path: Path) -> NotebookNode:
    """Give each link's target, and each run of computed text, a cell of its own."""
    if path.suffix == ".md":
        whole = new_markdown_cell(with_chapters(path.read_text("utf-8")), id="text")
        source = new_notebook(cells=[whole], metadata={"kernelspec": KERNEL})
    else:
        source = read_notebook(path)
    cells = []
    for n, cell in enumerate(filter(is_for_students, source.cells)):
        cell.setdefault("id", f"cell-{n}")
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if cell.cell_type != "markdown" or "attachments" in cell:
            cells.append(cell)
            continue
        cells += [
            new_markdown_cell(text, id=f"{cell.id[:58]}-{k}", metadata=cell.metadata)
            for k, text in enumerate(_pieces(cell.source))
        ]
    kept = {k: v for k, v in source.metadata.items() if k in KEPT_METADATA}
    return new_notebook(cells=cells, metadata=kept)


def _pieces(markdown: str) -> Iterator[str]:
    blocks, targets, keys = blocks_of(markdown), 0, []
    for block, following in zip(blocks, [*blocks[1:], ""], strict=True):
        targets += starts_a_target(block, following)
        keys.append((targets, bool(EVAL.search(block))))
    for _, run in groupby(zip(keys, blocks, strict=True), lambda pair: pair[0]):
        yield "\n\n".join(block for _, block in run)


@cache
def _anchors(page: Path) -> dict[str, str]:
    return anchors_in(_recut(page).cells)


def _for_an_editor(markdown: str) -> str:
    def relinked(link: re.Match[str]) -> str:
        words, name, anchor = link.groups()
        if (page := _pages().get(name)) is None:
            return words if name == GUIDE.stem else link[0]
        cell = _anchors(page).get(anchor) if anchor else None
        return f"[{words}]({name}.ipynb{f'#cell-id={cell}' if cell else ''})"

    def listed(marker: re.Match[str]) -> str:
        return "\n".join(f"- `{name}`" for name in marker[1].split())

    text = DOCUMENTED.sub(listed, DOWNLOAD.sub(r"\1", LINK.sub(relinked, markdown)))
    # JupyterLab gives the line that opens a box no sign that it can be clicked.
    return re.sub(
        r"<summary>(\w+)</summary>",
        r"<summary><b>\1</b> (click to open)</summary>",
        text,
    )


def as_computed(cell: NotebookNode) -> NotebookNode:
    """Turn text with numbers into a folded cell that prints it, with gaps until run."""
    if cell.cell_type != "markdown" or not (values := EVAL.findall(cell.source)):
        return cell
    text = EVAL.sub(GAP, cell.source)
    is_safe_raw = '"""' not in text and not text.endswith(('"', "\\"))
    return new_code_cell(
        PROSE_CELL.format(
            text=f'r"""{text}"""' if is_safe_raw else repr(text),
            values="".join(f"        {value},\n" for value in values),
        ),
        id=cell.id,
        # Colab folds a cell by the second of these.
        metadata={"jupyter": {"source_hidden": True}, "cellView": "form"},
        outputs=[new_output("display_data", {"text/markdown": text})],
    )


def is_computed_text(cell: NotebookNode) -> bool:
    """Say whether `as_computed` made this cell."""
    return cell.source.startswith(PROSE_CELL.partition("{")[0])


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
    """Return the id of the cell that holds each of the site's anchors.

    JupyterLab knows only those ids, so a link needs one to land there.
    """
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
