"""The landing page's tables and the guide's notes, which come from the chapters."""

import re
from collections.abc import Iterator
from itertools import groupby

from nbformat import NotebookNode

from factorbook.common.locations import ROOT
from factorbook.tooling.manifest import part_captions
from .exercises import SLIDES, chapters, read_notebook, tags_of


def with_chapters(page: str) -> str:
    """Fill in a Markdown page's markers."""
    page = re.sub("<!-- the chapters -->", lambda _: "\n".join(_tables()), page)
    return re.sub("<!-- each chapter's guide -->", lambda _: "\n".join(_guides()), page)


def _tables() -> Iterator[str]:
    captions = part_captions(ROOT)
    for caption, paths in groupby(chapters().values(), lambda p: captions.get(p.stem)):
        yield f"\n## {caption or 'Chapters'}\n\n| chapter | you will |\n| --- | --- |"
        for path in paths:
            summary = (notebook := read_notebook(path)).metadata.get("summary", "")
            yield f"| [{_title(notebook)}]({path.name}) | {summary} |"


def _guides() -> Iterator[str]:
    """A chapter's guide is what stands before the first slide of its lecture."""
    for notebook in map(read_notebook, chapters().values()):
        lecture = "".join(c.source for c in notebook.cells if SLIDES in tags_of(c))
        yield f"### {_title(notebook)}\n\n{re.split('(?m)^##? ', lecture)[0]}"


def _title(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.partition("\n")[0].removeprefix("# ")
