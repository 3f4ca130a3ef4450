"""Every page of the built site, in Chromium, served under a sub-path."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import PHONE, SITE, page_of, parsed
from clipping import UNFOLD, clipped_on_paper, clipped_on_screen

import factorbook as fb
from factorbook.common.locations import BOOK
from factorbook.tooling.course.exercises import book_pages, chapters

PAGES = list(book_pages())
every_page = pytest.mark.parametrize("name", PAGES)
pytestmark = pytest.mark.usefixtures("site_url")

RAW_SOURCE = r"\\[a-zA-Z]{2,}|\\[(\[]|\$\S.*?\$|\{(eval|eq|numref)\}|\]\(\w+\.\w+"
LITTER = r"Warning\b|Traceback|site-packages|(?<![\w.)])/\w+/\w+|\b[A-Z]:\\"
LOAD_EVERY_IMAGE = """Promise.all(
  [...document.images].map(image => Object.assign(image, {loading: "eager"}).decode())
)"""
PROSE = """() => {
  const copy = document.querySelector("article").cloneNode(true);
  const others = "mjx-container, pre, code, script, style";
  copy.querySelectorAll(others).forEach(element => element.remove());
  return copy.textContent;
}"""
SETTLE = "Promise.allSettled(document.getAnimations().map(a => a.finished))"
SMALL_LAPTOP = {"width": 1280, "height": 720}
CUT_FORMULAS = """[...document.querySelectorAll("div.math mjx-container")]
  .filter(formula => formula.scrollWidth > formula.clientWidth)
  .map(formula => MathJax.startup.document.getMathItemsWithin(formula.parentNode))
  .map(items => items[0].math)"""
ASKEW_HEADERS = """[...document.querySelectorAll("article table")].filter(table => {
  const side = selector => getComputedStyle(table.querySelector(selector))
    .textAlign.replace("start", "left");
  return table.tHead && side("thead th:last-child") !== side("tbody td:last-child");
}).map(table => table.tHead.textContent)"""
# Axe would spend most of its time on thousands of code tokens in the same few colours.
KEEP_ONE_TOKEN_OF_EACH_KIND = """() => {
  const seen = new Set();
  for (const token of document.querySelectorAll("article pre span")) {
    const around = [token.closest("div:not(.highlight)"), token.closest("details")];
    const kind = [token, ...around].map(element => element?.className).join("/");
    if (seen.has(kind)) token.replaceWith(...token.childNodes);
    else if (token.textContent.trim()) seen.add(kind);
  }
  document.querySelector("article").normalize();
}"""


@cache
def anchors_in(path):
    return {tag["id"] for tag in parsed(path).select("[id]")}


def serious_findings(page):
    # Axe's own fetch of the style sheets looks for an @import in the wrong folder.
    options = {"preload": False, "resultTypes": ["violations"]}
    # A formula's thousands of glyphs hold no text, and are slow to check.
    ours = {"include": ".bd-article", "exclude": "mjx-container > *"}
    results = Axe().run(page, ours, options).response["violations"]
    return [
        (rule["id"], node["html"][:200], node["failureSummary"])
        for rule in results
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]


def assert_formulas_are_typeset(page):
    assert not re.findall(RAW_SOURCE, page.evaluate(PROSE))
    assert not page.locator("mjx-merror, mjx-mtext[style*=red]").count()
    assert not page.locator(".math:not(:has(mjx-container))").count()


@every_page
def test_a_page_is_light_whole_and_accessible(visit, site_url, name):
    seen = visit(f"{site_url}/book/{name}.html")
    page = seen.page
    assert seen.megabytes() < 3

    seen.wake_charts()
    page.evaluate(UNFOLD)
    assert_formulas_are_typeset(page)
    assert page.evaluate(ASKEW_HEADERS) == []
    page.evaluate(LOAD_EVERY_IMAGE)
    page.evaluate(KEEP_ONE_TOKEN_OF_EACH_KIND)
    assert serious_findings(page) == []

    page.set_viewport_size(SMALL_LAPTOP)
    page.evaluate(SETTLE)
    assert page.evaluate(CUT_FORMULAS) == []

    page.set_viewport_size(PHONE)
    page.evaluate("Object.assign(document.documentElement.dataset, {theme: 'dark'})")
    page.evaluate(SETTLE)
    assert clipped_on_screen(page) == []
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    # The theme hides what overflows the article, which would lose it without a scroll.
    assert page.locator(".bd-article-container").evaluate(
        "box => box.scrollWidth <= box.clientWidth"
    )
    for figure in page.locator("figure img, .chart-card").all():
        look = "e => [getComputedStyle(e).backgroundColor, getComputedStyle(e).filter]"
        assert figure.evaluate(look) == ["rgb(255, 255, 255)", "none"]

    assert clipped_on_paper(page) == []
    assert seen.faults == []


@pytest.mark.parametrize("name", [*(f"book/{name}" for name in PAGES), "search"])
def test_every_link_and_anchor_leads_somewhere(name):
    path = SITE / f"{name}.html"
    links = [urlsplit(tag["href"]) for tag in parsed(path).select("[href]")]
    inside = [link for link in links if not link.scheme]
    assert len(inside) > len(PAGES)
    for link in inside:
        assert not link.netloc and not link.path.startswith("/"), link
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        assert target.is_file(), link
        if link.fragment:
            assert unquote(link.fragment) in anchors_in(target), link


@every_page
def test_figures_have_alt_text_and_outputs_no_litter(name):
    for image in page_of(name).select("article img"):
        assert len(image["alt"].split()) > 5
    for output in page_of(name).select(".cell_output .output"):
        assert not re.findall(LITTER, output.text)


@pytest.mark.parametrize(("number", "path"), chapters().items(), ids=str)
def test_a_chapter_is_numbered(number, path):
    page = page_of(path.stem)
    assert page.select_one("article h1").text.startswith(f"{number}. ")
    for selector, form in [(".caption-number", "Fig. {}.{}"), (".eqno", "({}.{})")]:
        labels = [label.text.strip("# ") for label in page.select(selector)]
        assert labels
        assert labels == [form.format(number, n + 1) for n in range(len(labels))]


def test_a_cross_reference_shows_the_number_of_its_target():
    checked = 0
    for name in PAGES:
        for link in page_of(name).select("article a[href*=eq-], article a[href*=fig-]"):
            if "headerlink" not in link["class"]:
                page, _, anchor = link["href"].partition("#")
                target = page_of(page.removesuffix(".html") or name).find(id=anchor)
                label = target.select_one(".eqno, .caption-number")
                assert label.text.strip("# ") == link.text
                checked += 1
    sources = "".join(p.read_text("utf-8") for p in BOOK.glob("*.*"))
    assert checked == len(re.findall(r"\.ipynb#(?:eq|fig)-", sources)) > 30


def test_the_logo_stands_by_the_name_and_in_the_tab():
    page = page_of("index")
    assert page.select_one("a.logo").text.strip() == "factorbook"
    logo = page.select_one("a.logo img")["src"]
    assert logo == page.select_one("link[rel=icon]")["href"] == "../_static/logo.svg"


def test_the_reference_describes_every_public_name():
    for name in fb.__all__:
        entry = page_of("reference").find(id=f"factorbook.{name}")
        assert entry and entry.find_next_sibling("dd").text.strip(), name
    assert page_of("reference").find(id="factorbook.GibbsFM.predict_interval")
    assert "user_offsets_, item_offsets_" in page_of("reference").text


@pytest.mark.parametrize("from_a_folder", [False, True])
def test_the_front_door_search_and_mathematics(visit, site_url, from_a_folder):
    seen = visit(f"{SITE.as_uri() if from_a_folder else site_url}/index.html")
    page = seen.page
    page.wait_for_url("**/book/index.html")
    seen.wake_charts()
    assert "Star Wars" in page.locator(".chart-card svg").text_content()

    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("Procrustes")
    page.keyboard.press("Enter")
    page.locator("ul.search a", has_text="Can the chain be trusted?").first.click()
    page.wait_for_url("**/10_checking.html*")
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
    assert page.locator("mjx-container").count() > 50
    assert page.evaluate(
        "[...document.fonts].some(f => f.family == 'MJXTEX' && f.status == 'loaded')"
    )
    assert seen.faults == []
