"""One rule finds the columns, and one says what a repeated pair means."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, club_labels, clubs, planted, stored

import factorbook as fb
from factorbook.data.splits import split_visits
from factorbook.features.columns import latest_rows, time_column, title_columns

ROWS = planted(14, 10)[[*IDS, "rating"]]
NAMES = [("userId", "movieId"), ("Customer ID", "StockCode"), ("who", "what")]
FMS = [fb.SgdFM(2, 1, 1), fb.AlsFM(2, 1, 1), fb.GibbsFM(2, 9, fallback=False)]
MODELS = [fb.Baseline(1), fb.MaskedNMF(2, 1), *FMS, fb.HierarchicalFM(n_iter=9)]


def every(models):
    return pytest.mark.parametrize("model", models, ids=lambda m: type(m).__name__)


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize(
    "split",
    [
        fb.split_random,
        fb.split_by_user,
        fb.split_by_time,
        fb.split_latest,
        split_visits,
    ],
)
def test_no_split_leaks_a_pair_under_any_names(split, names):
    twice = pd.concat([ROWS, ROWS.sample(frac=1, random_state=0)], ignore_index=True)
    twice["timestamp"] = 20_000 * np.arange(len(twice))
    train, test = split(twice.set_axis([*names, "Stars", "Date"], axis=1))
    assert len(test) and train.merge(test, on=[*names]).empty
    assert test.index.equals(split(twice)[1].index)


@pytest.mark.parametrize("names", NAMES)
def test_lists_and_metrics_take_the_same_names(names):
    train, test = fb.split_by_user(ROWS)
    wanted = fb.ranking_metrics(fb.most_popular(train), test)
    train, test = (t.set_axis([*names, "score"], axis=1) for t in (train, test))
    assert fb.ranking_metrics(fb.most_popular(train), test).equals(wanted)


def test_the_metrics_name_the_argument_that_lacks_a_column():
    with pytest.raises(ValueError, match="liked needs columns"):
        fb.ranking_metrics(ROWS, ROWS[["user", "rating"]])


@every(MODELS)
def test_every_model_keeps_a_pairs_latest_rating(model):
    rows = stored("repeated-pair")
    latest = rows.drop_duplicates(IDS, keep="last")
    # The first rows number the ids, and so decide a sampler's random start.
    stale = latest.assign(rating=1, timestamp=0)
    wanted = model.fit(latest[IDS], latest["rating"]).predict(latest[IDS])
    timed = pd.concat([latest.assign(timestamp=1), stale])
    for table in (pd.concat([latest.assign(rating=1), latest]), timed):
        found = model.fit(table.drop(columns="rating"), table["rating"])
        assert np.allclose(found.predict(latest[IDS]), wanted)


@every(MODELS)
def test_a_newcomer_keeps_their_latest_rating_too(model):
    model.fit(ROWS[IDS], ROWS["rating"])
    once = fb.fold_in(model, {"item": [101, 102], "rating": [5, 6]})
    twice = fb.fold_in(model, {"movieId": [102, 101, 102], "Stars": [4, 5, 6]})
    assert np.array_equal(once.predict(ROWS), twice.predict(ROWS))


def test_clicks_and_rows_with_a_context_all_count():
    X = pd.DataFrame({"user": 1, "item": 1, "shop": [*"ab"] * 20})
    y = np.arange(40) < 30
    chance = fb.GibbsFMClassifier(0).fit(X[IDS], y).predict_proba(X[:1])[0, 1]
    assert chance == pytest.approx(0.75, abs=0.06)
    assert fb.AlsFM(0, 1, 1).fit(X, y).predict(X[:1]) == pytest.approx(0.75)


def test_an_fm_counts_the_repeats_of_two_unknown_columns_and_says_so():
    X, y = pd.DataFrame({"shop": 1, "day": [1, 1, 1, 1]}), [1, 1, 1, 5]
    with pytest.warns(UserWarning, match="3 rows repeat a pair of 'shop' and 'day'"):
        assert fb.AlsFM(0, 1, 1).fit(X, y).predict(X[:1]) == pytest.approx(2)
    told = fb.AlsFM(0, 1, 1, features=fb.Vectorizer(["shop", "day"]))
    assert told.fit(X, y).predict(X[:1]) == pytest.approx(2)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_the_latest_row_is_the_last_of_those_with_the_latest_time(rows):
    table = pd.DataFrame(rows, columns=["pair", "time"])
    wanted = table.sort_values("time", kind="stable").groupby("pair").tail(1)
    found = table.iloc[latest_rows(table["pair"].to_numpy(), table["time"])]
    assert found.equals(wanted.sort_index())


@pytest.mark.parametrize("name", ["time", "date"])
def test_a_time_of_words_is_a_feature(name):
    rows = stored("time-of-day").rename(columns={"time": name})
    X, y = rows.drop(columns="rating"), rows["rating"]
    model = fb.GibbsFM(n_iter=40).fit(X[:1200], y[:1200])
    assert fb.rmse(y[1200:], model.predict(X[1200:])) < 0.3


@pytest.mark.parametrize(
    ("cells", "is_time"),
    [
        (["morning", None], False),
        (["9am", "Q1"], False),
        (["2024-05-01", None], True),
        (["1/5/24", "2/5/24"], True),
        ([3, 4], True),
    ],
)
def test_what_counts_as_a_time(cells, is_time):
    assert (time_column(pd.DataFrame({"time": cells})) == "time") == is_time


@pytest.mark.parametrize("name", ["time", "daypart"])
def test_a_model_that_cannot_read_the_context_names_those_that_can(name):
    rows = ROWS.assign(**{name: np.resize(["morning", "evening"], len(ROWS))})
    X = rows.drop(columns="rating")
    for fit, y in (
        (fb.Recommender().fit, None),
        (fb.ImplicitFM().fit, None),
        (fb.HierarchicalFM(n_iter=9).fit, rows["rating"]),
    ):
        with pytest.warns(UserWarning, match=rf"the columns \['{name}'\].*GibbsFM"):
            fit(X, y)


def test_a_title_is_varied_text_unless_it_is_called_title():
    table = pd.DataFrame(
        {"label": [*"aabb"], "name": [*"wxyz"], "book": range(4), "title": "same"}
    )
    assert title_columns(table) == ["title", "name"]
    assert title_columns(table.assign(label=[*"abcd"]))[0] == "label"


def test_a_name_is_shown_and_a_label_of_two_kinds_is_fitted():
    items = club_labels(range(60)).set_axis(["label"], axis=1)
    named = items.assign(name=items.index.map("Film {}".format))
    found = fb.Recommender().fit(clubs(), items=named).recommend(3)
    assert found["title"].tolist() == [f"Film {item}" for item in found["item"]]
    plain = fb.Recommender().fit(clubs(), items=items.set_axis(["club"], axis=1))
    assert found.drop(columns="title").equals(plain.recommend(3))


ITEMS = pd.DataFrame(
    {
        "price": [Decimal(n) / 4 for n in range(10)],
        "released": [datetime.date(1605 + 900 * n, 1, 1) for n in range(10)],
        "genres": [["a"], ["a", "b"]] * 5,
        "is_new": [True, False] * 5,
    },
    pd.RangeIndex(100, 110, name="item"),
)


def as_arrow(table):
    return pa.Table.from_pandas(table).to_pandas(types_mapper=pd.ArrowDtype)


def test_arrow_types_are_read_as_their_numpy_twins():
    rows = ROWS.assign(
        timestamp=pd.to_datetime(ROWS["user"], unit="D").dt.as_unit("ns")
    )
    rows["liked"] = rows["rating"] > 5

    def answers(rows, items):
        X = rows[[*IDS, "timestamp"]]
        model = fb.HierarchicalFM(items=items, n_iter=9).fit(X, rows["rating"])
        joined = rows[IDS].join(items[["price"]], on="item")
        liked = fb.GibbsFMClassifier(2, 9).fit(joined, rows["liked"])
        club = fb.Recommender().fit(X, items=items)
        return [
            model.predict(X),
            liked.predict_proba(joined),
            club.recommend_all(),
            fb.split_latest(rows)[1].index,
        ]

    for found, wanted in zip(
        answers(as_arrow(rows), as_arrow(ITEMS)), answers(rows, ITEMS), strict=True
    ):
        assert np.array_equal(found, wanted)


@pytest.mark.parametrize("year", [1605, 9999])
def test_a_far_date_is_a_time_like_any_other(year):
    dates = [datetime.datetime(year, 1, 1), *[datetime.datetime(2024, 1, 1)] * 200]
    X = ROWS[IDS].assign(timestamp=dates[: len(ROWS)])
    features = fb.Vectorizer(IDS, numbers=["timestamp"])
    for model in (fb.HierarchicalFM(n_iter=9), fb.AlsFM(2, 1, 1, features=features)):
        assert np.isfinite(model.fit(X, ROWS["rating"]).predict(X)).all()
    assert len(fb.Recommender().fit(X).recommend(101))


@every([*FMS, fb.GibbsFMClassifier(2, 9), fb.HierarchicalFM(items=ITEMS, n_iter=9)])
def test_scikit_learns_pandas_output_changes_nothing(model):
    y = ROWS["rating"].round()
    wanted = model.fit(ROWS[IDS], y).predict(ROWS)
    with sklearn.config_context(transform_output="pandas"):
        assert np.array_equal(model.fit(ROWS[IDS], y).predict(ROWS), wanted)
