"""What every model promises. A new model joins `MODELS`."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from simulated import IDS, planted
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold

import factorbook as fb

MODELS = [fb.Baseline, fb.SgdFM, fb.AlsFM, fb.GibbsFM, fb.MaskedNMF, fb.HierarchicalFM]
TRAIN, TEST = fb.split_random(planted())
X, y = TRAIN[IDS], TRAIN["rating"]

pytestmark = pytest.mark.parametrize("Model", MODELS)


@cache
def fitted(Model):
    return Model().fit(X, y)


def test_a_clone_with_the_same_seed_predicts_the_same(Model):
    again = clone(fitted(Model)).fit(X, y)
    assert np.array_equal(again.predict(TEST), fitted(Model).predict(TEST))


def test_a_pickled_model_predicts_the_same(Model):
    copy = pickle.loads(pickle.dumps(fitted(Model)))
    assert np.array_equal(copy.predict(TEST), fitted(Model).predict(TEST))


def test_predicting_before_fitting_is_an_error(Model):
    with pytest.raises(NotFittedError):
        Model().predict(X)


def test_planted_offsets_are_recovered(Model):
    train, test = fb.split_random(planted(taste=0))
    model = Model().fit(train[IDS], train["rating"])
    assert fb.rmse(test["truth"], model.predict(test)) < 0.1


def test_planted_taste_is_recovered_by_models_with_factors(Model):
    error = fb.rmse(TEST["truth"], fitted(Model).predict(TEST))
    assert error > 0.4 if Model is fb.Baseline else error < 0.2


def test_an_unknown_id_keeps_what_is_known_of_the_other(Model):
    for known, unknown in (IDS, IDS[::-1]):
        means = TRAIN.groupby(known)["rating"].mean()
        rows = pd.DataFrame({known: means.index, unknown: "never seen"})
        predictions = fitted(Model).predict(rows)
        assert np.corrcoef(predictions, means)[0, 1] > 0.9
        assert predictions.std() > 0.6 * means.std()


def test_two_unknown_ids_give_about_the_mean(Model):
    with pytest.warns(fb.UnknownIdWarning, match="No id in the table is known"):
        predictions = fitted(Model).predict(
            {"user": [-1, None], "item": ["new", np.nan]}
        )
    assert predictions == pytest.approx(y.mean(), abs=0.15)


@pytest.mark.parametrize("columns", [IDS, ["user"], ["item"]])
@pytest.mark.parametrize("spelling", ["{}.0", " {}", "0{}"])
def test_ids_that_are_spelled_another_way_are_reported(Model, columns, spelling):
    rows = TEST.assign(**{name: TEST[name].map(spelling.format) for name in columns})
    with pytest.warns(fb.UnknownIdWarning, match=r"like '.*1\d\d.*', and the fit had"):
        fitted(Model).predict(rows)


def test_the_names_of_the_columns_are_kept_as_scikit_learn_keeps_them(Model):
    assert fitted(Model).feature_names_in_.tolist() == IDS
    refitted = pickle.loads(pickle.dumps(fitted(Model))).fit(X[:9].to_numpy(), y[:9])
    assert not hasattr(refitted, "feature_names_in_")


def test_a_prediction_is_the_sum_of_its_parts(Model):
    model, rows = fitted(Model), pd.concat([TEST, TEST.assign(user="new")])
    user, item, none = (model.parts(rows, f) for f in (["user"], ["item"], []))
    total = user.offsets + item.offsets - none.offsets
    total += np.sum(user.vectors * item.vectors, axis=-1)
    assert np.allclose(total.mean(axis=1), model.predict_unclipped(rows), atol=1e-5)


@pytest.mark.parametrize("kind", [str, float, object, "category", "Int64"])
def test_an_id_is_the_same_in_any_type(Model, kind):
    expected = fitted(Model).predict(TEST)
    assert np.array_equal(fitted(Model).predict(TEST[IDS].astype(kind)), expected)


def test_leading_zeros_make_another_user(Model):
    rows = {"user": ["007", "7"] * 30, "item": np.repeat(range(30), 2)}
    model = Model().fit(rows, [1, 5] * 30)
    bond, seven = model.predict({"user": ["007", 7], "item": [0, 0]})
    assert bond < 1.5 and seven > 4.5


def test_tables_of_every_kind_give_the_same_model(Model):
    expected = fitted(Model).predict(TEST)
    for convert in (lambda t: t.to_dict("list"), lambda t: t.to_numpy()):
        model = Model().fit(convert(X), list(y))
        assert np.array_equal(model.predict(convert(TEST[IDS])), expected)


def test_columns_are_matched_by_name_and_rows_are_independent(Model):
    backwards = fitted(Model).predict(TEST[["item", "user"]][::-1])
    assert np.allclose(backwards[::-1], fitted(Model).predict(TEST))


@pytest.mark.parametrize("unit", [1e-3, 20, 1e6])
def test_the_unit_of_the_ratings_does_not_matter(Model, unit):
    rescaled = Model().fit(X, y * unit).predict(TEST) / unit
    assert np.allclose(rescaled, fitted(Model).predict(TEST), atol=0.02)


def test_predictions_stay_on_the_scale(Model):
    every_pair = pd.MultiIndex.from_product([X[c].unique() for c in IDS], names=IDS)
    model = Model().fit(X, y.clip(4.5, 5.5))
    predictions = model.predict(every_pair.to_frame())
    assert (predictions.min(), predictions.max()) == (4.5, 5.5)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 50])
@pytest.mark.parametrize("rating", [0, 0.1, 4])
def test_equal_ratings_predict_that_rating(Model, n_rows, rating):
    model = Model().fit(X[:n_rows], [rating] * n_rows)
    assert np.array_equal(model.predict(X), np.full(len(X), rating))


def test_a_user_whose_ratings_are_all_zero(Model):
    model = Model().fit(X, y.mask(X["user"] == 100, 0))
    predictions = model.predict(X)
    assert predictions[X["user"] == 100].mean() < 1 < 4 < predictions.mean()


def test_fitting_changes_no_input(Model):
    rows, ratings = X.copy(), y.to_numpy(copy=True)
    Model().fit(rows, ratings)
    assert rows.equals(X) and np.array_equal(ratings, y)


@pytest.mark.parametrize("bad", [np.nan, np.inf, None, pd.NA, "four"])
def test_a_bad_rating_is_named_by_its_row(Model, bad):
    ratings = y.astype(object)
    ratings.iloc[17] = bad
    with pytest.raises(ValueError, match=rf"row 17 \(index label {y.index[17]}\)"):
        Model().fit(X, ratings)


@pytest.mark.parametrize(
    ("rows", "ratings", "cause"),
    [
        (X, y[:-1], f"{len(X)} rows but y has {len(X) - 1}"),
        (X[:0], y[:0], "no rows"),
        ({"user": [1, 2], "item": [1]}, [3, 4], "differ in length"),
        ({"user": [1, None], "item": [1, 2]}, [3, 4], "row 1 of column 'user'"),
        (X["user"], y, "one row per rating"),
        (X, TRAIN[["rating", "truth"]], "one rating per row"),
    ],
)
def test_bad_input_names_its_cause_and_keeps_the_last_fit(Model, rows, ratings, cause):
    model = pickle.loads(pickle.dumps(fitted(Model)))
    with pytest.raises(ValueError, match=cause):
        model.fit(rows, ratings)
    assert np.array_equal(model.predict(TEST), fitted(Model).predict(TEST))


def test_a_missing_column_is_named(Model):
    with pytest.raises(ValueError, match=r"lacks the columns \['item'\]"):
        fitted(Model).predict(TEST[["user"]])


@pytest.mark.parametrize("bad", [-1, np.nan, "best"])
def test_a_bad_setting_is_named(Model, bad):
    others = {"random_state", "features", "groups", "users", "items"}
    for name in Model().get_params().keys() - others:
        with pytest.raises(ValueError, match=f"{name} must be .*{bad}"):
            Model(**{name: bad}).fit(X, y)


@pytest.mark.slow
def test_grid_search_picks_the_better_setting(Model):
    penalties = [name for name in Model().get_params() if name.endswith("penalty")]
    name, worse, better = (penalties[0], 1e6, 1) if penalties else ("rank", 0, 10)
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(Model(), {name: [worse, better]}, cv=folds).fit(X, y)
    assert search.best_params_ == {name: better}
