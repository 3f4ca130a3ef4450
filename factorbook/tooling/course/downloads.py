"""What the site hands out, and its edition for students, with no solutions."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from factorbook.common.locations import BOOK, DATA, ROOT
from factorbook.tooling import manifest
from .copies import students_notebooks
from .exercises import GUIDE
from .pages import without_solutions
from .wheel import DOWNLOADS, wheel, wheel_name

TO_THE_GUIDE = f'[href*="{GUIDE.stem}.html"]'
UNCHANGED = ["searchindex.js", "_downloads/**/*", "_images/*", "_static/**/*"]


def downloads(for_students: bool = False) -> Iterator[tuple[str, bytes]]:
    """Yield each file, by its path in the site."""
    package, notebooks = wheel(for_students), dict(students_notebooks())
    # As constraints, the pins fix the versions and bring no tools for testing.
    pins = re.sub(r"(?m)^[-#].*\n", "", (ROOT / "requirements.txt").read_text("utf-8"))
    needs = f"--only-binary :all:\n-c pins.txt\n./{wheel_name()}[dask]\n"
    installer = {
        wheel_name(): package,
        "install.py": (ROOT / "install.py").read_bytes(),
        "requirements.txt": needs.encode(),
        "pins.txt": pins.encode(),
        "data-terms.md": (DATA / "README.md").read_bytes(),
    }
    yield f"{DOWNLOADS}/{wheel_name()}", package
    yield f"{DOWNLOADS}/factorbook.zip", _zipped(installer)
    yield f"{DOWNLOADS}/notebooks.zip", _zipped(notebooks)
    for name, content in notebooks.items():
        if (BOOK / name).exists():
            # The theme's button points here. `download.js` loads the second form.
            text = json.dumps(content.decode())
            script = f"document.currentScript.notebook = {text};"
            yield f"_sources/book/{name}", content
            yield f"_sources/book/{name}.js", script.encode()


def _zipped(files: dict[str, bytes]) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16  # or only its owner could read it
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def students_site(site: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each of its files. The search never holds a solution, or the guide."""
    yield from downloads(for_students=True)
    sources = [path.relative_to(ROOT) for path in manifest.pages(ROOT) if path != GUIDE]
    pages = [source.with_suffix(".html").as_posix() for source in sources]
    for name in ["index.html", "search.html", *pages]:
        yield name, _page(site / name)
    paths = [site / "_sources" / source for source in sources if source.suffix == ".md"]
    paths += [path for pattern in UNCHANGED for path in sorted(site.glob(pattern))]
    for path in filter(Path.is_file, paths):
        yield path.relative_to(site).as_posix(), path.read_bytes()


def _page(path: Path) -> bytes:
    page = without_solutions(path)
    for link in page.select(f"article p a{TO_THE_GUIDE}"):
        link.unwrap()
    for link in page.select(f"li:has(> a{TO_THE_GUIDE}), {TO_THE_GUIDE}"):
        link.extract()
    return page.encode()
