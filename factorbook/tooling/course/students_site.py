"""The students' edition of the site: no solutions, and no instructor's guide."""

from collections.abc import Iterator
from pathlib import Path

from factorbook.locations import ROOT
from factorbook.tooling import manifest
from factorbook.tooling.course.downloads import downloads
from factorbook.tooling.course.exercises import GUIDE
from factorbook.tooling.course.pages import without_solutions

TO_THE_GUIDE = f'[href*="{GUIDE.stem}.html"]'
UNCHANGED = ["searchindex.js", "_downloads/**/*", "_images/*", "_static/**/*"]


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
