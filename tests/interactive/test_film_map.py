"""The map's title box, run by Vega with no browser."""

import numpy as np
import pytest
import vl_convert
from bs4 import BeautifulSoup
from typed_titles import TITLES, TYPED

from factorbook import interactive
from factorbook.interactive.figure import VEGA_LITE
from factorbook.interactive.film_map import N_OFFERS


@pytest.fixture(scope="module")
def panels():
    """A function from what is typed to the lines that each panel then shows."""
    n = len(TITLES)
    draws = np.random.default_rng(0).normal(size=(9, n, 2))
    spec = interactive.film_map(TITLES, [1] * n, draws, np.eye(n), "").spec

    def draw(typed):
        spec["params"][0]["value"] = typed
        svg = BeautifulSoup(vl_convert.vegalite_to_svg(spec, VEGA_LITE), "html.parser")
        return [
            [text.get_text(" ") for text in svg.select(f".concat_{n}_group text")]
            for n in range(2)
        ]

    return draw


@pytest.mark.parametrize("typed", TYPED)
def test_titles_are_found_as_people_type_them(panels, typed):
    lines, _ = panels(typed)
    assert [line for line in lines if line in TITLES] == TYPED[typed][: 1 + N_OFFERS]
    assert any("No title" in line for line in lines) == (not TYPED[typed])


def test_no_neighbours_title_is_cut_short(panels):
    _, lines = panels("walle")
    assert [line for line in lines if line in TITLES] == TITLES[:6]
