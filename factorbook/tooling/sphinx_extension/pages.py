"""The finished pages: what they load, and its licences."""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.images import get_image_size

from factorbook.tooling.manifest import LICENCES

IMAGE = re.compile(r'src="[./]*_images/([^"]+)"')


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _choose_mathjax)
    app.connect("html-page-context", _drop_unused_scripts, priority=900)
    app.connect("html-page-context", _load_figures_lazily)
    app.connect("html-page-context", _link_to_licences)


def _choose_mathjax(app: Sphinx, config: Any) -> None:
    """The usual bundle is a third larger, and its menu can call on other hosts.

    sphinx-mathjax-offline sets that one as it loads, over any setting of ours.
    """
    config.mathjax_path = "mathjax/startup.js"
    config.mathjax3_config = {
        "loader": {"load": ["input/tex", "output/chtml", "a11y/assistive-mml"]}
    }


def _load_figures_lazily(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Each keeps its room, or a link to a formula would land in the wrong place."""
    originals = {name: source for source, name in app.builder.images.items()}

    def lazy(image: re.Match[str]) -> str:
        size = get_image_size(str(Path(app.srcdir, originals[image[1]])))
        assert size is not None
        return f'{image[0]} loading="lazy" width="{size[0]}" height="{size[1]}"'

    context["body"] = IMAGE.sub(lazy, context.get("body", ""))


def _link_to_licences(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    address = context["pathto"](f"_static/{LICENCES}", resource=True)
    link = f'<p><a href="{address}">Licences</a></p>'
    context["theme_extra_footer"] = context.get("theme_extra_footer", "") + link


def _drop_unused_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Jupyter Book adds Thebe twice, which is a JavaScript error.

    Sphinx adds MathJax to the landing page, because the pages under it have formulas.
    """
    unused = "thebe" if 'class="math' in context["body"] else "thebe|mathjax"
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if not re.search(unused, f"{script.filename} {script.attributes}".lower())
    ]
