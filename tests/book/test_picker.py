"""The film picker on the built site, against NumPy on chapter 15's weights."""

import json
import re
from base64 import b64decode

import nbformat
import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import LAPTOP, PHONE, SITE
from playwright.sync_api import expect
from typed_titles import TITLES, TYPED

from factorbook.interactive.film_picker import MIME_TYPE

CHAPTER = "15_choices"
LIKED = ["The Matrix (1999)", "Alien (1979)", "Fargo (1996)"]
both_pages = pytest.mark.parametrize("name", ["index", CHAPTER])


@pytest.fixture(scope="module")
def weights(site_url):
    """As the chapter's run left them, before the site's build had touched them."""
    run = nbformat.read(SITE.parent / f"jupyter_execute/book/{CHAPTER}.ipynb", 4)
    (cell,) = [c for c in run.cells if "'fig-picker'" in str(c.metadata)]
    sent = cell.outputs[-1].data[MIME_TYPE]
    values = np.frombuffer(b64decode(sent.weights), "<f4").astype(float)
    return pd.DataFrame(values.reshape(len(sent.titles), -1), sent.titles, sent.titles)


@pytest.fixture
def picker(visit, site_url):
    visits = []

    def open_picker(name="index", root=site_url, **options):
        visits.append(visit(f"{root}/book/{name}.html", **options))
        return visits[-1].page.locator(".picker-card")

    yield open_picker
    assert [fault for seen in visits for fault in seen.faults] == []


def assert_list_is_numpys(card, weights, picks):
    rows = weights.loc[picks]
    scores = rows.sum().drop(picks).sort_values(ascending=False, kind="stable")
    lines = []
    for film in scores.index[:10]:
        terms = rows[film][rows[film] > 0].nlargest(2)
        reasons = " and ".join(terms[terms > terms.max() / 2].index)
        lines.append(f"{film} because you like {reasons}" if reasons else film)
    expect(card.get_by_role("listitem")).to_have_text(lines)
    expect(card.locator(".picked button")).to_have_text(picks)


def button(card, name):
    return card.get_by_role("button", name=name, exact=True).first


@both_pages
@pytest.mark.parametrize("from_a_folder", [False, True])
def test_picking_by_mouse(picker, site_url, weights, name, from_a_folder):
    card = picker(name, SITE.as_uri() if from_a_folder else site_url)
    expect(card.locator("..").locator("img")).to_be_hidden()
    picks = list(LIKED)
    assert_list_is_numpys(card, weights, picks)

    for place in (".offers", "ol"):
        first = card.locator(f"{place} button").first
        picks.append(first.get_attribute("aria-label").removeprefix("Add "))
        first.click()
        assert_list_is_numpys(card, weights, picks)

    card.get_by_role("combobox").fill("toy")
    card.get_by_role("option", name="Toy Story 2").click()
    button(card, f"Remove {picks.pop(1)}").click()
    assert_list_is_numpys(card, weights, [*picks, "Toy Story 2 (1999)"])

    button(card, "Clear").click()
    assert_list_is_numpys(card, weights, [])
    expect(card).to_contain_text("The most-rated films")


@both_pages
def test_picking_by_keyboard_never_loses_the_focus(picker, weights, name):
    card = picker(name)
    box, keys = card.get_by_role("combobox"), card.page.keyboard
    box.focus()
    keys.type("godfather")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp"):
        keys.press(key)
    second = card.get_by_role("option").nth(1)
    expect(box).to_have_attribute("aria-activedescendant", second.get_attribute("id"))
    picks = [*LIKED, second.text_content()]
    keys.press("Enter")
    assert_list_is_numpys(card, weights, picks)
    top = card.locator("li b").first.text_content()
    expect(card.locator("[aria-live]")).to_contain_text(
        f"Added {picks[-1]}. You might like {top}"
    )

    keys.type("star")
    expect(box).to_have_attribute("aria-expanded", "true")
    keys.press("Escape")
    expect(card.get_by_role("listbox")).to_be_hidden()
    for key in ("Enter", "Tab", "Enter", "Space"):  # only the last two add a film
        keys.press(key)
    picks += [film for film in weights.index if film not in picks][:2]
    assert_list_is_numpys(card, weights, picks)

    for _ in range(card.locator(".offers button").count() + 1):
        keys.press("Tab")
    while picks:
        expect(button(card, f"Remove {picks.pop(0)}")).to_be_focused()
        keys.press("Enter")
        assert_list_is_numpys(card, weights, picks)
    expect(button(card, f"Add {weights.index[0]}")).to_be_focused()


