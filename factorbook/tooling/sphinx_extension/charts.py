"""Figures with controls: the page holds the still picture, and the chart as JSON.

`book/_static/charts.js` then swaps the one for the other, or `picker.js` does.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError

STILL_NOTE = "This is a still picture. On the site and in JupyterLab, it has controls."
PICKER_NOTE = (
    "This is a still picture. On the site, with JavaScript, you pick the films."
)
BORROWED = re.compile(r"<!-- figure: ([\w-]+) -->\s*")
VEGA_CREDIT = "/*! Vega, d3 and others. Their terms are in licences.txt. */\n"


class ChartRenderer:
    """MyST-NB finds this by its entry point, in any project. It takes only ours."""

    @staticmethod
    def handle_mime(renderer: Any, data: Any, inline: bool) -> list[nodes.raw] | None:
        if data.mime_type == "application/vnd.factorbook.picker+json":
            return [_picker(**data.content)]
        if data.mime_type == "text/markdown" and _is_for_notebooks(data.string):
            return []
        is_chart = data.mime_type.startswith("application/vnd.vegalite")
        if not is_chart or "factorbook" not in data.content.get("usermeta", {}):
            return None
        return [_beside_still("chart", data.content, STILL_NOTE)]


def _is_for_notebooks(markdown: str) -> bool:
    # Not at the top, which every project's MyST-NB would wait for.
    from factorbook.interactive.figure import STILL_IN_A_NOTEBOOK

    return markdown.endswith(STILL_IN_A_NOTEBOOK)


def _beside_still(kind: str, content: dict[str, Any], note: str) -> nodes.raw:
    # With "<" escaped, no title can end the script element.
    text = json.dumps(content, separators=(",", ":")).replace("<", r"\u003c")
    html = (
        f'<script type="application/json" class="{kind}">{text}</script>'
        f'<p class="still-note">{note}</p>'
    )
    return nodes.raw("", html, format="html", chart=True)


def _picker(weights: str, **content: Any) -> nodes.raw:
    """The weights would be most of the page, so they go in a script of their own."""
    name = f"weights-{hashlib.sha256(weights.encode()).hexdigest()[:12]}.js"
    node = _beside_still("picker", content | {"file": name}, PICKER_NOTE)
    node["files"] = {name: f"document.currentScript.weights = {json.dumps(weights)};"}
    return node


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _keep_chart_beside_still)
    app.connect("env-get-updated", lambda app, _: [app.config.root_doc])
    app.connect("doctree-resolved", _borrow_figures)
    app.connect("doctree-resolved", _write_files)
    app.connect("html-page-context", _drop_idle_scripts, priority=900)
    app.connect("build-finished", _write_vega)


def _charts_in(node: nodes.Element) -> list[nodes.raw]:
    return [raw for raw in node.findall(nodes.raw) if raw.get("chart")]


def _keep_chart_beside_still(app: Sphinx, doctree: nodes.document) -> None:
    """MyST-NB keeps one form of each output, so the chart moves out of the bundle."""
    for chart in _charts_in(doctree):
        form, bundle = chart.parent, chart.parent.parent
        bundle.remove(form)
        bundle.parent.insert(bundle.parent.index(bundle) + 1, chart)


def _borrow_figures(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Show a chapter's figure on the landing page, which is rewritten every build."""
    for marker in list(doctree.findall(nodes.raw)):
        if found := BORROWED.fullmatch(marker.astext()):
            original = _figure_named(app.env, found[1])
            parts = [*original.findall(nodes.image), *_charts_in(original)]
            marker.replace_self(nodes.figure("", *(part.deepcopy() for part in parts)))


def _figure_named(env: BuildEnvironment, label: str) -> nodes.Element:
    labels = env.domaindata["std"]["labels"]
    if label not in labels:
        raise ExtensionError(f"No figure is named {label}.")
    docname, anchor, _ = labels[label]
    return env.get_doctree(docname).ids[anchor]


def _write_files(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for chart in _charts_in(doctree):
        for name, text in chart.get("files", {}).items():
            path = Path(app.outdir, "_static", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def _drop_idle_scripts(
    app: Sphinx, page: str, _: str, context: Any, *rest: Any
) -> None:
    idle = [
        f"_static/{script}"
        for script, kind in [("charts.js", "chart"), ("picker.js", "picker")]
        if f'json" class="{kind}"' not in context.get("body", "")
    ]
    context["script_files"] = [
        script for script in context["script_files"] if script.filename not in idle
    ]


def _write_vega(app: Sphinx, error: Exception | None) -> None:
    import vl_convert  # not at the top, which every project's MyST-NB would wait for

    from factorbook.interactive.figure import VEGA_LITE

    if error is None and app.builder.format == "html":
        bundle = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
        # In a function, so that its many short names cannot clash with the theme's.
        script = f"{VEGA_CREDIT}(() => {{{bundle}}})();"
        Path(app.outdir, "_static", "vega.js").write_text(script, "utf-8")
