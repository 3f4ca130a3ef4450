"""The site's search, from a folder, where a page can fetch nothing."""

import json
import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from browsing import SITE
from bs4 import BeautifulSoup
from playwright.sync_api import expect

# A query, and how the address of its first result starts.
FIRST = {
    "fb.read_ratings": "reference.html#factorbook.read_ratings",
    "GibbsFM.predict_interval()": "reference.html#factorbook.GibbsFM.predict_interval",
    "learning rate": "04_gradient_descent.html#walking-downhill",
    "ESS": "08_mcmc.html#autocorrelation",
    "what is overfitting?": "01_ratings",
    "bayes theorem": "06_bayes_rule",
    "minibatch": "04_gradient_descent.html#mini-batches",
    "tompson sampling": "13_decisions",
}


@pytest.fixture
def search(visit, site_url):
    seen = visit(f"{SITE.as_uri()}/search.html")

    def results_for(query):
        seen.page.goto(f"{SITE.as_uri()}/search.html?{urlencode({'q': query})}")
        return seen.page.locator("#search-results")

    yield results_for
    assert seen.faults == []


def addresses(results):
    return results.locator("li > a").evaluate_all(
        "links => links.map(link => link.pathname.split('/').pop() + link.hash)"
    )


def test_the_passage_that_teaches_a_thing_comes_first(search):
    for query, first in FIRST.items():
        assert addresses(search(query))[0].startswith(first), query


def test_either_spelling_finds_the_same_passages(search):
    for british, american in [
        ("regularisation", "regularization"),
        ("neighbours", "neighbors"),
        ("centred", "centered"),
    ]:
        assert addresses(search(british)) == addresses(search(american)) != []


def test_a_result_has_an_excerpt_and_leads_to_its_section(search):
    results = search("learning rate")
    excerpts = results.locator("li .context").all_text_contents()
    assert len(excerpts) == len(addresses(results)) and all(excerpts)
    assert "η is the learning rate" in excerpts[0]
    results.locator("a").first.click()
    section = results.page.locator("#walking-downhill")
    expect(section).to_be_in_viewport()
    expect(section.locator(".highlighted", has_text="learning").first).to_be_visible()


def test_a_query_stays_text(search):
    for query in ("<i>prior</i> <img src=x>", ".*[\\", "qqqzzz"):
        results = search(query)
        expect(results.get_by_role("status")).to_contain_text(f"“{query}”")
        expect(results.locator("i, img")).to_have_count(0)
    expect(results).to_contain_text("Nothing in the book")


def test_the_magnifier_is_clear_of_what_is_typed(visit, site_url):
    page = visit(f"{site_url}/book/running.html").page
    page.locator(".search-button__button:visible").first.click()
    expect(page.locator("dialog input")).to_be_focused()
    form = page.locator("dialog form.bd-search")
    glass, box = (
        form.locator(part).bounding_box() for part in (".fa-magnifying-glass", "input")
    )
    assert glass["x"] + glass["width"] <= box["x"]


def words_in(text):
    return set(re.findall("[a-z]{5,}", text))


def test_the_index_has_nothing_from_solutions_or_the_instructors_guide(site_url):
    private, public = set(), set()
    for path in SITE.glob("book/*.html"):
        page = re.sub("</?span[^>]*>", "", path.read_text("utf-8"))
        article = BeautifulSoup(page, "html.parser").article
        for solution in article.select("div.solution"):
            private |= words_in(solution.extract().text)
        (private if path.stem == "teaching" else public).update(words_in(article.text))
    script = (SITE / "_static" / "passages.js").read_text("utf-8")
    passages = json.loads(script.removeprefix("Search.setIndex(").removesuffix(")"))
    found = words_in(" ".join(" ".join(p["text"] + p["code"]) for p in passages))
    assert len(private - public) > 100 and len(found) > 2000
    assert found & (private - public) == set()
    assert "teaching.html" not in script


def test_a_chapter_loads_no_index_and_no_script_that_it_has_no_use_for(site_url):
    page = SITE / "book" / "06_bayes_rule.html"
    sources = re.findall(r'<script[^>]* src="([^"?]+)', page.read_text("utf-8"))
    sizes = {Path(s).stem: (page.parent / s).stat().st_size for s in sources}
    assert "charts" in sizes and not {"picker", "search", "passages"} & set(sizes)
    assert sizes["searchindex"] + sizes["searchtools"] < 100
