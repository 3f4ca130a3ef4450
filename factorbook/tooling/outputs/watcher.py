"""Note each file that a chapter reads, and what was in it at that moment.

A copy of this module is the `sitecustomize` of the chapter's kernel, and so of every
Python that the kernel starts. It must not import the package, whose use it watches.
"""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, source_from_cache
from pathlib import Path
from typing import Any

SETTINGS, WRITTEN = "settings.json", "written"
EVENTS = {"open", "os.listdir", "os.scandir", "os.rename"}  # of Python's audit hooks


def checksum(path: Path) -> str:
    """Hash a file's bytes, or the names in a folder. A path to neither gives ""."""
    try:
        if path.is_dir():
            names = sorted(set(os.listdir(path)) - {"__pycache__"})
            return hashlib.sha256(repr(names).encode()).hexdigest()
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
    except OSError:
        return ""


def start_watching(folder: Path, roots: list[Path], code: str) -> dict[str, str]:
    """Return the variables that make a new Python keep its log in `folder`.

    It notes all that is under `roots`. Elsewhere it notes the modules that belong to no
    installed library, and the files whose names are in `code`.
    """
    settings = {"roots": list(map(str, roots)), "code": code}
    (folder / SETTINGS).write_text(json.dumps(settings), "utf-8")
    (folder / "sitecustomize.py").write_bytes(Path(__file__).read_bytes())
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths)}


def files_read(folder: Path) -> dict[str, str]:
    """Return each file's first checksum, unless the chapter itself had written it."""
    logs = [log.read_text("utf-8").splitlines() for log in folder.glob("*.log")]
    if not logs:
        raise RuntimeError("Its kernel ignored PYTHONPATH, so its inputs are unknown.")
    entries = sorted(json.loads(line) for log in logs for line in log)
    first = {path: found for _, path, found in reversed(entries)}
    return {path: found for path, found in first.items() if found != WRITTEN}


def _is_an_input(path: str, roots: list[str], code: str) -> bool:
    # The nearest folder decides: a checkout may hold Python, or Python the package.
    tops = [*roots, sys.prefix, sys.base_prefix]
    around = [top for top in tops if (path + os.sep).startswith(top + os.sep)]
    top, name = max(around, key=len, default=None), os.path.basename(path)
    is_named = "." in name and name in code
    if top is None:
        return is_named or name.endswith(".py")
    is_cache = f"{os.sep}." in path[len(top) :] or "__pycache__" in path
    return top in roots and (is_named or not is_cache)


def _watch(folder: Path) -> None:
    settings = json.loads((folder / SETTINGS).read_text("utf-8"))
    (log := folder / f"{os.getpid()}.log").touch()
    seen = {str(log), __file__}

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or isinstance(arguments[0], int):
            return
        # An import lists its folder, whose other files mean nothing to it.
        if event == "os.listdir" and "importlib" in sys._getframe(1).f_code.co_filename:
            return
        is_renamed = event == "os.rename"
        path = os.path.abspath(os.fsdecode(arguments[1 if is_renamed else 0] or "."))
        with suppress(ValueError):  # it is no compiled module
            path = source_from_cache(path) if path.endswith(".pyc") else path
        if path in seen:
            return
        seen.add(path)  # first, because the checksum opens the file too
        if _is_an_input(path, **settings):
            is_new = event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL)
            found = WRITTEN if is_new or is_renamed else checksum(Path(path))
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps([time.time(), path, found]) + "\n")

    sys.addaudithook(note)


def _run_the_hidden_sitecustomize(folder: Path) -> None:
    """Some Pythons, such as Homebrew's, have one of their own."""
    others = [entry for entry in sys.path if Path(entry) != folder]
    if (spec := PathFinder.find_spec("sitecustomize", others)) and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _run_the_hidden_sitecustomize(Path(__file__).parent)
    _watch(Path(__file__).parent)
