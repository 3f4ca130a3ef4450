"""What HierarchicalFM adds to the contract of every model."""

from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, club_labels, clubs, planted

import factorbook as fb
from factorbook.features.times import seconds_in
from factorbook.models.hierarchical.posterior import shortest_run
from factorbook.models.hierarchical.time_biases import buckets_in

TIMED = [*IDS, "timestamp"]


def in_stars(rows):
    return rows.assign(rating=(rows["rating"] - 2).round().clip(1, 5))


def error_of(model, train, test, columns=IDS):
    return fb.rmse(
        test["rating"], model.fit(train[columns], train["rating"]).predict(test)
    )


def club_ratings(**sizes):
    """People mostly rate their own club's items, and like them better."""
    rows = clubs(**sizes)
    is_own = rows["user"] % 3 == rows["item"] % 3
    noise = np.random.default_rng(1).normal(0, 0.6, len(rows))
    return rows.assign(rating=(2.3 + 1.5 * is_own + noise).round().clip(1, 5))


def with_sittings(rows):
    """Each user has three sittings, a week apart, each with a mood of its own."""
    rng = np.random.default_rng(2)
    week = rng.integers(3, size=len(rows))
    mood = rng.normal(0, 0.7, (rows["user"].max() + 1, 3))[rows["user"], week]
    seconds = 1_700_000_000 + week * 7 * 86_400 + rng.integers(900, size=len(rows))
    return rows.assign(rating=rows["rating"] + mood, timestamp=seconds)


STARS = in_stars(planted(noise=0.4))
TRAIN, TEST = fb.split_random(STARS)
SITTINGS = fb.split_random(with_sittings(planted(taste=0)))


@cache
def fitted():
    return fb.HierarchicalFM().fit(TRAIN[IDS], TRAIN["rating"])


@cache
def described():
    """Users from 90 on, and items from 60 on, are described and have no ratings."""
    rows = club_ratings(inside=0.4, outside=0.2)
    users, items = club_labels(range(96)), club_labels(range(66))
    model = fb.HierarchicalFM(users, items.rename(columns={"club": "kind"}))
    return model.fit(rows[IDS], rows["rating"])


def test_the_chances_make_up_the_prediction_and_the_interval():
    pmf, (low, high) = fitted().predict_pmf(TEST), fitted().predict_interval(TEST, 0.8)
    assert fitted().is_ordered_ and pmf.columns.tolist() == [1, 2, 3, 4, 5]
    assert pmf.index.equals(TEST.index) and np.allclose(pmf.sum(axis=1), 1)
    assert np.allclose(pmf @ fitted().scale_, guess := fitted().predict(TEST))
    is_inside = (low[:, None] <= fitted().scale_) & (fitted().scale_ <= high[:, None])
    assert ((pmf * is_inside).sum(axis=1) >= 0.8).all()
    assert np.all((low <= guess) & (guess <= high))
    assert np.allclose(
        pmf.mean(), TEST["rating"].value_counts(True).sort_index(), atol=0.04
    )


@given(
    st.lists(st.integers(0, 20), min_size=1, max_size=7).filter(any),
    st.floats(0.05, 0.95),
)
def test_no_shorter_run_of_points_holds_the_level(counts, level):
    chances = np.array(counts) / sum(counts)
    (first,), (last,) = shortest_run(chances[None], level)
    assert chances[first : last + 1].sum() >= level - 1e-9
    assert all(
        chances[n : n + last - first].sum() < level + 1e-9 for n in range(len(counts))
    )


def test_a_fine_scale_has_normal_noise_and_a_continuous_one_has_no_pmf():
    train, test = fb.split_random(planted(noise=0.4))
    model = fb.HierarchicalFM().fit(train[IDS], train["rating"].round(1))
    assert not model.is_ordered_
    assert np.allclose(
        model.predict_pmf(test) @ model.scale_, model.predict(test), atol=0.15
    )
    model.fit(train[IDS], train["rating"])
    assert 0.85 < test["rating"].between(*model.predict_interval(test)).mean() < 0.95
    with pytest.raises(ValueError, match="more than 101 values"):
        model.predict_pmf(test)


