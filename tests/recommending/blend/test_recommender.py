"""What a fitted Recommender serves."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, club_labels, clubs
from sklearn.exceptions import NotFittedError

import factorbook as fb
from factorbook.common.locations import ROOT

SAVED = ROOT / "tests" / "saved"
CLICKS = clubs()
RNG = np.random.default_rng(0)
# Even items are the good ones.
RATED = CLICKS.assign(
    rating=np.round(
        4.3 - 2 * (CLICKS["item"] % 2) + RNG.normal(0, 0.4, len(CLICKS))
    ).clip(1, 5)
)
TABLES = {
    "clicks": CLICKS,
    "counts": CLICKS.assign(plays=RNG.geometric(0.1, len(CLICKS))),
    "ratings": RATED,
    "everything": RATED.assign(timestamp=RNG.integers(12, size=len(CLICKS))),
}
ITEMS = club_labels(range(66)).assign(title=lambda t: t.index.map("Film {}".format))
every_kind = pytest.mark.parametrize("name", TABLES)


@cache
def fitted(name):
    sides = (club_labels(range(93)), ITEMS) if name == "everything" else ()
    return fb.Recommender().fit(TABLES[name], *sides)


def seen_by(user):
    return set(CLICKS.loc[CLICKS["user"] == user, "item"])


@every_kind
def test_lists_follow_the_planted_clubs(name):
    lists = fitted(name).recommend_all(n=3)
    assert fitted(name).is_personal_
    assert np.mean(lists["user"] % 3 == lists["item"] % 3) > 0.9
    assert lists.merge(CLICKS).empty
    assert ("rating" in lists) == ("rating" in TABLES[name])


def test_liking_counts_and_the_stars_are_right():
    lists = fitted("ratings").recommend_all(n=2)
    assert np.mean(lists["item"] % 2 == 0) > 0.95
    every = (
        fitted("ratings")
        .recommend_all(n=60, keep_seen=True)
        .merge(RATED, on=["user", "item"])
    )
    assert len(every) == len(RATED)
    assert fb.rmse(every["rating_y"], every["rating_x"]) < 0.5
    assert 0.85 < every["rating_y"].between(every["low"], every["high"]).mean() < 1


@every_kind
@given(st.integers(0, 89), st.integers(1, 70))
def test_one_list_is_a_slice_of_all_and_of_a_longer_one(name, user, n):
    club = fitted(name)
    one, longest = club.recommend(str(user), n), club.recommend(user, 99)
    assert len(longest) == len(club.items_) - len(seen_by(user))
    assert (
        one["item"].equals(longest["item"][:n]) and one["score"].is_monotonic_decreasing
    )
    among = club.recommend_all([(user + 1) % 90, user], n).query("user == @user")
    assert among["rank"].tolist() == list(range(1, len(one) + 1))
    numbers = one.select_dtypes(float).columns
    assert np.allclose(among["score"], one["score"], atol=1e-4)
    both = among.merge(one, on="item")
    assert all(np.allclose(both[f"{c}_x"], both[f"{c}_y"], atol=1e-4) for c in numbers)


@every_kind
@given(
    st.sets(st.integers(0, 59), min_size=1), st.sets(st.integers(0, 59)), st.booleans()
)
def test_the_options_only_filter(name, items, exclude, keep_seen):
    whole = fitted(name).recommend(5, 99, keep_seen=True)
    wanted = items - exclude - (set() if keep_seen else seen_by(5))
    found = fitted(name).recommend(5, 4, items, exclude, keep_seen)
    assert found["item"].tolist() == [i for i in whole["item"] if i in wanted][:4]
    assert list(found) == list(whole)


@every_kind
def test_the_reasons_add_up_to_the_score(name):
    club = fb.Recommender().fit(TABLES[name])
    ranker = club._ranker
    batch = ranker.known(club.users_.positions([7]))
    popular = ranker.choices.scaled(batch.histories, batch.means)[-1][0]
    weight = club.settings_["newcomer_weight"] / (1 + (len(seen_by(7)) / 5) ** 2)
    popular *= (club.settings_["popular_share"] + weight) * ranker._scores(batch)[1][0]
    for item, score in club.recommend(7, 99, keep_seen=True)[
        ["item", "score"]
    ].to_numpy():
        reasons = club.explain(7, item, n=99)
        assert set(reasons["item"]) == seen_by(7)
        rest = popular[club.items_.positions([item])[0]]
        assert reasons["score"].sum() + rest == pytest.approx(score, abs=1e-4)
    best = club.explain(7, club.recommend(7)["item"][0], n=2)
    assert (best["item"] % 3 == 7 % 3).all() and best["score"].is_monotonic_decreasing


@every_kind
def test_similar_items_share_a_club(name):
    found = fitted(name).similar(4, n=8)
    assert len(found) == 8 and 4 not in set(found["item"])
    assert (found["item"] % 3 == 1).all() and found["score"].between(0, 1).all()


@pytest.mark.parametrize("name", ["clicks", "counts"])
def test_a_newcomer_with_a_users_history_gets_their_list(name):
    theirs = TABLES[name].query("user == 8")
    assert fitted(name).recommend_for(theirs).equals(fitted(name).recommend(8))


@every_kind
@pytest.mark.parametrize(
    "history", [[1, "4"], {"item": [1, 4]}, {"movieId": [1, 4, 4]}]
)
def test_a_few_items_make_a_personal_list(name, history):
    found = fitted(name).recommend_for(history, n=4)
    assert (found["item"] % 3 == 1).all() and not {1, 4} & set(found["item"])
    assert set(fitted(name).explain(history, found["item"][0])["item"]) == {1, 4}


@pytest.mark.parametrize("name", ["clicks", "counts"])
def test_a_newcomers_count_of_zero_is_no_choice(name):
    found = fitted(name).recommend_for({"item": [0, 3, 1], "count": [0, 0, 9]}, n=99)
    assert (found["item"][:4] % 3 == 1).all() and len(found) == 59
    assert len(fitted(name).recommend_for({"item": [0], "count": [0]}, n=99)) == 60


def test_a_table_with_a_zero_for_every_other_pair_gives_the_same_lists():
    plays = TABLES["counts"]
    every = pd.MultiIndex.from_product([range(90), range(60)], names=IDS)
    zeros = every.difference(plays.set_index(IDS).index).to_frame().assign(plays=0)
    table = pd.concat([plays, zeros], ignore_index=True)
    assert (
        fb.Recommender().fit(table).recommend(3).equals(fitted("counts").recommend(3))
    )
    assert fb.most_popular(table).equals(fb.most_popular(plays))


def test_an_unknown_item_need_not_be_excluded():
    with pytest.warns(fb.UnknownIdWarning, match=r"exclude= names 1 .*999"):
        found = fitted("clicks").recommend(5, exclude=[2, 999])
    assert found.equals(fitted("clicks").recommend(5, exclude=[2]))


def test_a_newcomers_unrated_item_is_a_seen_and_typical_choice():
    club = fitted("ratings")
    found = club.recommend_for({"item": [1, 4, 7, 1], "rating": [2, 5, None, None]}, 99)
    rated = club.recommend_for({"item": [1, 4], "rating": [2, 5]}, 99)
    both = found.merge(rated, on="item")
    assert 7 not in set(found["item"]) and np.allclose(
        both["rating_x"], both["rating_y"]
    )
    blank = club.recommend_for({"item": [1, 4], "rating": [None, np.nan]})
    assert blank.equals(club.recommend_for([1, 4]))


@pytest.mark.slow
def test_a_known_users_history_gives_nearly_their_own_list():
    rows = fb.load_corner()[0]
    club = fb.Recommender().fit(rows)
    shared = [
        club.recommend(user)["item"].isin(club.recommend_for(own)["item"]).sum()
        for user, own in rows.groupby("user")
    ]
    assert np.mean(shared) > 9.5


def test_one_saved_in_format_2_is_for_the_session_that_it_was_tuned_for():
    club = fb.load(SAVED / "format_2" / "Recommender_everything.npz")
    assert club.horizon == club.horizon_ == "session"


def test_a_newcomers_ratings_count():
    club = fitted("ratings")
    found = club.recommend_for({"item": [0, 6, 1, 7], "rating": [5, 5, 1, 1]}, n=4)
    assert (found["item"] % 3 == 0).all()
    harsh, kind = (
        club.recommend_for({"item": [0, 2, 4, 8], "rating": [r] * 4}, items=[6])
        for r in (2, 5)
    )
    assert harsh["rating"][0] < kind["rating"][0]


def test_attributes_alone_make_a_list():
    club = fitted("everything")
    found = club.recommend_for(about={"club": "c"}, n=5)
    assert (found["item"] % 3 == 2).all()
    assert found["item"].equals(club.recommend(92, n=5)["item"])
    new = club.recommend(1, n=2, items=range(60, 66))
    assert set(new["title"]) == {"Film 61", "Film 64"}
    old = club.recommend(1, items=[3], keep_seen=True, level=0.5)
    new = club.recommend(1, items=[61], level=0.5)
    assert (new["high"] - new["low"])[0] > 1.3 * (old["high"] - old["low"])[0]
    assert (club.similar(61, 5)["item"] % 3 == 1).all()


@pytest.mark.parametrize("nothing", [None, [], {"item": []}, CLICKS[:0]])
def test_with_nothing_to_go_by_the_list_is_by_popularity(nothing):
    club, popular = fitted("clicks"), fb.most_popular(CLICKS, ["new"])["item"].tolist()
    assert club.recommend_for(nothing)["item"].tolist() == popular
    with pytest.warns(fb.UnknownUserWarning, match="'new'"):
        assert club.recommend("new")["item"].tolist() == popular


def test_slips_are_warned_of():
    with pytest.warns(fb.UnknownIdWarning, match=r"1 of these 3 items.*999"):
        found = fitted("clicks").recommend_for([1, 999, 4])
    assert found.equals(fitted("clicks").recommend_for([1, 4]))
    with pytest.warns(fb.UnknownIdWarning, match="No user has 'C' as their 'club'"):
        fitted("everything").recommend_for(about={"club": "C"})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.recommend([1, 2]), "recommend_all"),
        (lambda c: c.recommend(1, n=0), "n must be"),
        (lambda c: c.recommend(1, level=90), "level must be"),
        (lambda c: c.recommend(1, items=[]), "items= is empty"),
        (lambda c: c.recommend(1, items="Film 3"), "items= must be a list"),
        (lambda c: c.recommend(1, items=["Film 3"]), r"items= names 1 .*'Film 3'"),
        (lambda c: c.recommend_all([]), "users is empty"),
        (lambda c: c.recommend_for(["Film 3"]), "does not know 1 of these 1"),
        (lambda c: c.recommend_for(7), "call recommend"),
        (lambda c: c.recommend_for(CLICKS), "one user's"),
        (lambda c: c.recommend_for({"item": [1], "rating": [45]}), "is 45, but"),
        (lambda c: c.recommend_for(about={"age": 3}), "no attribute 'age'"),
        (lambda c: c.recommend_for(pd.Series({31: 5})), "index or its values"),
        (lambda c: c.recommend_for(pd.Series({31: 5}, name="rating")), "lacks the col"),
        (lambda c: c.recommend_for({"item": [1, 2], "mine": [1, 5]}), "'mine' holds"),
        (
            lambda c: fitted("clicks").recommend_for(RATED.query("user == 1")),
            "'rating' holds",
        ),
        (lambda c: c.similar(999), "999"),
        (lambda c: c.explain(1, [2, 3]), "one id"),
        (
            lambda c: fitted("clicks").recommend_for(about={"a": 3}),
            "fitted with users=",
        ),
    ],
)
def test_bad_questions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(fitted("everything"))


def test_it_must_be_fitted_first():
    for call in ("recommend", "recommend_all", "recommend_for", "similar"):
        with pytest.raises(NotFittedError):
            getattr(fb.Recommender(), call)([1])


def answers(club):
    about = {"club": "a"} if "title" in club.similar(1) else None
    stars = {"rating": [5, 2]} if club.feedback_ == "ratings" else {}
    return [
        club.recommend_all([3, 4], n=4),
        club.recommend_for({"item": [1, 5]} | stars, n=4, about=about),
        club.similar(2, n=4),
        club.explain(3, 9, n=4),
    ]


@every_kind
def test_a_loaded_one_serves_with_nothing_else(name, tmp_path):
    club = fitted(name)
    fb.save(club, tmp_path / "club.npz")
    for copy in (fb.load(tmp_path / "club.npz"), pickle.loads(pickle.dumps(club))):
        assert all(map(pd.DataFrame.equals, answers(copy), answers(club)))
        assert (copy.settings_, copy.feedback_) == (club.settings_, club.feedback_)
        assert copy.held_out_ndcg_ == club.held_out_ndcg_


def test_no_array_may_be_missing_from_a_saved_one(tmp_path):
    fb.save(fitted("everything"), path := tmp_path / "club.npz")
    with np.load(path) as members:
        arrays = dict(members)
    for name in [name for name in arrays if not name.startswith("liking/model/")]:
        np.savez(path, **{key: one for key, one in arrays.items() if key != name})
        with pytest.raises(ValueError, match="damaged"):
            fb.load(path)


@pytest.mark.parametrize("name", ["clicks", "everything"])
@pytest.mark.parametrize("folder", ["format_2", "format_3"])
def test_every_release_opens_the_kept_files(name, folder):
    kept_in = SAVED / folder
    expected = json.loads((kept_in / "choices.json").read_text())
    found = answers(fb.load(kept_in / f"Recommender_{name}.npz"))
    for table, kept in zip(found, expected[name], strict=True):
        pd.testing.assert_frame_equal(table, pd.DataFrame(kept), atol=1e-4)
    scores = fb.load(kept_in / "ImplicitFM.npz").predict(
        {"user": [0, 1], "item": [3, 3]}
    )
    assert np.allclose(scores, expected["ImplicitFM"], atol=1e-5)


@pytest.mark.parametrize(
    "ids",
    [
        lambda n: n,
        lambda n: f"film {n}",
        lambda n: n if n % 2 else f"film {n}",
        lambda n: pd.Timestamp(n, unit="D", tz="UTC"),
    ],
    ids=["numbers", "text", "mixed", "dates"],
)
def test_a_list_is_an_ordinary_table_of_its_own(ids):
    rows = RATED.assign(
        item=RATED["item"].map(ids), title=RATED["item"].map("No. {}".format)
    )
    club = fb.Recommender().fit(rows[["user", "item", "title"]])
    picks, before = club.recommend(7), club.recommend(7).copy()
    pd.testing.assert_frame_equal(picks, pd.DataFrame(picks.to_dict("series")))
    assert picks["item"].dtype == rows["item"].dtype and picks["title"].dtype == "str"
    picks.columns.name, picks.loc[0, "title"], picks["more"] = "changed", "other", 1
    picks.loc[0, "item"] = picks["item"][1]
    pd.testing.assert_frame_equal(club.recommend(7), before)
