"""The whole book as one PDF."""

import io
import re
from itertools import pairwise

import pytest
from browsing import SITE
from leaks import letters, marks_of_solutions
from pypdf import PdfReader
from pypdfium2 import PdfDocument

from factorbook.tooling.course.exercises import chapters
from factorbook.tooling.course.pages import article_of
from factorbook.tooling.course.printing import print_book


@pytest.fixture(scope="module")
def pdf():
    if not SITE.is_dir():
        pytest.skip("needs the site built by `make test`")
    return print_book(SITE)


@pytest.fixture(scope="module")
def pdf_pages(pdf):
    """PDFium is far quicker, but takes the contents for upright writing."""
    with PdfDocument(pdf) as pages:
        texts = [page.get_textpage().get_text_range() for page in pages]
    n_front = int(re.search(r"Contents\D+(\d+)", texts[1])[1]) - 1
    front = PdfReader(io.BytesIO(pdf)).pages[:n_front]
    return [page.extract_text() for page in front] + texts[n_front:]


def contents(pdf_pages):
    """Each line's title and page number, in order."""
    lines = re.findall(r"^(.+?) *(\d+)$", "\n".join(pdf_pages[1:]), re.MULTILINE)
    return [(letters(title), int(number)) for title, number in lines]


@pytest.fixture(scope="module")
def chapter_pages(pdf_pages):
    """Each chapter as the site has it, with its pages in the PDF."""
    firsts = dict(reversed(contents(pdf_pages)))
    articles = [article_of(SITE, path.stem) for path in chapters().values()]
    primer = article_of(SITE, "probability_primer")
    starts = [firsts[letters(one.h1.text)] - 1 for one in [*articles, primer]]
    assert starts == sorted(set(starts))
    return [
        (article, [letters(page) for page in pdf_pages[start:end]])
        for article, (start, end) in zip(articles, pairwise(starts), strict=True)
    ]


def test_the_contents_give_the_page_of_each_chapter_and_section(
    pdf_pages, chapter_pages
):
    lines = contents(pdf_pages)
    for article, pages in chapter_pages:
        assert pages[0].startswith(letters(article.h1.text))
        headings = [letters(heading.text) for heading in article.select("h1, h2")]
        first = [title for title, _ in lines].index(headings[0])
        listed = lines[first : first + len(headings)]
        assert [title for title, _ in listed] == headings
        for title, number in listed:
            assert title in letters(pdf_pages[number - 1])


def test_every_page_of_a_chapter_is_headed_by_its_title(chapter_pages):
    for article, pages in chapter_pages:
        assert all(letters(article.h1.text) in page for page in pages)


def test_a_short_cell_stays_on_one_page(chapter_pages):
    checked = 0
    for article, pages in chapter_pages:
        for code in article.select(".cell:not(.tag_check) .cell_input pre"):
            if len(code.text.splitlines()) <= 20:
                assert any(letters(code.text) in page for page in pages), code.text
                checked += 1
    assert checked > 200


def test_the_instructors_guide_is_left_out(pdf_pages):
    book = letters(" ".join(pdf_pages))
    paragraphs = [letters(p.text) for p in article_of(SITE, "teaching").select("p")]
    long_ones = [text for text in paragraphs if len(text) > 200]
    assert len(long_ones) > 10
    assert not [text for text in long_ones if text in book]
    assert letters("guide for instructors") in book


def test_it_has_the_ratings_terms_and_no_solution(pdf_pages):
    book = letters(" ".join(pdf_pages))
    assert letters("only under these same conditions") in book
    assert not [mark for mark in marks_of_solutions() if mark in book]


def test_every_link_leads_to_a_page_or_to_the_web(pdf):
    reader = PdfReader(io.BytesIO(pdf))
    places = set(reader.named_destinations)
    links = [
        link.get_object() for page in reader.pages for link in page.annotations or []
    ]
    assert sum("/Dest" in link for link in links) > 500
    for link in links:
        if "/Dest" in link:
            assert link["/Dest"] in places
        else:
            assert link["/A"]["/URI"].startswith(("https://", "http://"))


def test_it_has_its_mathematics_and_figures(pdf, pdf_pages):
    assert not re.search(r"\\[(\[]|\\frac|\\sum", " ".join(pdf_pages))
    assert "Hide the" not in " ".join(pdf_pages)
    assert " ".join(pdf_pages).count("This is a still picture") == 9
    # The folder of images also keeps those of earlier builds, so go by the pages.
    html = "".join(page.read_text("utf-8") for page in SITE.glob("book/*.html"))
    site_figures = len(set(re.findall(r"_images/\w+\.png", html)))
    assert pdf.count(b"/Subtype /Image") >= 0.9 * site_figures > 100
