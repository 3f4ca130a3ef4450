"""A learner's first hour: `factorbook lab`, Run All, a link, save and reopen."""

import re

import pytest
from browsing import SITE
from bs4 import BeautifulSoup
from lab_server import PATIENT, command, running_lab
from playwright.sync_api import expect

from factorbook.exercises.prose import GAP

CHAPTER = "06_bayes_rule"
SHOWN = ".jp-NotebookPanel:not(.lm-mod-hidden)"


@pytest.fixture(scope="module")
def address(tmp_path_factory, site_url):
    home = tmp_path_factory.mktemp("home")
    with running_lab(home / "notebooks", home) as address:
        yield address


def open_notebook(visit, address, name):
    page = visit(address(f"{name}.ipynb")).page
    page.locator(f"{SHOWN} h1").wait_for(**PATIENT)
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus == 'idle'",
        **PATIENT,
    )
    return page


def text_of(page):
    """JupyterLab draws the cells in spare moments, and the last cell last."""
    expect(page.locator(SHOWN)).to_contain_text("Question 6.3", **PATIENT)
    return "".join(page.locator(SHOWN).text_content().split())


def sentences_with_numbers():
    """The words before each computed number on the site, and that number."""
    html = (SITE / "book" / f"{CHAPTER}.html").read_text("utf-8")
    numbers = BeautifulSoup(html, "html.parser").select("article span.output")
    return [re.sub(r"\s", "", n.previous_sibling.text[-15:] + n.text) for n in numbers]


def test_run_all_gives_the_sites_numbers_and_saving_keeps_them(visit, address):
    page, expected = open_notebook(visit, address, CHAPTER), sentences_with_numbers()
    before = text_of(page)
    assert before.count(GAP) >= len(expected) > 5 and "{eval}" not in before
    command(page, "notebook:run-all-cells")
    assert [words for words in expected if words not in text_of(page)] == []

    command(page, "docmanager:save")
    page.close()
    page = open_notebook(visit, address, CHAPTER)
    expect(page.locator(f"{SHOWN} .vega-bindings")).to_have_count(2, **PATIENT)
    assert [words for words in expected if words not in text_of(page)] == []


@pytest.mark.parametrize(
    ("start", "link", "target"),
    [
        ("glossary", "p:has-text('ADVI.') a", "h3:has-text('Cheaper than MCMC')"),
        (CHAPTER, "a:has-text('Gigerenzer')", "h3:has-text('Gigerenzer')"),
    ],
)
def test_a_link_lands_on_its_place(visit, address, start, link, target):
    page = open_notebook(visit, address, start)
    page.locator(f"{SHOWN} {link}").first.dispatch_event("click")
    expect(page.locator(f"{SHOWN} {target}")).to_be_in_viewport(timeout=60_000)
