import pickle

import numpy as np
import pandas as pd
import pytest
from simulated import IDS, club_labels, clubs
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import factorbook as fb

CHOICES = clubs()
MODEL = fb.ImplicitFM(8).fit(CHOICES)


def share_in_own_club(lists):
    return np.mean(lists["user"] % 3 == lists["item"] % 3)


@pytest.mark.parametrize("size", [(18, 24), (90, 60), (600, 30), (30, 900)])
def test_the_defaults_find_planted_clubs(size):
    rows = clubs(*size, inside=0.6)
    assert (
        share_in_own_club(fb.recommend_all(fb.ImplicitFM().fit(rows), rows, n=1)) > 0.8
    )


def test_a_list_holds_the_highest_predictions():
    unseen = np.setdiff1d(CHOICES["item"], CHOICES.query("user == 4")["item"])
    scores = pd.Series(
        MODEL.predict({"user": [4] * len(unseen), "item": unseen}), unseen
    )
    found = fb.recommend(MODEL, CHOICES, user="4", n=5)
    assert found["item"].tolist() == scores.nlargest(5).index.tolist()
    assert np.allclose(found["score"], scores.nlargest(5), atol=1e-6)


def test_unknown_ids():
    scores = MODEL.predict({"user": ["new", 0], "item": [3, "new"]})
    everyone = MODEL.predict({"user": range(90), "item": [3] * 90})
    assert np.allclose(scores, [everyone.mean(), 0], atol=1e-6)


def test_ids_with_no_history_are_listed_by_their_attributes():
    model = fb.ImplicitFM(8).fit(
        CHOICES, users=club_labels(range(93)), items=club_labels(range(66))
    )
    assert (
        share_in_own_club(fb.recommend_all(model, CHOICES, n=2, items=range(60, 66)))
        == 1
    )
    assert share_in_own_club(fb.recommend_all(model, CHOICES, [90, 91, 92])) == 1


def test_counts_are_confidence_however_they_are_given():
    counts = np.where(CHOICES["item"] == 7, 30, 1)
    ways = [
        fb.ImplicitFM(8).fit(CHOICES, counts),
        fb.ImplicitFM(8).fit(CHOICES.assign(Plays=counts)),
        fb.ImplicitFM(8).fit(CHOICES.loc[CHOICES.index.repeat(counts)]),
    ]
    assert all(np.array_equal(model.V_, ways[0].V_) for model in ways)
    played = CHOICES[counts > 1]
    assert ways[0].predict(played).mean() > MODEL.predict(played).mean() + 0.1


def test_a_count_of_zero_is_a_blank():
    blank = clubs(inside=1).merge(CHOICES, how="left", indicator=True)
    blank = blank.loc[blank["_merge"] == "left_only", IDS]
    rows = pd.concat([CHOICES.assign(count=1), blank.assign(count=0)])
    assert np.array_equal(fb.ImplicitFM(8).fit(rows).V_, MODEL.V_)


def test_the_same_fit_on_any_number_of_threads_and_after_a_copy(tmp_path):
    fb.save(MODEL, tmp_path / "model.npz")
    copies = [clone(MODEL).set_params(n_threads=n).fit(CHOICES) for n in (1, 3)]
    copies += [pickle.loads(pickle.dumps(MODEL)), fb.load(tmp_path / "model.npz")]
    assert all(
        np.array_equal(m.predict(CHOICES), MODEL.predict(CHOICES)) for m in copies
    )


def test_named_columns_may_come_in_any_order():
    rows = (
        CHOICES.set_axis(["userId", "movieId"], axis=1).assign(rating=3).iloc[:, ::-1]
    )
    assert np.array_equal(fb.ImplicitFM(8).fit(rows).V_, MODEL.V_)


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"rank": 0}, {}, "rank must be"),
        ({"penalty": 0}, {}, "penalty must be"),
        ({"confidence": -1}, {}, "confidence must be"),
        ({}, {"counts": [1, 2]}, "rows but count has 2"),
        ({}, {"counts": -np.ones(len(CHOICES))}, "count in row 0 is negative"),
        ({}, {"counts": np.zeros(len(CHOICES))}, "Every count is zero"),
        ({}, {"items": club_labels([100, 101])}, "No id in the index of items="),
        ({}, {"users": club_labels([1, 2, 1])}, "more than one row for 1"),
    ],
)
def test_bad_input_is_named_and_the_earlier_fit_stays(settings, arguments, message):
    model = pickle.loads(pickle.dumps(MODEL)).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        model.fit(CHOICES, **arguments)
    assert np.array_equal(model.V_, MODEL.V_)


def test_what_it_cannot_do_is_refused():
    with pytest.raises(NotFittedError):
        fb.ImplicitFM().predict(CHOICES)
    with pytest.raises(TypeError, match="recommend_for"):
        fb.fold_in(MODEL, {"item": [1], "rating": [5]})
    with pytest.raises(ValueError, match="columns named 'user' and 'item'"):
        fb.ImplicitFM().fit(CHOICES.set_axis(["a", "b"], axis=1).assign(c=1))
    with pytest.raises(ValueError, match=r"'clicked' holds numbers.*counts="):
        fb.ImplicitFM().fit(CHOICES.assign(clicked=CHOICES.index % 2))
    with pytest.raises(MemoryError, match="GB"):
        fb.ImplicitFM(10**7).fit(CHOICES)
