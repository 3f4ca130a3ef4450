"""Using the site on a phone, and printing a page. test_site.py looks for clipping."""

import io
import re

import pytest
from browsing import PHONE
from clipping import MEASURED
from playwright.sync_api import expect
from pypdf import PdfReader

CHAPTER = "book/03_factorization_machine.html"


@pytest.fixture
def phone(visit, site_url):
    seen = visit(f"{site_url}/{CHAPTER}", viewport=PHONE)
    yield seen.page
    assert seen.faults == []


def test_a_long_inline_formula_scrolls_by_keyboard(phone):
    phone.evaluate(MEASURED)
    formula = phone.locator("span.math[tabindex]:visible").first
    cue = "box => getComputedStyle(box, '::after').content"
    assert "›" in formula.evaluate(cue)
    formula.press("ArrowRight")
    expect(formula).to_contain_class("scrolled")
    assert formula.evaluate(cue) == "none"


def test_the_contents_close_on_the_section_that_was_chosen(phone):
    phone.locator("button.secondary-toggle").click()
    drawer = phone.locator("#pst-secondary-sidebar-modal")
    drawer.get_by_role("link", name="Exercises").click()
    expect(drawer).to_be_hidden()
    expect(phone.locator("#exercises > h2")).to_be_in_viewport()


def test_a_figure_opens_at_its_full_size(phone):
    picture = phone.locator("figure:not(:has(script)) > img").first
    enlarged = phone.get_by_role("dialog").get_by_alt_text(picture.get_attribute("alt"))
    picture.click()
    expect(enlarged).to_have_js_property("width", int(picture.get_attribute("width")))
    assert enlarged.bounding_box()["width"] > PHONE["width"]
    assert enlarged.bounding_box()["x"] >= 0
    phone.get_by_role("button", name="Close").click()
    expect(enlarged).to_have_count(0)

    opener = phone.get_by_role("button", name="Enlarge the figure").first
    opener.press("Enter")
    expect(enlarged).to_be_visible()
    phone.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_dark_mode_prints_as_light_mode_does(visit, site_url):
    def inks(scheme):
        page = visit(f"{site_url}/{CHAPTER}", color_scheme=scheme).page
        sheets = PdfReader(io.BytesIO(page.pdf(page_ranges="1-3"))).pages
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        drawing = b"".join(sheet.get_contents().get_data() for sheet in sheets)
        return set(re.findall(rb"[\d.]+ [\d.]+ [\d.]+ rg", drawing))

    light = inks("light")
    assert len(light) > 3
    assert inks("dark") == light
