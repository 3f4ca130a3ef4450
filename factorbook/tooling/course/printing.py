"""The whole book as one PDF, printed by a browser from the built pages."""

import io
import re
from functools import partial
from pathlib import Path
from typing import Any

from factorbook.common.templates import TEMPLATES
from factorbook.tooling.browser import find_browser
from .exercises import GUIDE, book_pages
from .pages import MATHJAX, article_of

# To keep a longer cell whole could leave a third of a page empty.
MOST_LINES_KEPT_TOGETHER = 20


def print_book(site: Path) -> bytes:
    """Return the PDF, with exercises and hints but no solutions or teaching guide."""
    browser_path = find_browser()
    try:
        from playwright.sync_api import Error, sync_playwright
        from pypdf import PdfReader
    except ImportError as error:
        raise RuntimeError(
            f"it needs {error.name}: install factorbook[course]."
        ) from error

    html = TEMPLATES.get_template("tooling/course/print.html").render(
        pages=[_page(site, name) for name in book_pages() if name != GUIDE.stem],
        code_colours=(site / "_static" / "pygments.css").read_text("utf-8"),
        logo=(site / "_static" / "logo.svg").read_text("utf-8"),
    )
    with sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=browser_path).new_page()
            # The browser is handed everything, since a snap may not read our files.
            page.set_content(html, timeout=300_000)
            page.add_script_tag(content=(site / MATHJAX).read_text("utf-8"))
            page.evaluate("MathJax.startup.promise")
            # CSS cannot refer to a page number, so they come from a first printing.
            printed = partial(page.pdf, prefer_css_page_size=True)
            draft = PdfReader(io.BytesIO(printed()))
            numbers = {
                name.lstrip("/"): (draft.get_destination_page_number(place) or 0) + 1
                for name, place in draft.named_destinations.items()
            }
            page.evaluate("fillInPageNumbers", numbers)
            return printed(print_background=True, outline=True, tagged=True)
        except Error as error:
            raise RuntimeError(f"{browser_path} failed: {error.message}") from error


def _page(site: Path, name: str) -> dict[str, Any]:
    """Make a page's anchors unique in the book, and point its links at them."""
    article = article_of(site, name)
    for element in article.select("[id]"):
        element["id"] = f"{name}-{element['id']}"
    for link in article.select("a[href]"):
        if found := re.fullmatch(r"(?:(\w+)\.html)?(?:#(.*))?", str(link["href"])):
            link["href"] = "#" + "-".join(filter(None, [found[1] or name, found[2]]))
            if found[1] == GUIDE.stem:
                link.unwrap()
        elif str(link["href"]).startswith("../"):  # one of the site's downloads
            link.unwrap()
    for checker in article.select("div.cell.tag_check"):
        checker.decompose()
    for folded in article.select("details"):
        folded["open"] = ""
    for block in article.select("pre"):
        if len(block.text.splitlines()) <= MOST_LINES_KEPT_TOGETHER:
            block["class"] = "short"
    html = re.sub(r" \(click for the answer\)", "", article.decode_contents())
    title = article.select("h1")[0].text
    return {
        "name": name,
        "title": title,
        # In a style sheet, HTML's escapes would be printed as they stand.
        "running_head": "".join(f"\\{ord(letter):06x}" for letter in title),
        "sections": [
            (section["id"], heading.decode_contents())
            for section in article.select("section")
            for heading in section.find_all("h2", recursive=False)
        ],
        "html": html,
    }