@pytest.mark.slow
def test_history_helps_where_what_people_rate_shows_their_taste():
    rows = club_ratings(n_users=600, n_items=60, inside=0.25, outside=0.04)
    split = fb.split_random(rows)
    assert error_of(fb.HierarchicalFM(), *split) < 0.95 * error_of(fb.GibbsFM(), *split)


def test_ids_with_no_ratings_are_predicted_from_their_attributes():
    rows = pd.MultiIndex.from_product(
        [range(90, 93), range(60, 63)], names=IDS
    ).to_frame()
    guesses = described().predict(rows).reshape(3, 3)
    assert np.allclose(guesses, 2.3 + 1.5 * np.eye(3), atol=0.4)


def test_an_id_that_the_fit_never_met_is_read_from_its_row():
    listed = described().predict({"user": [0, 0, 0], "item": [60, 5, 61]})
    rows = {"user": [0, 0, 0], "item": ["new", 5, "newer"], "kind": ["a", "a", "b"]}
    assert np.allclose(described().predict(rows), listed)


def test_a_column_that_could_describe_either_side_is_refused():
    rows, table = club_ratings(), club_labels(range(90))
    model = fb.HierarchicalFM(table, table, n_iter=8).fit(rows[IDS], rows["rating"])
    assert np.array_equal(model.predict(rows.assign(club="a")), model.predict(rows))
    with pytest.raises(ValueError, match="could describe either"):
        model.predict({"user": [0], "item": ["new"], "club": ["a"]})


def test_the_rating_in_a_test_row_never_describes_a_new_item():
    items = TRAIN.groupby("item")[["rating"]].mean()
    model = fb.HierarchicalFM(items=items, n_iter=8).fit(TRAIN[IDS], TRAIN["rating"])
    assert (
        np.ptp(model.predict({"user": [100] * 2, "item": [0] * 2, "rating": [1, 5]}))
        == 0
    )


@pytest.mark.parametrize("wild", [-99, 1e60])
def test_a_wild_number_counts_as_the_end_of_the_range(wild):
    sizes = np.linspace(1, 2, 40)
    items = pd.DataFrame({"size": [*sizes, wild]}, range(100, 141))
    model = fb.HierarchicalFM(items=items, n_iter=8).fit(TRAIN[IDS], TRAIN["rating"])
    rows = {
        "user": [100] * 3,
        "item": [140, 0, 0],
        "size": [0, wild, np.clip(wild, 1, 2)],
    }
    assert np.ptp(model.predict(rows)) < 1e-6


@pytest.mark.parametrize(
    "spelling",
    [Decimal, lambda n: timedelta(n), lambda n: date(2000, 1, 1) + timedelta(n)],
    ids=["Decimal", "timedelta", "date"],
)
def test_an_attribute_is_a_number_in_any_type(spelling, tmp_path):
    def guesses(model):
        return model.fit(TRAIN[IDS], TRAIN["rating"]).predict(TEST)

    ages = pd.Series(range(40), range(100, 140), name="age")
    model = fb.HierarchicalFM(items=ages.map(spelling), n_iter=8)
    expected = guesses(fb.HierarchicalFM(items=ages, n_iter=8))
    assert np.allclose(guesses(model), expected, atol=1e-3)
    fb.save(model, tmp_path / "model.npz")
    assert np.allclose(guesses(fb.load(tmp_path / "model.npz")), expected, atol=1e-3)


def test_a_repeated_pair_keeps_its_latest_rating():
    train, test = SITTINGS
    earlier = train.assign(rating=0, timestamp=train["timestamp"] - 1)
    model = fb.HierarchicalFM(n_iter=8)
    expected = error_of(model, train, test, TIMED), error_of(model, train, test)
    assert error_of(model, pd.concat([train, earlier]), test, TIMED) == expected[0]
    assert error_of(model, pd.concat([earlier, train]), test) == expected[1]


