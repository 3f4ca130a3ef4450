"""What a notebook uses that a grader, with that file and the book alone, will lack."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path
from types import FunctionType, ModuleType

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def outside_the_book(check: FunctionType, names: Iterable[str]) -> list[str]:
    """List the other modules and files behind the notebook that defined `check`.

    `names` are those in the answer, which may import something for itself.
    """
    modules = {name for name in names if name in sys.modules}
    files = set()
    for name, value in check.__globals__.items():
        if name.startswith("_"):
            continue
        if isinstance(value, ModuleType):
            modules.add(value.__name__)
        elif isinstance(value, FunctionType | type):
            modules.add(str(value.__module__))
        if isinstance(value, FunctionType) and value.__module__ == "__main__":
            files.add(Path(value.__code__.co_filename))  # `%run` leaves no module
    packages = {name.partition(".")[0] for name in modules}
    packages -= {*sys.stdlib_module_names, "__main__", "factorbook"}
    # Most are named after their libraries. To look up the others takes half a second.
    if packages := packages - set(_needs("factorbook")):
        packages -= _book_modules()
    cells = Path(check.__code__.co_filename).parent
    scripts = {p.name for p in files if p.is_file() and p.parent != cells}
    return sorted(packages | scripts)


@cache
def _book_modules() -> set[str]:
    """The modules of every library that the chapters may use."""
    found, waiting = set[str](), ["factorbook"]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            waiting += _needs(name)
    return {
        module
        for module, libraries in packages_distributions().items()
        if found.intersection(map(canonicalize_name, libraries))
    }


def _needs(library: str) -> list[str]:
    try:
        needs = map(Requirement, requires(library) or [])
    except PackageNotFoundError:
        return []
    return [
        n.name for n in needs if not n.marker or n.marker.evaluate({"extra": "dask"})
    ]
