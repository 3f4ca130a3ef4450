"""Lists for the next visit, and for the same session."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, clubs, noise_choices

import factorbook as fb
from factorbook.data.splits import split_visits
from factorbook.features.times import DAY, later_visits


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1))
def test_the_last_visit_and_the_late_ones_are_held_out(rows):
    user, half_days = np.transpose(rows)
    found = later_visits(user, half_days * DAY / 2, 0.2)
    for who, when, is_held in zip(user, half_days, found, strict=True):
        own = np.sort(half_days[user == who])
        starts = own[1:][np.diff(own) >= 2]
        start = starts[starts <= when].max(initial=-1)
        is_late = start >= 0 and (own < start).sum() >= 0.8 * len(own)
        assert is_held == (is_late or (start >= 0 and start == starts[-1]))


def test_a_row_with_no_time_is_in_the_first_visit():
    seconds = np.array([5 * DAY, np.nan, 0])
    assert later_visits(np.zeros(3, int), seconds, 0.2).tolist() == [True, False, False]


def test_where_few_return_the_order_of_a_session_is_not_used():
    rows = clubs()
    one, other = (
        fb.Recommender().fit(rows.assign(timestamp=sign * rows["item"]))
        for sign in (1, -1)
    )
    assert one.horizon_ == other.horizon_ == "random"
    history = {"item": [0, 3, 1], "timestamp": [1, 2, 3]}
    backwards = history | {"timestamp": [3, 2, 1]}
    assert one.recommend_for(history).equals(one.recommend_for(backwards))


def test_a_visit_is_not_taken_for_the_end_of_the_last_session():
    """Each session strays into a niche. The next visit is back in the user's club."""
    rng, rows = np.random.default_rng(0), []
    for user in range(150):
        own = rng.permutation(np.arange(user % 3, 60, 3))
        niche = 60 + 12 * rng.integers(5) + np.arange(rng.integers(7, 12))
        first = [*own[:8], *niche]
        rows += [(user, item, n) for n, item in enumerate(first)]
        rows += [(user, item, 9 * DAY) for item in own[8 : 11 * (user < 50)]]
    rows = pd.DataFrame(rows, columns=[*IDS, "timestamp"])

    def share_in_niches(horizon):
        club = fb.Recommender(horizon=horizon).fit(rows)
        assert club.horizon_ == horizon
        return (club.recommend_all(range(50, 150), n=1)["item"] >= 60).mean()

    assert share_in_niches("visit") < 0.5 < share_in_niches("session")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["full", "100K"])
def test_times_do_not_make_the_next_visits_lists_worse(name, request):
    rows = fb.load_movielens()
    if name == "100K":
        rows = pd.concat(request.getfixturevalue("ua"), ignore_index=True)
    train, later = split_visits(rows)
    hits = later[(later["rating"] >= 4) & later["item"].isin(train["item"])]
    assert hits["user"].nunique() == {"full": 241, "100K": 280}[name]
    timed, timeless = (
        fb.ranking_metrics(fb.Recommender().fit(t).recommend_all(), hits)["ndcg"].mean()
        for t in (train, train.drop(columns="timestamp"))
    )
    assert timed >= 0.99 * timeless


@pytest.mark.slow
def test_noise_is_seldom_taken_for_taste():
    fits = (fb.Recommender(n_threads=1).fit(noise_choices(seed)) for seed in range(100))
    assert sum(club.is_personal_ for club in fits) <= 8


@pytest.mark.parametrize("setting", ["horizon", "max_rank", "draws_mb"])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"{setting} must be"):
        fb.Recommender(**{setting: "week"}).fit(clubs())