def test_a_newcomer_may_rate_items_that_only_their_rows_describe():
    with pytest.warns(fb.UnknownIdWarning):
        person = fb.fold_in(
            described(), {"item": [-1, -2], "rating": [5, 1], "kind": [*"ab"]}
        )
    assert np.diff(person.predict({"item": [60, 61]})) < -0.4


@pytest.mark.slow
def test_a_numbers_effect_may_bend():
    rows, years = (
        planted(40, 200, density=0.2, offsets=0, taste=0),
        np.linspace(-1, 1, 200),
    )
    items = pd.DataFrame({"year": 1990 + 30 * years}, range(100, 300))
    rows["rating"] += 2 * years[rows["item"] - 100] ** 2
    is_new = rows["item"] % 5 == 0
    assert error_of(fb.HierarchicalFM(items=items), rows[~is_new], rows[is_new]) < 0.35


@pytest.mark.slow
def test_steady_and_erratic_users_get_intervals_that_fit_them():
    rows = planted(80, 60, taste=0, noise=0)
    sd = np.where(rows["user"] % 2, 0.2, 0.8)
    train, test = fb.split_random(
        rows.assign(rating=np.random.default_rng(0).normal(rows["truth"], sd))
    )
    model = fb.HierarchicalFM().fit(train[IDS], train["rating"])
    low, high = model.predict_interval(test)
    found = test.assign(covered=test["rating"].between(low, high), width=high - low)
    erratic, steady = (
        found.groupby(test["user"] % 2)[["covered", "width"]].mean().to_numpy()
    )
    assert min(erratic[0], steady[0]) > 0.86 and steady[1] < 0.4 * erratic[1]
    assert model.steadiness_["user"][101] > 4 * model.steadiness_["user"][100]


def test_sittings_fill_gaps_and_widen_a_forecast():
    train, test = SITTINGS
    model = fb.HierarchicalFM()
    assert (
        error_of(model, train, test, TIMED) < 0.3 < error_of(fb.Baseline(), train, test)
    )
    later = test.assign(timestamp=1_800_000_000)
    assert np.array_equal(model.predict(later), model.predict(test[IDS]))
    now, then = (
        np.diff(model.predict_interval(t), axis=0).mean() for t in (test, later)
    )
    assert then > 2 * now


@pytest.mark.parametrize(
    "spelling",
    [
        lambda t: t * 1000,
        lambda t: t * 10**9,
        lambda t: t.astype("Int64"),
        lambda t: t.astype(object),
        lambda t: pd.to_datetime(t, unit="s"),
        lambda t: pd.to_datetime(t, unit="s", utc=True).dt.tz_convert("Asia/Kolkata"),
        lambda t: pd.to_datetime(t, unit="s").astype(object),
    ],
    ids=range(7),
)
def test_a_time_is_the_same_however_it_is_written(spelling):
    seconds = SITTINGS[0]["timestamp"]
    assert np.array_equal(seconds_in(spelling(seconds)), seconds)


@pytest.mark.slow
def test_blank_times_are_fitted_and_text_is_refused():
    train, test = SITTINGS
    gaps = train.assign(timestamp=train["timestamp"].mask(train["item"] % 7 == 0))
    assert error_of(fb.HierarchicalFM(), gaps, test, TIMED) < 0.45
    with pytest.raises(ValueError, match="'timestamp' must hold numbers or dates"):
        error_of(fb.HierarchicalFM(), train.astype({"timestamp": str}), test, TIMED)


def test_dates_give_no_stretch_shorter_than_a_day():
    rows = SITTINGS[0]
    days = rows["timestamp"].to_numpy() // 86_400 * 86_400.0
    found = buckets_in(rows["user"].to_numpy() - 100, days)
    assert (
        {"day", "user's day"} <= set(found) <= {"day", "user's 30 days", "user's day"}
    )
    assert not buckets_in(rows["user"].to_numpy() - 100, 0 * days)


@pytest.mark.slow
def test_threads_change_nothing():
    rows = in_stars(with_sittings(planted(300, 150)))
    one, two = (
        fb.HierarchicalFM(n_iter=9, n_threads=n).fit(rows[TIMED], rows["rating"])
        for n in (1, 2)
    )
    assert np.array_equal(one.predict(rows), two.predict(rows))


