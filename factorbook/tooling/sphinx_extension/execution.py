"""Run the chapters strictly, and again whenever their results could change."""

import hashlib
import os
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from factorbook.locations import DATA, PACKAGE
from factorbook.progress_bars import SWITCH
from factorbook.tooling.kernels import declare_missing_compiler


def setup(app: Sphinx) -> None:
    app.warningiserror = True
    os.environ[SWITCH] = "0"  # the kernels inherit it
    declare_missing_compiler()
    # Build the font cache here: a kernel that did it would say so on stderr.
    import_module("matplotlib.font_manager")
    # Sphinx watches only the notebooks. A changed "env" value rereads, and so
    # reruns, them all.
    app.add_config_value("factorbook_inputs", "", "env")
    app.connect("config-inited", _record_inputs)


def fingerprint(*folders: Path) -> str:
    """Hash the files in `folders` and the versions of the installed libraries."""
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(folder).as_posix().encode())
                digest.update(path.read_bytes())
    libraries = {f"{library.name} {library.version}" for library in distributions()}
    digest.update(repr(sorted(libraries)).encode())
    return digest.hexdigest()


def _record_inputs(app: Sphinx, config: Any) -> None:
    config.factorbook_inputs = fingerprint(PACKAGE, DATA)
