"""What a Recommender makes of its tables, and what it settles."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import IDS, club_labels, clubs, stored

import factorbook as fb
from factorbook.common import resources
from factorbook.features.attributes import id_table
from factorbook.features.times import time_order
from factorbook.recommending.blend import recommender
from factorbook.recommending.blend.feedback import Scale, kind_of
from factorbook.recommending.blend.histories import one_row_a_pair

CLICKS = clubs(30, 24, inside=0.6)


def lead_over_popularity(train, hits):
    lists = fb.Recommender().fit(train).recommend_all(), fb.most_popular(train)
    ours, popular = (fb.ranking_metrics(one, hits)["ndcg"] for one in lists)
    return ours - popular


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({}, "choices"),
        ({"rating": [1, 1]}, "choices"),
        ({"Plays": [1, 3]}, "counts"),
        ({"Stars": [1, 3], "plays": [1, 3]}, "ratings"),
        ({"rating": [0, 0, 0, 1]}, "ratings"),
        ({"rating": [1] * 60 + [2] * 20 + [3] * 7 + [5]}, "ratings"),
        ({"rating": [1] * 60 + [2, 3, 4, 6, 12] * 8}, "counts"),
        ({"rating": (100 * np.linspace(0, 1, 300) ** 3).round()}, "ratings"),
        ({"Quantity": [1, 2]}, "counts"),
        ({"rating": [1] * 60 + [2] * 9 + [3] * 5 + [5] * 20}, "ratings"),
        ({"rating": [*np.arange(1, 11).repeat(20) / 2, 35, 45]}, "ratings"),
        ({"rating": stored("play-counts")["rating"]}, "counts"),
        ({"rating": stored("mostly-fives")["rating"]}, "ratings"),
    ],
)
def test_what_the_numbers_are(columns, kind):
    assert kind_of(pd.DataFrame(columns), "auto") == kind


@pytest.mark.parametrize(
    ("ratings", "strengths"),
    [
        ([1, 2, 3, 4, 4, 5, 5], [0, 1 / 3, 2 / 3, 1, 1, 1, 1]),
        ([0, 0, 0, 1], [0, 0, 0, 1]),
        ([-1, 1, 1], [0, 1, 1]),
        ([-99, *[1, 3, 5, 5, 5] * 9], [0, *[0, 0.5, 1, 1, 1] * 9]),
    ],
)
def test_a_rating_from_the_median_up_is_a_whole_choice(ratings, strengths):
    r = np.array(ratings, float)
    assert np.allclose(Scale.of("ratings", r).strength(r), strengths)


small = st.integers(0, 3)


@given(st.lists(st.tuples(small, small, small, small), min_size=1), st.booleans())
def test_repeated_pairs_merge_and_later_choices_are_counted(rows, add_up):
    table = pd.DataFrame(rows, columns=[*IDS, "value", "time"])
    latest, values, back = one_row_a_pair(
        *table.to_numpy().T, add_up, np.random.default_rng(0)
    )
    found = *table[IDS].to_numpy()[latest].T, values, back
    table = table[table["value"] > 0] if add_up else table
    groups = table.sort_values("time", kind="stable").groupby(IDS, as_index=False)
    pairs = groups.agg({"value": "sum" if add_up else "last", "time": "max"})
    assert sorted(zip(*found, strict=True)) == [
        (u, i, value, np.sum((pairs["user"] == u) & (pairs["time"] > time)))
        for u, i, value, time in pairs.to_numpy()
    ]
    assert sorted(order := list(zip(found[0], -found[3], strict=True))) == order


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.lists(st.tuples(small, small, small, small), min_size=1, max_size=14),
    st.sets(st.sampled_from(["rating", "timestamp"])),
)
def test_any_tiny_table_gives_whole_lists(rows, more):
    table = pd.DataFrame(rows, columns=[*IDS, "rating", "timestamp"])[[*IDS, *more]]
    club = fb.Recommender().fit(table)
    lists = club.recommend_all()
    n_cells = table["user"].nunique() * table["item"].nunique()
    assert len(lists) == n_cells - len(table.drop_duplicates(IDS))
    assert np.isfinite(lists.to_numpy(float)).all()
    item = table["item"][0]
    for found in (club.similar(item), club.explain([item], item), club.recommend_for()):
        assert np.isfinite(found["score"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_users", [40, 400])
def test_with_no_taste_to_find_it_keeps_up_with_popularity(n_users, seed):
    fame = 0.6 / np.arange(1, 81) ** 0.7
    is_chosen = np.random.default_rng(seed).random((n_users, 80)) < fame
    train, test = fb.split_random(pd.DataFrame(np.argwhere(is_chosen), columns=IDS))
    lead = lead_over_popularity(train, test[test["user"].isin(train["user"])])
    assert lead.mean() >= -2.5 * lead.sem()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["filmtrust", "book-crossing", "magazines", "lastfm-plays"]
)
def test_on_public_ratings_it_keeps_up_with_popularity(name, other_ratings):
    train, test = fb.split_random(other_ratings(name))
    is_liked = (test["rating"] >= train["rating"].median()) | (name == "lastfm-plays")
    club = fb.Recommender().fit(train)
    assert club.feedback_ == ("counts" if name == "lastfm-plays" else "ratings")
    with pytest.warns(fb.UnknownUserWarning):
        ours = club.recommend_all([*test["user"], "a stranger"])
    lists = ours, fb.most_popular(train, test["user"])
    lead = np.subtract(
        *(fb.ranking_metrics(one, test[is_liked])["ndcg"] for one in lists)
    )
    assert lead.mean() >= -2 * lead.sem()


@pytest.mark.slow
def test_on_the_shipped_ratings_it_doubles_popularity():
    train, test = fb.split_latest(fb.load_movielens())
    hits = test[(test["rating"] >= 4) & test["item"].isin(train["item"])]
    popular = fb.ranking_metrics(fb.most_popular(train), hits)["ndcg"].mean()
    assert lead_over_popularity(train, hits).mean() > popular


@pytest.mark.parametrize("as_dates", [False, True])
def test_times_tell_what_comes_next(as_dates):
    """Everyone walks along a ring of items. Without times, either end could be next."""
    user, step = np.divmod(np.arange(120 * 12), 12)
    times = pd.to_datetime(step, unit="D", utc=True) if as_dates else step
    rows = pd.DataFrame({"user": user, "item": (user + step) % 60, "timestamp": times})

    def share_ahead(rows):
        club = fb.Recommender(horizon="visit" if as_dates else "session").fit(rows)
        lists = club.recommend_all(n=2)
        return ((lists["item"] - lists["user"]) % 60).between(12, 15).mean()

    assert share_ahead(rows.sample(frac=1, random_state=0)) > 0.95
    assert share_ahead(rows[IDS]) < 0.7


def test_the_same_lists_from_tables_as_people_have_them():
    items = club_labels(range(27)).assign(title=lambda t: t.index.map("Film {}".format))
    clean = fb.Recommender().fit(CLICKS, items=items).recommend_all()
    rows = CLICKS.astype(str).set_axis(["Customer ID", "movieId"], axis=1).iloc[:, ::-1]
    found = fb.Recommender(n_threads=1).fit(
        rows.assign(rating=1, note="x"), items=items.reset_index(names="movieId")
    )
    assert found.recommend_all().equals(clean.astype({"user": str, "item": str}))


LOG = pd.Series([1, 2, 2, 3], name="film")
TITLED = pd.DataFrame({"title": [*"ABC"]})


@pytest.mark.parametrize(
    "items",
    [
        TITLED.assign(film=[1, 2, 3]),
        TITLED.assign(id=[3, 2, 1], item=[1, 2, 3]),
        TITLED.assign(movieId=[1, 2, 3]).rename_axis("row"),
        TITLED.assign(id=[3, 2, 1]).set_axis([1, 2, 3]),
    ],
)
def test_each_item_gets_its_own_row(items):
    found = id_table(LOG, items, "item")[0]
    assert (found.ids.ids.tolist(), found.titles) == ([1, 2, 3], [*"ABC"])


def test_ids_in_doubt_are_refused_and_the_advice_works():
    items = TITLED.assign(sku=[1, 2, 3])
    with pytest.raises(
        ValueError, match=r"set_index\('sku'\) or rename_axis\('film'\)"
    ):
        id_table(LOG, items, "item")
    assert id_table(LOG, items.set_index("sku"), "item")[0].titles == [*"ABC"]
    assert id_table(LOG, items.rename_axis("film"), "item")[0].titles == [*"BC3A"]
    with pytest.raises(ValueError, match="the id 9 where the rows have '09'"):
        id_table(pd.Series(["09", "10"]), TITLED.set_axis([9, 10, 11]), "item")


DAYS = pd.Series(pd.to_datetime(["2024-03-01", None, "2023-12-31", "2024-03-01"]))


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.dt.date,
        DAYS.dt.to_period("D"),
        DAYS.astype("category"),
        DAYS - DAYS[0],
    ],
)
def test_times_of_any_type_give_their_order(times):
    assert time_order(times, 4).tolist() == [2, 0, 1, 2]


def test_blank_attributes_and_titles_are_allowed():
    items = pd.DataFrame(
        {
            "Title": ["Up", None, 1917],
            "tags": [["a", "b"], "a|c", None],
            "year": [2009, np.nan, 2019],
            "is_new": [False, True, True],
            "kind": pd.Categorical(["x", None, "y"]),
            "unfilled": [None] * 3,
        }
    )
    found = fb.Recommender().fit(CLICKS, items=items).recommend_for(items=range(4))
    assert found.sort_values("item")["title"].tolist() == ["Up", "1", "1917", "3"]


def test_titles_beside_the_ids_are_kept():
    club = fb.Recommender().fit(
        CLICKS.assign(title=CLICKS["item"].map("No. {}".format))
    )
    found = club.recommend(0)
    assert found["title"].tolist() == [f"No. {item}" for item in found["item"]]


@pytest.mark.parametrize(
    ("feedback", "columns", "message"),
    [
        ("stars", {}, "feedback must be"),
        ("ratings", {}, "needs a column named 'rating'"),
        ("auto", {"rating": np.nan}, "rating in row 0 is nan"),
        ("auto", {"count": -2}, "count in row 0 is negative"),
        ("auto", {"timestamp": "May 2024"}, "to_datetime"),
        ("auto", {"clicked": CLICKS.index % 2 > 0}, "'clicked' holds numbers"),
        ("auto", {"label": CLICKS.index % 2}, "'label' holds numbers"),
        ("auto", {"item": None}, "row 0 of column 'item' is missing"),
    ],
)
def test_bad_tables_are_named_and_the_earlier_fit_stays(feedback, columns, message):
    club = fb.Recommender().fit(CLICKS[:40])
    before = club.recommend_all()
    with pytest.raises(ValueError, match=message):
        club.set_params(feedback=feedback).fit(CLICKS.assign(**columns))
    assert club.recommend_all().equals(before)


def test_the_ranks_do_not_depend_on_the_memory(monkeypatch):
    def ranks_with(gigabytes, max_rank=256):
        monkeypatch.setattr(resources, "free_bytes", lambda: gigabytes * 1e9)
        return recommender.ranks_for((10**6, 10**5), 10**7, max_rank)

    assert ranks_with(64) == ranks_with(16) == (256, 256)
    with pytest.raises(MemoryError, match="a max_rank below 256"):
        ranks_with(6)
    assert ranks_with(6, 32) == (32, 32)


@pytest.mark.parametrize(
    ("controller", "no_limit"), [("", "max"), ("memory", str(2**63 - 4096))]
)
def test_a_containers_limit_counts(controller, no_limit, tmp_path, monkeypatch):
    _, limit, use, cached = resources.GROUP_FILES[controller]
    for folder, most in [(tmp_path, "9000"), (tmp_path / "job", no_limit)]:
        folder.mkdir(exist_ok=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / use).write_text("5000\n")
        (folder / "memory.stat").write_text(f"anon 4700\n{cached} 300\n")
    (tmp_path / "own").write_text(f"3:cpu:/other\n0:{controller}:/job/unseen\n")
    monkeypatch.setattr(resources, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setitem(
        resources.GROUP_FILES, controller, (tmp_path, limit, use, cached)
    )
    assert resources.free_bytes() == 4300


@pytest.mark.slow
def test_a_newcomer_with_one_film_does_not_lose_to_popularity():
    ratings = fb.load_movielens()[[*IDS, "rating"]]
    others = ratings[ratings["user"] % 4 > 0]
    theirs = ratings.drop(others.index)
    theirs = theirs[theirs["item"].isin(others["item"])]
    given = theirs.groupby("user").sample(random_state=0)
    club, hits = (
        fb.Recommender().fit(others),
        theirs.drop(given.index).query("rating >= 4"),
    )
    each = [
        club.recommend_for(row).assign(user=user) for user, row in given.groupby("user")
    ]
    lists = pd.concat(each), fb.most_popular(pd.concat([others, given]), given["user"])
    lead = np.subtract(*(fb.ranking_metrics(one, hits)["ndcg"] for one in lists))
    assert lead.mean() > -lead.sem()
