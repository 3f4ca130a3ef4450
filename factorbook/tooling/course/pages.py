"""Reading the built site, for the slides, the PDF and the students' site."""

import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

from factorbook.locations import BOOK, ROOT
from factorbook.tooling.course.exercises import student_copy

# The one build of MathJax that never asks for a second file.
MATHJAX = Path("_static", "mathjax", "tex-svg-full.js")


def page_names() -> list[str]:
    """Return the book's pages, in the order of its contents."""
    return re.findall(r"book/(\w+)", (ROOT / "_toc.yml").read_text("utf-8"))


def without_solutions(page: Path) -> BeautifulSoup:
    """Parse a built page, and take its solutions out."""
    soup = BeautifulSoup(page.read_text("utf-8"), "html.parser")
    for solution in soup.select("div.solution"):
        solution.decompose()
    return soup


def article_of(site: Path, name: str, with_controls: bool = False) -> Tag:
    """Return a page's own content, with no solutions, and its figures embedded."""
    (article,) = without_solutions(site / "book" / f"{name}.html").select("article")
    unwanted = ["a.headerlink", ".toctree-wrapper"] + ["script"] * (not with_controls)
    for element in article.select(", ".join(unwanted)):
        element.decompose()
    for image in article.select("img"):
        data = b64encode((site / "book" / str(image["src"])).read_bytes()).decode()
        image.attrs = {"src": f"data:image/png;base64,{data}", "alt": image["alt"]}
    return article


def students_site(site: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each file of the site, with the solutions out of its pages and downloads.

    The search index never holds any.
    """
    for path in sorted(site.rglob("*")):
        name = path.relative_to(site)
        if not path.is_file() or name.parts[0] in ("reports", ".doctrees"):
            continue
        if path.suffix == ".ipynb":
            if (BOOK / path.name).exists():
                yield name.as_posix(), student_copy(BOOK / path.name)
        elif path.suffix == ".html" and name.parts[0] == "book":
            yield name.as_posix(), without_solutions(path).encode()
        else:
            yield name.as_posix(), path.read_bytes()
