"""Stop `pip install` on a machine with no wheels, before it compiles the libraries."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MachineCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if found := runpy.run_path(str(Path(self.root, "install.py")))["obstacle"]():
            raise SystemExit(found)
