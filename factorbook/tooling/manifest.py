"""The book's own files. Nothing else is packed, copied or published.

An instructor may keep an exam or a class's ratings anywhere in the checkout, so no
folder is ever taken whole. `hatch_build.py` runs this file before the package is
installed, which is why it imports none of it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

STATIC = "book/_static"
LICENCES = "licences.txt"

# Besides the pages in _toc.yml.
IN_ROOT = [
    "_config.yml",
    "_toc.yml",
    "install.py",
    "requirements.txt",
    "data/README.md",
    "data/movielens/films.csv",
    "data/movielens/ratings.csv",
]
# Besides the styles and scripts that _config.yml names.
IN_STATIC = [
    LICENCES,
    "download.js",
    "logo.svg",
    "scripts/fontawesome.js",
    "search.css",
    "search.js",
]
# Besides the modules.
IN_PACKAGE = [
    "__init__.pyi",
    "py.typed",
    "report/page.html",
    "tooling/course/print.html",
    "tooling/course/slides/deck.css",
    "tooling/course/slides/deck.html",
    "tooling/course/slides/deck.js",
]


def wheel_files(root: Path, package: Path) -> dict[str, Path]:
    """Return each file of a wheel, by its name there."""
    code = [*_modules(package), *(package / name for name in IN_PACKAGE)]
    book = [*pages(root), *static_files(root), *(root / name for name in IN_ROOT)]
    names = {p: p.relative_to(package).as_posix() for p in code}
    names |= {p: f"_shipped/{p.relative_to(root).as_posix()}" for p in book}
    return {f"factorbook/{name}": path for path, name in names.items()}


def pages(root: Path) -> list[Path]:
    """Return the source of each page, in the order of the contents."""
    found = []
    for name in _entries(_read(root / "_toc.yml")):
        stem = name.removesuffix(".ipynb").removesuffix(".md")
        forms = [root / f"{stem}{suffix}" for suffix in (".ipynb", ".md")]
        sources = [path for path in forms if path.is_file()]
        if len(sources) != 1:
            raise ValueError(
                f"_toc.yml lists {name}, which needs either {stem}.ipynb or "
                f"{stem}.md, and has {'both' if sources else 'neither'}."
            )
        found += sources
    return found


def part_captions(root: Path) -> dict[str, str | None]:
    """Return the caption of each page's part, by the page's name."""
    parts = _read(root / "_toc.yml").get("parts", [])
    return {Path(name).stem: p.get("caption") for p in parts for name in _entries(p)}


def static_files(root: Path) -> list[Path]:
    """Return what the site takes from `book/_static`."""
    settings = _read(root / "_config.yml")["sphinx"]["config"]
    # An entry may come with attributes, or be an address and no file of ours.
    named = [
        root / STATIC / (entry if isinstance(entry, str) else entry[0])
        for entry in settings["html_css_files"] + settings["html_js_files"]
    ]
    return [*filter(Path.is_file, named), *(root / STATIC / n for n in IN_STATIC)]


def _read(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_text("utf-8"))
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None


def _entries(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if "glob" in node:
            raise ValueError(
                f"_toc.yml has the glob {node['glob']!r}, which would publish any "
                "file that matches. List each page with `file:`."
            )
        yield from (node[key] for key in ("root", "file") if key in node)
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _entries(child)


def _modules(package: Path) -> Iterator[Path]:
    """Only what `import` can name, and so no editor's copy or loose folder."""
    for path in sorted(package.iterdir()):
        if path.name.isidentifier() and (path / "__init__.py").is_file():
            yield from _modules(path)
        elif path.stem.isidentifier() and path.suffix == ".py":
            yield path
