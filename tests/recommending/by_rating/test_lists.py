"""Recommending, for every model."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from simulated import IDS, planted
from sklearn.linear_model import Ridge

import factorbook as fb
from factorbook.recommending.by_rating import catalogue, lists

RATINGS = planted(density=0.5).assign(
    genres=lambda t: [["a", "b"][: 1 + i % 2] for i in t["item"]],
    year=lambda t: t["item"] % 7,
    age=lambda t: t["user"] % 5,
    timestamp=lambda t: np.random.default_rng(0).permutation(len(t)),
)
PLAIN = fb.Vectorizer(IDS)
SIDE = fb.Vectorizer(IDS, ["genres"], ["year", "age", "timestamp"])
MODELS = {
    "Baseline": fb.Baseline(1),
    "MaskedNMF": fb.MaskedNMF(3, 1),
    "SgdFM": fb.SgdFM(3, 1, 2, features=SIDE),
    "AlsFM": fb.AlsFM(3, 1, 2, features=PLAIN),
    "GibbsFM": fb.GibbsFM(3, 50, features=PLAIN),
    "GibbsFM with side information": fb.GibbsFM(3, 50, features=SIDE),
}
every_model = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name):
    return MODELS[name].fit(RATINGS, RATINGS["rating"])


@every_model
def test_the_list_is_the_best_of_the_unseen_items(name):
    theirs = RATINGS[RATINGS["user"] == 107].sort_values("timestamp")
    unseen = RATINGS[~RATINGS["item"].isin(theirs["item"])].drop_duplicates("item")
    unseen = unseen.assign(**theirs[["user", "age", "timestamp"]].iloc[-1])
    expected = unseen.assign(score=fitted(name).predict(unseen)).nlargest(5, "score")
    for user in (107, "107"):
        found = fb.recommend(fitted(name), RATINGS, user=user, n=5)
        assert list(found) == ["item", "score"]
        assert found["item"].tolist() == expected["item"].tolist()
        assert np.allclose(found["score"], expected["score"])


@every_model
def test_lists_for_all_equal_lists_for_one(name, monkeypatch):
    for module in (lists, catalogue):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 7)
    monkeypatch.setattr(catalogue, "ROWS_TIMES_DRAWS", 7)
    together = fb.recommend_all(fitted(name), RATINGS, n=4)
    assert together["rank"].tolist() == [1, 2, 3, 4] * 60
    for user in (100, 131, 159):
        alone = fb.recommend(fitted(name), RATINGS, user, n=4)
        theirs = together[together["user"] == user]
        assert theirs["item"].tolist() == alone["item"].tolist()
        assert np.allclose(theirs["score"], alone["score"], atol=1e-4)


@every_model
def test_an_unknown_user_gets_well_liked_items_and_is_told(name):
    with pytest.warns(fb.UnknownUserWarning, match="not seen user 'Ada', so"):
        alone = fb.recommend(fitted(name), RATINGS, "Ada", n=5)
    with pytest.warns(fb.UnknownUserWarning, match="'Ada' and 1 more"):
        together = fb.recommend_all(fitted(name), RATINGS, ["Ada", 100, "Bo"], n=5)
    best = RATINGS.groupby("item")["truth"].mean().nlargest(12).index
    assert alone["item"].isin(best).all()
    assert np.allclose(together["score"][:5], alone["score"], atol=1e-4)


def test_items_above_the_top_of_the_scale_keep_their_order():
    rows = pd.DataFrame(
        {
            "user": [*"aaab"],
            "item": ["poor", "good", "best", "poor"],
            "rating": [1, 4, 5, 5],
        }
    )
    found = fb.recommend(fb.Baseline(0.01).fit(rows[IDS], rows["rating"]), rows, "b")
    assert found.to_dict("list") == {"item": ["best", "good"], "score": [5, 5]}


def test_a_user_who_has_seen_every_candidate_gets_an_empty_list():
    seen = RATINGS.loc[RATINGS["user"] == 100, "item"]
    found = fb.recommend(fitted("GibbsFM"), RATINGS, 100, items=seen, level=0.9)
    assert found.empty and list(found) == ["item", "score", "low", "high"]
    assert fb.recommend_all(fitted("GibbsFM"), RATINGS, [100], items=seen).empty


def test_intervals_come_from_the_bayesian_model_only():
    found = fb.recommend(fitted("GibbsFM"), RATINGS, 100, level=0.8)
    expected = fitted("GibbsFM").predict_interval(found.assign(user=100), 0.8)
    assert np.allclose(found[["low", "high"]].T, expected)
    with pytest.raises(ValueError, match="AlsFM has no intervals"):
        fb.recommend(fitted("AlsFM"), RATINGS, 100, level=0.8)


def test_columns_may_have_other_names():
    rows = RATINGS.rename(columns={"user": "userId", "item": "movieId"})
    model = fb.AlsFM(3, 1, 2).fit(rows[["userId", "movieId"]], rows["rating"])
    assert fb.recommend(model, rows, 100).equals(
        fb.recommend(fitted("AlsFM"), RATINGS, 100)
    )


def test_the_most_popular_unseen_items():
    rows = {"user": [*"aabbcd"], "item": [*"xyxzxy"]}
    found = fb.most_popular(rows, ["c", "new"], n=2)
    assert found.to_numpy().tolist() == [
        ["c", 1, "y", 2], ["c", 2, "z", 1], ["new", 1, "x", 3], ["new", 2, "y", 2],
    ]  # fmt: skip


def test_lists_for_all_never_hold_every_score_at_once():
    n = 6000
    rows = pd.DataFrame(
        {"user": range(n), "item": range(n), "rating": np.arange(n) % 5}
    )
    model = fb.GibbsFM(2, 20).fit(rows[IDS], rows["rating"])
    tracemalloc.start()
    found = fb.recommend_all(model, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 10 * n and peak < n * n * 8 / 5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"user": None}, "user must be one id"),
        ({"user": [100, 101]}, "use recommend_all"),
        ({"n": 0}, "n must be"),
        ({"items": [100, "typo"]}, r"not in ratings: \['typo'\]"),
        ({"items": []}, "items= is empty"),
        ({"ratings": RATINGS[["user"]]}, r"lacks the columns \['item'\]"),
        ({"model": Ridge()}, "one of factorbook's models, got Ridge"),
        ({"model": fb.AlsFM()}, "not fitted"),
        ({"model": fb.Baseline}, "one of factorbook's models"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    usual = {"model": fitted("Baseline"), "ratings": RATINGS, "user": 100}
    with pytest.raises((ValueError, TypeError), match=cause):
        fb.recommend(**usual | settings)


def test_a_model_of_a_bare_matrix_cannot_recommend():
    model = fb.AlsFM(2, 1, 1).fit(
        fb.Vectorizer(IDS).fit_transform(RATINGS), RATINGS["rating"]
    )
    with pytest.raises(ValueError, match="cannot tell who is who"):
        fb.recommend(model, RATINGS, 100)


@pytest.mark.parametrize(
    "model", [fb.Baseline(1), fb.AlsFM(3, 1, 2), fb.GibbsFM(3, 20)]
)
@pytest.mark.parametrize("names", [("userId", "movieId"), ("critic", "Film title")])
def test_usual_names_settle_the_roles_in_any_order(model, names):
    rows = RATINGS.rename(columns=dict(zip(IDS, names, strict=True)))
    model.fit(rows[list(names[::-1])], rows["rating"])
    found = fb.recommend(model, rows, 159, n=100)
    seen = RATINGS.loc[RATINGS["user"] == 159, "item"]
    assert set(found["item"]) == set(range(100, 140)) - set(seen)


@pytest.mark.parametrize("row", [0, 700])
@pytest.mark.parametrize("blank", [None, "", []])
def test_one_blank_cell_changes_no_list(row, blank):
    spoiled, model = (
        RATINGS.astype({"year": float, "age": float}),
        fb.AlsFM(3, 1, 2, 5, SIDE),
    )
    expected = fb.recommend_all(model.fit(RATINGS, RATINGS["rating"]), RATINGS)
    spoiled.at[row, "genres"], spoiled.loc[row, ["year", "age"]] = blank, np.nan
    assert fb.recommend_all(model, spoiled).equals(expected)
    assert fb.recommend_all(model.fit(spoiled, spoiled["rating"]), spoiled).equals(
        expected
    )


def test_one_mistyped_cell_changes_neither_a_role_nor_an_items_attribute():
    spoiled, model = RATINGS.copy(), fitted("SgdFM")
    spoiled.loc[0, "year"] = 99
    assert fb.recommend_all(model, spoiled).equals(fb.recommend_all(model, RATINGS))
    refitted = fb.AlsFM(2, 1, 1, 1, SIDE).fit(spoiled, spoiled["rating"])
    assert refitted.roles_.attributes == {
        "genres": "item", "year": "item", "age": "user", "timestamp": "rating",
    }  # fmt: skip


def test_roles_are_those_of_the_fit_whatever_table_comes_later():
    one_row_an_item = RATINGS.sample(frac=1, random_state=0).drop_duplicates("item")
    theirs = RATINGS[RATINGS["user"] == one_row_an_item["user"].iloc[0]].iloc[0]
    found = fb.recommend(
        fitted("SgdFM"), one_row_an_item.assign(timestamp=5), theirs["user"]
    )
    rows = found.merge(one_row_an_item, on="item")
    rows = rows.assign(user=theirs["user"], age=theirs["age"], timestamp=5)
    assert np.allclose(found["score"], fitted("SgdFM").predict(rows))


def test_the_caller_may_say_what_a_column_describes():
    features = fb.Vectorizer(
        IDS, numbers=["timestamp"], describes={"timestamp": "item"}
    )
    model = fb.AlsFM(2, 1, 1, 1, features).fit(RATINGS, RATINGS["rating"])
    assert model.roles_.attributes == {"timestamp": "item"}
    with pytest.raises(ValueError, match=r"describes must map.*'timestamp': 'film'"):
        features.set_params(describes={"timestamp": "film"}).fit(RATINGS)


def test_clicks_are_refused_and_sent_to_the_lists_for_choices():
    model = fb.GibbsFM(2, 9).fit(RATINGS[IDS], np.ones(len(RATINGS)))
    for call in (lambda *both: fb.recommend(*both, 100), fb.recommend_all):
        with pytest.raises(ValueError, match=r"Every rating is 1.*ImplicitFM"):
            call(model, RATINGS)


def test_a_catalogue_of_which_no_item_is_known_says_so():
    with pytest.warns(fb.UnknownIdWarning, match=r"like '10\d\.0'"):
        rows = RATINGS.assign(item=RATINGS["item"].map("{:.1f}".format))
        fb.recommend(fitted("Baseline"), rows, 100)