def test_the_draws_keep_to_their_cap_and_a_huge_fit_is_refused():
    model = fb.HierarchicalFM(draws_mb=0.2).fit(TRAIN[IDS], TRAIN["rating"])
    assert 0.05e6 < sum(one.nbytes for one in model.get_state().values()) < 0.2e6
    with pytest.raises(MemoryError, match="GB"):
        fb.HierarchicalFM(rank=10**6).fit(TRAIN[IDS], TRAIN["rating"])


def test_a_list_holds_the_highest_predictions():
    found = fb.recommend(fitted(), TRAIN, 100, n=5, level=0.9)
    unseen = np.setdiff1d(TRAIN["item"], TRAIN.query("user == 100")["item"])
    guesses = fitted().predict({"user": [100] * len(unseen), "item": unseen})
    assert np.allclose(found["score"], np.sort(guesses)[::-1][:5])
    assert np.allclose(
        fb.recommend_all(fitted(), TRAIN, [100], 5)["score"], found["score"]
    )


@pytest.mark.parametrize("rows", [STARS, planted(noise=0.4)], ids=["ordered", "Normal"])
@pytest.mark.slow
def test_folding_in_is_close_to_fitting(rows):
    is_new, asked = (
        rows["user"] == 100,
        pd.DataFrame({"user": 100, "item": range(100, 140)}),
    )
    whole, without = (
        fb.HierarchicalFM().fit(t[IDS], t["rating"]) for t in (rows, rows[~is_new])
    )
    person = fb.fold_in(without, rows[is_new])
    assert fb.rmse(whole.predict(asked), guesses := person.predict(asked)) < 0.12
    assert np.allclose(person.predict_draws(asked).mean(axis=0), guesses, atol=0.1)
    widths = [
        np.diff(one.predict_interval(asked), axis=0).mean() for one in (whole, person)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
    listed = fb.recommend(person, rows, n=3)
    assert np.allclose(listed["score"], person.predict(listed))


def test_a_newcomer_may_say_who_they_are_and_rate_between_the_points():
    def guess(rating, **about):
        person = fb.fold_in(described(), {"item": [2], "rating": [rating]} | about)
        return person.predict({"item": [60, 61]})

    assert np.diff(guess(2, club=["a"])) < -0.7 < 0.7 < np.diff(guess(2, club=["b"]))
    assert np.array_equal(guess(2, user=[90]), guess(2, club=["a"]))
    three, between, four = (
        fb.fold_in(fitted(), {"item": range(100, 110), "rating": [r] * 10})
        .predict(TEST)
        .mean()
        for r in (3, 3.5, 4)
    )
    assert three + 0.2 < between < four - 0.2


@pytest.mark.slow
def test_a_recommenders_stars_read_attributes():
    rows = club_ratings(inside=0.4, outside=0.2)
    club = fb.Recommender().fit(rows, club_labels(range(90)), club_labels(range(63)))
    for found in (
        club.recommend(0, items=[60, 61]),
        club.recommend_for(about={"club": "a"}, items=[60, 61]),
        club.recommend_for(
            {"item": [2], "rating": [2]}, about={"club": "a"}, items=[60, 61]
        ),
    ):
        stars = found.set_index("item")["rating"]
        assert stars[60] > stars[61] + 0.7


@pytest.mark.slow
def test_fifty_straight_fours_get_a_narrow_interval():
    rows = fb.load_movielens()
    model = fb.HierarchicalFM(n_iter=60).fit(rows[IDS], rows["rating"])
    films = rows["item"].value_counts().index
    person = fb.fold_in(model, {"item": films[:50], "rating": [4] * 50})
    low, high = person.predict_interval({"item": films[50:80]})
    assert low.min() >= 3 and np.mean(high - low) < 1.4


@pytest.mark.slow
def test_accuracy_on_movielens_100k(ua):
    assert error_of(fb.HierarchicalFM(), *ua) <= 0.903
