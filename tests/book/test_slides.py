"""The decks, opened from a folder as in a room with no network."""

import io

import pytest
from browsing import SITE
from playwright.sync_api import expect
from presenting import FAULTS_OF_SLIDE, open_deck
from pypdf import PdfReader

from factorbook.tooling.course.exercises import chapters, read_notebook
from factorbook.tooling.course.slides.deck import Chapter, assets, deck

pytestmark = pytest.mark.usefixtures("site_url")
HERE = "section.present"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    (folder / "assets").mkdir()
    for name, content in assets(SITE):
        (folder / "assets" / name).write_bytes(content)
    return folder


@pytest.fixture
def present(browser, folder):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.route("http*://**", lambda route: route.abort())

    def show(number, ending=""):
        if not (path := folder / f"{number}.html").exists():
            path.write_bytes(deck(chapters()[number], SITE))
        return page, open_deck(page, path.as_uri() + ending)

    yield show
    page.context.close()
    assert faults == []


def go_to(page, selector):
    page.locator(f"section:has({selector})").first.evaluate(
        "slide => Reveal.slide(Reveal.getIndices(slide).h, 0, -1)"
    )


@pytest.mark.parametrize("number", chapters())
def test_every_slide_fits_and_every_control_is_on_one(present, number):
    page, n_slides = present(number)
    assert [f for n in range(n_slides) for f in page.evaluate(FAULTS_OF_SLIDE, n)] == []
    on_site = (SITE / "book" / f"{chapters()[number].stem}.html").read_text("utf-8")
    cards = page.locator(".chart-card, .picker-card")
    assert cards.count() == on_site.count('class="still-note"')


def test_an_answer_waits_for_a_key_and_left_takes_it_back(present):
    page, _ = present(6)
    go_to(page, ".question")
    answer = page.locator(f"{HERE} .verdict.right")
    expect(answer).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(answer).to_be_hidden()
    expect(page.locator(f"{HERE} .question")).to_be_visible()


def test_a_figure_moves_and_then_the_keys_move_on(present):
    page, _ = present(6)
    go_to(page, "script.chart")
    picture, title = page.locator(f"{HERE} svg.marks"), page.inner_text(f"{HERE} h2")
    expect(picture).to_contain_text("sensitivity 99%")
    page.locator(HERE).get_by_role("slider", name="sensitivity").click()
    expect(picture).to_contain_text("sensitivity 70%")
    page.keyboard.press("PageDown")
    expect(page.locator(f"{HERE} h2")).not_to_have_text(title)


def test_overview_jumping_and_notes_that_follow_after_a_reload(present):
    page, _ = present(6)
    page.keyboard.press("o")
    assert page.evaluate("Reveal.isOverview()")
    page.keyboard.press("o")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    notes = opened.value.locator(".speaker-controls-notes")
    expect(notes).to_contain_text("Today we start", timeout=60_000)
    page.reload()
    page.wait_for_function("window.Reveal?.isReady()")
    page.keyboard.press("g")
    page.keyboard.type("4")
    page.keyboard.press("Enter")
    expect(page.locator(f"{HERE} h2")).to_have_text("Count a million people")
    expect(notes).to_contain_text("Out of a million", timeout=60_000)


@pytest.mark.parametrize("with_notes", [False, True])
def test_a_handout_has_a_page_for_each_slide(present, with_notes):
    page, n_slides = present(6, "?print-pdf" + "&showNotes=separate-page" * with_notes)
    page.locator(".pdf-page").first.wait_for()
    pages = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    assert len(pages) == n_slides * (1 + with_notes)
    assert (
        "Out of a million" in "".join(p.extract_text() for p in pages)
    ) == with_notes


def test_plain_printing_keeps_every_figure_and_line_of_code(present):
    page, n_slides = present(6)
    assert len(PdfReader(io.BytesIO(page.pdf())).pages) == n_slides
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 1000})
    lost = """selector => [...document.querySelectorAll(selector)]
      .filter(e => e.scrollWidth > e.clientWidth || e.clientHeight < 20).length"""
    assert page.evaluate(lost, "pre, figure > img:not([hidden])") == 0


@pytest.mark.parametrize(
    "text",
    ["<!-- figure: no such words -->", "<!-- output: print -->", "{eval}`unknown`"],
)
def test_a_slide_must_name_just_one_thing_in_its_chapter(text):
    path = chapters()[6]
    with pytest.raises(ValueError, match="where one should"):
        Chapter(read_notebook(path), SITE, path.stem).html(text)
