"""The site holds our own files and downloads, and nothing of an earlier build."""

import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError

from factorbook.common.locations import ROOT
from factorbook.tooling import manifest
from factorbook.tooling.course.downloads import downloads
from factorbook.tooling.course.wheel import DOWNLOADS, site_address

SPHINXS_FOLDERS = ["_downloads", "_images", "_sources", "_static"]


def setup(app: Sphinx) -> None:
    try:  # now, and not when every chapter has run
        manifest.pages(ROOT)
        site_address()
    except ValueError as error:
        raise ConfigError(str(error)) from None
    app.connect("config-inited", _gather_static_files)
    app.connect("env-updated", _clear_the_last_build)
    app.add_js_file("download.js")
    app.connect("build-finished", _write_downloads)


def _gather_static_files(app: Sphinx, config: Any) -> None:
    """Sphinx copies a static folder whole, so it gets one with only our files."""
    folder = Path(app.doctreedir, "factorbook-static")
    shutil.rmtree(folder, ignore_errors=True)
    for path in manifest.static_files(ROOT):
        copy = folder / path.relative_to(ROOT / manifest.STATIC)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    config.html_static_path = [str(folder), *config.html_static_path]


def _clear_the_last_build(app: Sphinx, env: BuildEnvironment) -> set[str]:
    """Sphinx deletes nothing, not even a page that has left the contents.

    The site's folder may hold a user's files too, so it is not simply emptied. Return
    the pages to write, which is all of them. That runs no cell.
    """
    if app.builder.name != "html":
        return set()
    site = Path(app.outdir)
    pages = [
        site / source.relative_to(site / "_sources").with_suffix(".html")
        for source in site.glob("_sources/**/*.*")
    ]
    for path in [*pages, *site.glob(f"{DOWNLOADS}/factorbook-*.whl")]:
        path.unlink(missing_ok=True)
    for name in SPHINXS_FOLDERS:
        if (site / name).exists():
            shutil.rmtree(site / name)
    return env.found_docs


def _write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        for name, content in downloads():
            path = Path(app.outdir, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
