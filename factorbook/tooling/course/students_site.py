"""The students' edition of the site: no solutions, and no instructor's guide."""

from collections.abc import Iterator
from pathlib import Path

from factorbook.tooling.course.downloads import downloads
from factorbook.tooling.course.exercises import GUIDE
from factorbook.tooling.course.pages import without_solutions

TO_THE_GUIDE = f'[href*="{GUIDE.stem}.html"]'


def students_site(site: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each of its files. The search never holds a solution, or the guide."""
    theirs = dict(downloads(for_students=True))
    yield from theirs.items()
    for path in sorted(site.rglob("*")):
        name = path.relative_to(site)
        if (
            not path.is_file()
            or name.parts[0] in ("reports", ".doctrees")
            or name.as_posix() in theirs
            or path.stem == GUIDE.stem
        ):
            continue
        is_page = path.suffix == ".html" and not name.parts[0].startswith("_")
        yield name.as_posix(), _page(path) if is_page else path.read_bytes()


def _page(path: Path) -> bytes:
    page = without_solutions(path)
    for link in page.select(f"article p a{TO_THE_GUIDE}"):
        link.unwrap()
    for link in page.select(f"li:has(> a{TO_THE_GUIDE}), {TO_THE_GUIDE}"):
        link.extract()
    return page.encode()
