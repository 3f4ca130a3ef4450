"""The film picker's list and its output. tests/book/test_picker.py has the browser."""

from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from factorbook.interactive import film_picker
from factorbook.interactive.film_picker import MIME_TYPE

TITLES = list("ABCDEF")
WEIGHTS = pd.DataFrame(
    [
        [0.0, 0.9, 0.9, 0.1, 0.7, -0.1],
        [0.9, 0.0, 0.9, 0.3, -0.2, 0.0],
        [0.9, 0.9, 0.0, 0.2, 0.0, -0.1],
        *np.zeros((3, 6)),
    ],
    TITLES,
    TITLES,
)


def test_the_list_sums_the_picked_rows_and_names_what_added_most():
    assert repr(film_picker(WEIGHTS, ["A", "B", "C", "A"])).splitlines() == [
        "1. D, because you like B and C",
        "2. E, because you like A",
        "3. F",
    ]


def test_with_no_picks_it_lists_the_ten_most_rated():
    ranking = film_picker(pd.DataFrame(1 - np.eye(40))).ranking()
    assert ranking == [(film, []) for film in range(10)]


def test_the_output_holds_the_weights_and_a_picture_of_its_own_list():
    one, again, other = (film_picker(WEIGHTS, [x])._repr_mimebundle_() for x in "AAB")
    sent = np.frombuffer(b64decode(one[MIME_TYPE]["weights"]), "<f4").reshape(6, 6)
    np.testing.assert_allclose(sent, WEIGHTS, rtol=1e-7)
    assert one[MIME_TYPE]["titles"] == TITLES
    assert b64decode(one["image/png"]).startswith(b"\x89PNG")
    assert one["image/png"] == again["image/png"] != other["image/png"]


@pytest.mark.parametrize(
    ("weights", "liked", "message"),
    [
        (WEIGHTS, ["Jaws"], "'Jaws' is not among"),
        (WEIGHTS, "AB", "list of titles"),
        (WEIGHTS.iloc[::-1], [], "same order"),
        (WEIGHTS.loc[["A", "A"], ["A", "A"]], [], "none twice"),
        (WEIGHTS.replace(0.7, np.nan), [], "missing"),
    ],
)
def test_bad_input_is_refused(weights, liked, message):
    with pytest.raises(ValueError, match=message):
        film_picker(weights, liked)
