"""The page of `factorbook report`, on a phone."""

from axe_playwright_python.sync_playwright import Axe
from browsing import PHONE
from files import sample

from factorbook.tooling.cli import main

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *")].map(
    one => parseFloat(getComputedStyle(one).fontSize)))"""
FURTHEST_RIGHT = """() => Math.max(
    ...[...document.querySelectorAll("main :not(.wide *)")].map(
    one => one.getBoundingClientRect().right))"""


def test_nothing_is_tiny_or_cut_off(visit, saved, one_fold):
    form = saved(sample("form-export.csv").replace(b"Dune", b"Dune" * 20))
    out = form.with_suffix(".html")
    assert main(["report", str(form), "--wide", "--out", str(out)]) == 0
    phone = visit(out.as_uri(), viewport=PHONE)
    assert phone.page.evaluate(SMALLEST_TEXT) >= 13
    assert phone.page.evaluate(FURTHEST_RIGHT) <= PHONE["width"]
    assert not phone.faults and not Axe().run(phone.page).response["violations"]
