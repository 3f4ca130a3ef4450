"""Pack only the book's own files, and only on a machine that the libraries run on."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BookHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # Now, before pip starts to compile libraries that have no wheels here.
        if found := runpy.run_path(str(root / "install.py"))["obstacle"]():
            raise SystemExit(found)
        if version == "editable":
            return
        manifest = runpy.run_path(str(root / "factorbook/tooling/manifest.py"))
        for name, path in manifest["wheel_files"](root, root / "factorbook").items():
            in_sdist = path.relative_to(root).as_posix()
            build_data["force_include"][str(path)] = (
                name if self.target_name == "wheel" else in_sdist
            )
