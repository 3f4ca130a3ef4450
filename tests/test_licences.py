"""The notices keep up with what the installed libraries put in the site and the kit."""

import re
from importlib.metadata import distribution

import pytest
import vl_convert

from factorbook.common.locations import ROOT
from factorbook.tooling.manifest import LICENCES, STATIC

NOTICES = (ROOT / STATIC / LICENCES).read_text("utf-8-sig")
NAMED = set(re.findall(r"[^,\s]+", " ".join(re.findall(r"(?m)^## (.+)", NOTICES))))


def text_of(library, pattern):
    paths = [path for path in distribution(library).files if path.match(pattern)]
    return "".join(path.read_text("utf-8") for path in paths)


def test_the_notices_are_for_the_versions_that_are_bundled():
    mathjax = text_of("sphinx-mathjax-offline", "mathjax/core.js")
    reveal = text_of("sphinx-revealjs", "dist/reveal.js")
    for name, version in {
        "MathJax": re.search(r'VERSION="([\d.]+)"', mathjax)[1],
        "reveal.js": re.search(r"reveal\.js ([\d.]+)", reveal)[1],
        "Vega": vl_convert.get_vega_version(),
    }.items():
        assert f"\n{name} {version}" in NOTICES


def test_every_package_in_the_themes_bundles_is_named():
    maps = "".join(
        text_of(n, "*.map") for n in ("pydata-sphinx-theme", "sphinx-book-theme")
    )
    inside = set(re.findall(r"node_modules/((?:@[\w-]+/)?[\w.-]+)/", maps))
    assert "bootstrap" in inside and inside <= NAMED


@pytest.mark.parametrize(
    "library", ["sphinx", "sphinx-book-theme", "pydata-sphinx-theme", "myst-nb"]
)
def test_a_librarys_terms_are_there_in_full(library):
    terms = text_of(library, "*.dist-info/LICENSE*") or text_of(library, "licenses/*")
    assert terms and " ".join(terms.split()) in " ".join(NOTICES.split())
