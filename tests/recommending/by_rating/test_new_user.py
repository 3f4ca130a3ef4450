"""Folding a user in."""

import numpy as np
import pytest
from simulated import IDS, planted
from sklearn.base import clone

import factorbook as fb

ROWS = planted(150, 60).assign(genres=lambda t: np.where(t["item"] % 2, "a|b", "a"))
ROWS["rating"] *= 20  # so that a slip in the units shows
GENRES = fb.Vectorizer(IDS, ["genres"])
GIBBS = fb.GibbsFM(3, features=fb.Vectorizer(IDS)).fit(ROWS, ROWS["rating"])
MINE = {"item": [100, 101, 102], "rating": [120, 80, 100]}


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (fb.Baseline(5), 0.01),
        (fb.MaskedNMF(3, 4, sparsity=1, n_iter=500), 0.05),
        (fb.SgdFM(2, 5, 8, n_iter=300, features=GENRES), 0.2),
        (fb.AlsFM(2, 5, {"user": 9, "item": 2, "genres": 30}, 300, GENRES), 0.05),
        (fb.GibbsFM(2, 600, features=GENRES), 0.3),
    ],
)
def test_folding_in_a_known_user_finds_what_the_fit_found(model, tolerance):
    model.fit(ROWS, ROWS["rating"])
    theirs, rows = ROWS[ROWS["user"] == 105], ROWS.drop_duplicates("item")
    person = fb.fold_in(model, theirs)
    expected = model.predict(rows.assign(user=105))
    assert fb.rmse(expected, person.predict(rows[["item", "genres"]])) < tolerance


def test_the_draws_of_a_known_user_have_the_fits_spread():
    theirs = ROWS[ROWS["user"] == 105]
    spread = fb.fold_in(GIBBS, theirs).predict_draws(theirs).std(axis=0).mean()
    assert spread == pytest.approx(
        GIBBS.predict_draws(theirs).std(axis=0).mean(), rel=0.2
    )


@pytest.mark.slow
@pytest.mark.filterwarnings(
    "ignore:The model does not know . of"
)  # films only they rated
@pytest.mark.parametrize(
    "model",
    [
        fb.Baseline(),
        fb.MaskedNMF(penalty=8),
        fb.SgdFM(10, 3, 12),
        fb.AlsFM(10, 3, 14),
        fb.GibbsFM(),
    ],
)
def test_on_real_ratings_it_is_as_good_as_a_refit(model):
    known, test = fb.split_random(fb.load_movielens())
    is_new = known["user"] % 20 == 0
    old, given = known[~is_new], known[is_new].sample(frac=1, random_state=0)
    given, test = given.groupby("user").head(15), test[test["user"] % 20 == 0]
    both = known.loc[[*old.index, *given.index]]
    refit = clone(model).fit(both[IDS], both["rating"])
    model.fit(old[IDS], old["rating"])
    folded = [
        fb.fold_in(model, given[given["user"] == user]).predict(rows)
        for user, rows in test.groupby("user")
    ]
    errors = [
        fb.rmse(test["rating"], p)
        for p in (np.concatenate(folded), refit.predict(test))
    ]
    assert errors[0] < errors[1] + 0.02
    assert errors[0] < fb.rmse(test["rating"], model.predict(test)) - 0.02


def test_more_ratings_narrow_the_interval():
    theirs = ROWS[ROWS["user"] == 105]
    few, many = (
        np.ptp(fb.fold_in(GIBBS, theirs[:n]).predict_interval(theirs), axis=0).mean()
        for n in (1, 30)
    )
    assert few > 1.5 * many


def test_their_list_leaves_out_what_they_rated():
    person = fb.fold_in(GIBBS, MINE)
    found = fb.recommend(person, ROWS, n=100, level=0.9)
    assert set(found["item"]) == set(range(103, 160))
    assert np.allclose(found["score"], person.predict(found))
    assert found["score"].between(found["low"], found["high"]).all()


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [
        ({"item": [100]}, r"lacks the columns \['rating'\]"),
        ({"rating": [3]}, r"lacks the columns \['item'\]"),
        ({"item": [100, 101], "rating": [3, None]}, "rating in row 1"),
        ({"item": [100, 101], "rating": [90, 900]}, "row 1 is 900"),
        ({"item": ["a", "b"], "rating": [90, 90]}, "not know 2 of these 2"),
        ({"item": [100, "Up", "Jaws"], "rating": [90] * 3}, "not know 2 of these 3"),
        ({"Alien": 5}, "ratings must have a list for each column"),
        ({"item": [], "rating": []}, "no rows"),
        (ROWS, "one user's ratings, but these have 150"),
    ],
)
def test_a_mistake_is_named(ratings, cause):
    with pytest.raises(ValueError, match=cause):
        fb.fold_in(GIBBS, ratings)


def test_a_few_unknown_items_are_counted_aloud():
    mine = {"item": [100, 101, "Jaws"], "rating": [120, 80, 100]}
    with pytest.warns(
        fb.UnknownIdWarning, match=r"1 of these 3 .*\['Jaws'\]"
    ) as caught:
        fb.fold_in(GIBBS, mine)
    assert caught[0].filename == __file__


def test_unknown_items_get_independent_draws():
    items = [100, *range(1000, 1200)]
    draws = fb.fold_in(GIBBS, MINE).predict_draws({"item": items})[:, 1:]
    assert (draws - draws.mean(axis=1, keepdims=True)).std() > 0.7 * draws.std()
