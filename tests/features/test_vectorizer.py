import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import OneHotEncoder

import factorbook as fb

pairs = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=20
)


def named(vectorizer, rows):
    matrix = vectorizer.transform(rows).toarray()
    return pd.DataFrame(matrix, columns=vectorizer.get_feature_names_out())


@given(pairs, pairs)
def test_ids_agree_with_scikit_learn(train, test):
    train, test = (
        pd.DataFrame(rows, columns=["user", "item"]) for rows in (train, test)
    )
    theirs = OneHotEncoder(handle_unknown="ignore").fit(train)
    ours = named(fb.Vectorizer().fit(train), test)
    order = [name.replace("_", "=") for name in theirs.get_feature_names_out()]
    assert ours.shape[1] == len(order)
    assert np.array_equal(ours[order], theirs.transform(test).toarray())


@given(st.lists(st.integers(-(2**64), 2**64), min_size=1))
def test_a_number_and_its_spelling_are_one_id(numbers):
    vocabulary = fb.Vocabulary(numbers + [str(n) for n in numbers])
    assert len(vocabulary) == len(set(numbers))
    assert list(vocabulary.ids[vocabulary.positions(map(str, numbers))]) == numbers


def test_ids_are_compared_as_written():
    vocabulary = fb.Vocabulary([196, "196", 196.0, "007", "7", "NA", 1.5])
    assert list(vocabulary.ids) == [196, "007", "7", "NA", 1.5]
    assert list(vocabulary.positions([7, "1.5", None, "NA", 8])) == [2, 4, -1, 3, -1]


def test_long_ids_keep_their_digits_beside_a_missing_one():
    ids = [2**62, 2**62 + 1]
    vectorizer = fb.Vectorizer().fit({"user": ids})
    assert named(vectorizer, {"user": [*ids, None]}).to_numpy().tolist() == [
        [1, 0],
        [0, 1],
        [0, 0],
    ]


def test_sets_share_a_one_among_their_known_members():
    vectorizer = fb.Vectorizer(sets=["g"]).fit({"g": ["A|B", ["C"], None]})
    cells = ["A | B", ("B", "B"), {"C", "A", "new"}, "", None, [], "new"]
    expected = [[0.5, 0.5, 0], [0, 1, 0], [0.5, 0, 0.5]] + [[0, 0, 0]] * 4
    assert named(vectorizer, {"g": cells}).to_numpy().tolist() == expected


def test_numbers_are_standardised_by_the_training_set():
    train = {"x": [1e9, 1e9 + 2, None], "flat": [0.1] * 3}
    vectorizer = fb.Vectorizer(numbers=["x", "flat"]).fit(train)
    encoded = named(vectorizer, {"x": [1e9 + 5, np.nan], "flat": [0.1, 9]})
    assert encoded.to_numpy().tolist() == [[4, 0], [0, 0]]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_are_numbers(zone):
    days = pd.DataFrame(
        {"day": pd.DatetimeIndex(["2020-01-01", "2020-01-03", None], tz=zone)}
    )
    vectorizer = fb.Vectorizer(numbers=["day"]).fit(days)
    assert named(vectorizer, days)["day"].tolist() == [-1, 1, 0]


@pytest.mark.parametrize(
    ("settings", "rows", "cause"),
    [
        ({"numbers": ["x"]}, {"x": [1, np.inf]}, "value of 'x' in row 1 is inf"),
        ({"numbers": ["x"]}, {"x": [1, "old"]}, "value of 'x' in row 1 is old"),
        ({"ids": ["y"]}, {"x": [1]}, r"lacks the columns \['y'\]"),
        ({"ids": ["x"], "sets": ["x"]}, {"x": [1]}, "named twice"),
        ({"ids": "x"}, {"x": [1]}, "in a list"),
        ({}, {"x": [["a", "b"]]}, r"sets=\["),
        ({}, {"x": "abc"}, "must have a list"),
        ({}, {"x": []}, "no rows"),
    ],
)
def test_bad_input_names_its_cause(settings, rows, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fb.Vectorizer(**settings).fit(rows)


def test_it_is_never_dense():
    rows = fb.load_movielens().join(fb.load_films(), on="item")
    vectorizer = fb.Vectorizer(["user", "item"], ["genres"], ["year"])
    tracemalloc.start()
    matrix = vectorizer.fit_transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.format == "csr"
    assert peak < 8 * np.prod(matrix.shape) / 50


def test_shapes_on_movielens_100k(ua):
    train, test = ua
    vectorizer = fb.Vectorizer()
    assert vectorizer.fit_transform(train[["user", "item"]]).shape == (90_570, 2_623)
    assert vectorizer.transform(test).shape == (9_430, 2_623)
