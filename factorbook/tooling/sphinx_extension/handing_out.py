"""Put the package and the students' notebooks on the site."""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.errors import ConfigError

from factorbook.tooling.course.colab import site_address
from factorbook.tooling.course.downloads import downloads


def setup(app: Sphinx) -> None:
    try:  # now, and not when every chapter has run
        site_address()
    except ValueError as error:
        raise ConfigError(str(error)) from None
    app.add_js_file("download.js")
    app.connect("build-finished", _write_downloads)


def _write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        for name, content in downloads():
            path = Path(app.outdir, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
