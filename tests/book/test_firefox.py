"""The site in Firefox: every page's layout, and the other files' tests of its use."""

import pytest
import test_interactive
import test_phone_and_paper
import test_picker
import test_site
from browsing import PHONE
from clipping import UNFOLD, clipped_on_screen

from factorbook.tooling.browser import first_installed

FIREFOXES = [
    "firefox-esr",
    "firefox",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    "${PROGRAMFILES}/Mozilla Firefox/firefox.exe",
]


@pytest.fixture(scope="module")
def browser(playwright):
    """The installed Firefox. Playwright's usual channel needs a build of its own."""
    if not (path := first_installed(FIREFOXES)):
        pytest.skip("needs Firefox: install it, as with `apt install firefox-esr`")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@test_site.every_page
def test_a_page_is_whole(visit, site_url, name):
    seen = visit(f"{site_url}/book/{name}.html", viewport=PHONE)
    seen.wake_charts()
    seen.page.evaluate(UNFOLD)
    test_site.assert_formulas_are_typeset(seen.page)
    assert clipped_on_screen(seen.page) == []
    assert seen.faults == []


phone = test_phone_and_paper.phone
test_scrolling = test_phone_and_paper.test_a_long_inline_formula_scrolls_by_keyboard
test_drawer = (
    test_phone_and_paper.test_the_contents_close_on_the_section_that_was_chosen
)
test_enlarging = test_phone_and_paper.test_a_figure_opens_at_its_full_size
test_front_door = test_site.test_the_front_door_search_and_mathematics

figure = test_interactive.figure
test_controls = test_interactive.test_every_control_changes_its_figure_by_keyboard

picker, weights = test_picker.picker, test_picker.weights
test_picking_by_mouse = test_picker.test_picking_by_mouse
test_picking_by_keyboard = test_picker.test_picking_by_keyboard_never_loses_the_focus
