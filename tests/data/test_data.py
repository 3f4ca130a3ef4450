import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import factorbook as fb

RATINGS = fb.load_movielens()
SPLITS = [fb.split_random, fb.split_by_user, fb.split_by_time, fb.split_latest]


def test_the_full_set():
    assert list(RATINGS) == ["user", "item", "rating", "timestamp"]
    assert len(RATINGS) == 100_004
    assert RATINGS[["user", "item", "rating"]].nunique().tolist() == [671, 9066, 10]
    train, test = fb.split_random(RATINGS)
    assert fb.rmse(test["rating"], train["rating"].mean()) == pytest.approx(
        1.0601, abs=5e-5
    )


def test_every_film_has_a_label():
    films = fb.load_films()
    assert set(films.index) == set(RATINGS["item"])
    assert films["title"].isna().sum() == 5 and films["label"].notna().all()
    assert films["label"][[2571, 47, 108583]].tolist() == [
        "The Matrix (1999)",
        "Seven (1995)",
        "Film 108583",
    ]


def test_the_corner_set():
    train, test = fb.load_corner()
    corner = pd.concat([train, test])
    assert (len(train), len(test)) == (6924, 1798)
    films = RATINGS["item"].value_counts()
    users = RATINGS[RATINGS["item"].isin(corner["item"])]["user"].value_counts()
    for counts, kept, n in [(films, corner["item"], 100), (users, corner["user"], 150)]:
        assert kept.nunique() == n
        assert counts[kept.unique()].min() >= counts.drop(kept.unique()).max()


@given(st.integers(0, 999))
def test_the_toy_set(seed):
    train, test = fb.load_toy(seed)
    assert (len(train), len(test)) == (190, 81)
    assert set(train["user"]) == set(range(1, 7)) and set(train["item"]) == set(
        range(1, 92)
    )
    assert not pd.concat([train, test]).duplicated(["user", "item"]).any()
    assert sorted(train["rating"][train["rating"].isin([8.8, 9.5, 1380, 2907])]) == [
        8.8,
        9.5,
        1380,
        1380,
        2907,
    ]
    assert np.log(test["rating"] / test["true_median"]).std() == pytest.approx(
        0.2, abs=0.07
    )
    assert train.equals(fb.load_toy(seed)[0])


@pytest.mark.parametrize("split", SPLITS)
@given(st.floats(0.05, 0.9))
def test_a_split_puts_each_row_on_one_side(split, test_size):
    rows = RATINGS[:8000]
    train, test = split(rows, test_size)
    assert pd.concat([train, test]).sort_index().equals(rows)
    assert len(test) / len(rows) == pytest.approx(test_size, abs=0.03)


def test_the_split_by_user_keeps_every_user_in_training():
    rows = pd.DataFrame({"user": [1] * 5 + ["1"] * 5 + [2, 3, 3]}, index=[0] * 13)
    train, test = fb.split_by_user(rows, 0.9)
    assert train["user"].astype(int).tolist() == [1, 2, 3]
    assert len(test) == 10


@pytest.mark.parametrize("as_dates", [False, True])
def test_the_split_by_time_keeps_an_instant_together(as_dates):
    times = pd.Series([5, 1, 3, 3, 3, 9])
    rows = pd.DataFrame(
        {"timestamp": pd.to_datetime(times, unit="D") if as_dates else times}
    )
    assert list(fb.split_by_time(rows, 0.5)[1].index) == [0, 5]


@pytest.mark.parametrize(
    "as_times",
    [
        lambda days: days,
        lambda days: days + 2**60,  # too close together for a float
        lambda days: pd.to_datetime(days, unit="D"),
        lambda days: pd.to_datetime(days, unit="D", utc=True),
    ],
)
def test_the_latest_share_of_each_user_is_held_out(as_times):
    rows = pd.DataFrame(
        {
            "user": list("aaaaabbbc"),
            "item": range(9),
            "timestamp": as_times(pd.Series([3, 9, 1, 8, 2, 20, 40, 30, 50])),
        }
    ).set_axis([0] * 9)
    assert fb.split_latest(rows, 0.4)[1]["item"].tolist() == [1, 3, 6]
    assert fb.split_latest(rows, 0.99)[0]["item"].tolist() == [2, 5, 8]


def test_the_latest_share_is_rounded_as_the_random_one_is():
    latest, any_ = (s(RATINGS)[1] for s in (fb.split_latest, fb.split_by_user))
    assert latest.groupby("user").size().equals(any_.groupby("user").size())


def test_the_seed_shuffles_only_the_ratings_of_one_instant():
    rows = pd.DataFrame({"user": 1, "item": range(5), "timestamp": [1, 5, 5, 5, 9]})
    held_out = [tuple(fb.split_latest(rows, 0.4, s)[1]["item"]) for s in range(30)]
    assert set(held_out) == {(1, 4), (2, 4), (3, 4)}
    assert tuple(fb.split_latest(rows, 0.4)[1]["item"]) == held_out[0]


def test_a_repeated_pair_counts_once_at_its_latest_time():
    rows = pd.DataFrame({"user": 1, "item": list("xyzwx"), "timestamp": range(5)})
    assert list(fb.split_latest(rows, 0.5)[1]["item"]) == list("xwx")


@pytest.mark.parametrize(
    ("split", "rows", "test_size", "cause"),
    [
        (fb.split_random, RATINGS, 20, "between 0 and 1, got 20"),
        (fb.split_random, RATINGS[:0], 0.2, "no rows"),
        (fb.split_random, RATINGS[:1], 0.2, "test set empty"),
        (fb.split_by_user, RATINGS[["item"]], 0.2, "needs columns named 'user'"),
        (
            fb.split_by_time,
            pd.DataFrame({"timestamp": [1, None]}),
            0.2,
            "row 1 is missing",
        ),
        (fb.split_by_time, pd.DataFrame({"timestamp": ["9/1/20"]}), 0.2, "to_datetime"),
        (fb.split_latest, RATINGS[["timestamp"]], 0.2, "needs columns named 'user'"),
        (fb.split_latest, RATINGS[["user"]], 0.2, "No 'timestamp' column"),
        (fb.split_latest, RATINGS[:9].astype(str), 0.2, "to_datetime"),
        (fb.split_latest, RATINGS[:9].assign(timestamp=np.nan), 0.2, "row 0 is miss"),
        (fb.split_latest, RATINGS[:1], 0.9, "test set empty"),
    ],
)
def test_an_impossible_split_names_its_cause(split, rows, test_size, cause):
    with pytest.raises(ValueError, match=cause):
        split(rows, test_size)


def test_no_label_has_stray_spaces_or_its_article_behind():
    labels = fb.load_films()["label"]
    assert labels[72641] == "The Blind Side (2009)"
    assert labels[112183] == "Birdman (2014)"
    assert not labels.str.contains(r"  |^ |, (?:The|An?) \(\d+\)$").any()
