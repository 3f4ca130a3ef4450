"""Reading the built site, for the slides, the PDF and the students' site."""

from base64 import b64encode
from pathlib import Path

from bs4 import BeautifulSoup, Tag

# The one build of MathJax that never asks for a second file.
MATHJAX = Path("_static", "mathjax", "tex-svg-full.js")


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