def test_random_picks_give_numpys_lists_and_reasons(picker, weights):
    card, rng = picker(), np.random.default_rng(0)
    box = card.get_by_role("combobox")
    for _ in range(5):
        button(card, "Clear").click()
        picks = []
        for title in rng.choice(weights.index, 6, replace=False):
            box.fill(title)
            box.press("Enter")
            picks.append(title)
            assert_list_is_numpys(card, weights, picks)


def test_the_search_ignores_case_accents_and_punctuation(picker):
    card = picker()
    for typed, first in [
        ("  LEON ", "Léon: The Professional (1994)"),
        ("fórrest", "Forrest Gump (1994)"),
        ("schindlers", "Schindler's List (1993)"),
        ("wars empire", "Star Wars: Episode V - The Empire Strikes Back (1980)"),
        ("up", "Up (2009)"),
    ]:
        card.get_by_role("combobox").fill(typed)
        expect(card.get_by_role("option").first).to_have_text(first)
    for typed, notice in [("fargo", "already picked Fargo"), (".*[", "No such title")]:
        card.get_by_role("combobox").fill(typed)
        expect(card.get_by_role("status")).to_contain_text(notice)
        expect(card.get_by_role("option")).to_have_count(0)


def test_titles_are_found_as_on_the_map(picker):
    card = picker()
    content = {"titles": TITLES, "picks": [], "ranking": []}

    def restock(route):
        page = re.sub(
            r'(?<=class="picker">)[^<]+',
            lambda _: json.dumps(content | {"file": weights_file}),
            route.fetch().text(),
        )
        route.fulfill(body=page, content_type="text/html")

    weights_file = next(SITE.glob("_static/weights-*.js")).name
    card.page.route("**/index.html", restock)
    card.page.reload()
    for typed, found in TYPED.items():
        card.get_by_role("combobox").fill(typed)
        expect(card.get_by_role("option")).to_have_text(found)


def test_a_title_stays_text(picker):
    card, title = picker(), "<i>Fargo</i> &amp; co"

    def retitle(route):
        page = route.fetch().text()
        route.fulfill(
            body=page.replace('"Fargo (1996)"', json.dumps(title)),
            content_type="text/html",
        )

    card.page.route("**/index.html", retitle)
    card.page.reload()
    expect(card.locator("ol")).to_contain_text(title)
    button(card, f"Remove {title}").click()
    card.get_by_role("combobox").fill("fargo")
    expect(card.get_by_role("option")).to_have_text(title)


@both_pages
@pytest.mark.parametrize(("viewport", "mode"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_it_is_accessible_and_fits_in_every_state(
    picker, weights, name, viewport, mode
):
    card = picker(name, viewport=viewport, color_scheme=mode, has_touch=True)
    box, longest = card.get_by_role("combobox"), max(weights.index, key=len)

    def check():
        found = Axe().run(card.page, ".picker-card", {"preload": False})
        assert found.response["violations"] == []
        assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
        assert card.evaluate("card => card.getBoundingClientRect().right <= innerWidth")

    box.fill(longest)
    card.get_by_role("option").tap()
    assert_list_is_numpys(card, weights, [*LIKED, longest])
    check()
    button(card, "Clear").tap()
    for typed in ("the", "zzz"):
        box.fill(typed)
        check()


def test_the_weights_wait_for_use_and_a_failure_to_load_is_mended(
    visit, site_url, weights
):
    seen = visit(f"{site_url}/book/index.html")
    card, file = seen.page.locator(".picker-card"), re.compile(r"/weights-\w+\.js")
    assert not [response for response in seen.responses if file.search(response.url)]

    seen.page.route(file, lambda route: route.abort())
    button(card, f"Remove {LIKED[0]}").click()
    expect(card.locator(".results")).to_have_text(re.compile("^The model did not load"))
    expect(card.get_by_role("listitem")).to_have_count(0)
    seen.page.unroute(file)
    button(card, f"Remove {LIKED[1]}").click()
    assert_list_is_numpys(card, weights, LIKED[2:])


@both_pages
def test_with_no_javascript_it_is_a_still_picture(browser, site_url, name):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(f"{site_url}/book/{name}.html")
        figure = page.locator("figure:has(script.picker)")
        expect(figure.locator("img")).to_be_visible()
        expect(figure.locator(".still-note")).to_contain_text("with JavaScript")
