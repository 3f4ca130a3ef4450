"""Show a run of identical log lines once, with its count."""

from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _count_repeated_logs)


def _count_repeated_logs(app: Sphinx, doctree: Any, docname: str) -> None:
    for block in doctree.findall(nodes.literal_block):
        if "stderr" in block["classes"]:
            # Sphinx colours a block only if its text is its raw source.
            block.rawsource = _with_counts(block.astext())
            block[:] = [nodes.Text(block.rawsource)]


def _with_counts(log: str) -> str:
    runs = [(line, len(list(run))) for line, run in groupby(log.splitlines())]
    return "".join(
        f"{line} ({count} times)\n" if line and count > 1 else f"{line}\n" * count
        for line, count in runs
    )
