"""Run the chapters that are due, and put their stored outputs into the pages."""

import hashlib
import json
from itertools import count
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import SphinxRole

from factorbook.common.locations import PACKAGE, ROOT
from factorbook.tooling import manifest
from factorbook.tooling.course.exercises import EVAL
from factorbook.tooling.outputs.running import run_what_is_due
from factorbook.tooling.outputs.store import Chapter, Store, libraries


class ChapterError(SphinxError):
    category = "A chapter did not run"


class Number(SphinxRole):
    """The role holds a position among the page's numbers, so no text is ever parsed."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        text = self.env.temp_data["numbers"][int(self.text)]
        return [nodes.inline(text, text, classes=["output", "text_plain"])], []


def setup(app: Sphinx) -> None:
    app.warningiserror = True
    store = Store(Path(app.outdir).parent)
    app.add_role("number", Number())
    # A changed "env" value makes Sphinx read every page again, which runs no cell.
    app.add_config_value("factorbook_tools", "", "env")
    app.connect("config-inited", _record_tools)
    app.connect("builder-inited", lambda app: _run_chapters(app, store), priority=900)
    app.connect("source-read", lambda *page: _fill_in(store, *page), priority=100)


def _record_tools(app: Sphinx, config: Any) -> None:
    digest = hashlib.sha256(repr(libraries()).encode())
    for path in sorted(PACKAGE.rglob("*.py*")):
        if path.suffix != ".pyc":
            digest.update(path.read_bytes())
    config.factorbook_tools = digest.hexdigest()


def _run_chapters(app: Sphinx, store: Store) -> None:
    paths = [path for path in manifest.pages(ROOT) if path.suffix == ".ipynb"]
    try:
        chapters = [Chapter.read(path) for path in paths]
        run_what_is_due(chapters, store, app.config.nb_execution_timeout)
    except (RuntimeError, ValueError) as error:
        raise ChapterError(str(error)) from None


def _fill_in(store: Store, app: Sphinx, docname: str, source: list[str]) -> None:
    path = ROOT / app.env.doc2path(docname, base=False)
    if path.suffix != ".ipynb":
        return
    chapter = Chapter(path, nbformat.reads(source[0], 4))
    run, serial = store.latest(chapter), count()
    if run is None or run.key != store.key(chapter):
        raise ChapterError(f"{path.name} changed during the build. Build again.")
    app.env.note_dependency(str(store.file(chapter)))
    app.env.temp_data["numbers"], outputs = run.numbers, iter(run.outputs)
    for cell in chapter.cells:
        if cell.cell_type == "code":
            cell.outputs = nbformat.from_dict(next(outputs))
        elif cell.cell_type == "markdown":
            cell.source = EVAL.sub(lambda _: f"{{number}}`{next(serial)}`", cell.source)
    chapter.notebook.metadata.update(run.metadata)
    source[0] = json.dumps(chapter.notebook)
