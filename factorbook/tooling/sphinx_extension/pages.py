"""The finished pages: what they load, their logs, their licences and their buttons."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ConfigError
from sphinx.util.images import get_image_size

from factorbook.tooling.manifest import LICENCES

IMAGE = re.compile(r'src="[./]*_images/([^"]+)"')
ADDRESS = re.compile(r"(https://(?:github|gitlab)\.com/[\w.-]+/[\w.-]+?)(?:\.git)?/?")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _choose_mathjax)
    app.connect("html-page-context", _finish_page, priority=900)
    app.connect("doctree-resolved", _count_repeated_logs)
    app.connect("config-inited", _add_buttons)


def _choose_mathjax(app: Sphinx, config: Any) -> None:
    """The usual bundle is a third larger, and its menu can call on other hosts.

    sphinx-mathjax-offline sets that one as it loads, over any setting of ours.
    """
    config.mathjax_path = "mathjax/startup.js"
    config.mathjax3_config = {
        "loader": {"load": ["input/tex", "output/chtml", "a11y/assistive-mml"]}
    }


def _finish_page(app: Sphinx, page: str, template: str, context: Any, _: Any) -> None:
    _load_figures_lazily(app, context)
    _link_to_licences(context)
    _drop_unused_scripts(context)


def _load_figures_lazily(app: Sphinx, context: dict[str, Any]) -> None:
    """Each keeps its room, or a link to a formula would land in the wrong place."""
    originals = {name: source for source, name in app.builder.images.items()}

    def lazy(image: re.Match[str]) -> str:
        size = get_image_size(str(Path(app.srcdir, originals[image[1]])))
        assert size is not None
        return f'{image[0]} loading="lazy" width="{size[0]}" height="{size[1]}"'

    context["body"] = IMAGE.sub(lazy, context.get("body", ""))


def _link_to_licences(context: dict[str, Any]) -> None:
    address = context["pathto"](f"_static/{LICENCES}", resource=True)
    link = f'<p><a href="{address}">Licences</a></p>'
    context["theme_extra_footer"] = context.get("theme_extra_footer", "") + link


def _drop_unused_scripts(context: dict[str, Any]) -> None:
    """Jupyter Book adds Thebe twice, which is a JavaScript error.

    Sphinx adds MathJax to the landing page, because the pages under it have formulas.
    """
    unused = "thebe" if 'class="math' in context["body"] else "thebe|mathjax"
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if not re.search(unused, f"{script.filename} {script.attributes}".lower())
    ]


def _count_repeated_logs(app: Sphinx, doctree: Any, docname: str) -> None:
    """Show a run of identical log lines once, with its count."""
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


def _add_buttons(app: Sphinx, config: Any) -> None:
    """Those that need the repository's address appear once `repository.url` is set."""
    options = config.html_theme_options
    if not (url := (options.get("repository_url") or "").strip()):
        return
    if not (address := ADDRESS.fullmatch(url)):
        raise ConfigError(
            "repository.url in _config.yml must look like https://github.com/OWNER/NAME"
            f" or the same on gitlab.com, got {url!r}."
        )
    options.update(
        repository_url=address[1], use_repository_button=True, use_issues_button=True
    )
    # Binder installs the repository. Colab would open a notebook without the package.
    options["launch_buttons"].update(
        binderhub_url="https://mybinder.org", notebook_interface="jupyterlab"
    )
