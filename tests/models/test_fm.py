from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from simulated import IDS, planted

import factorbook as fb
from factorbook.models.sgd_fm import sgd_epoch
from factorbook.models.solvers.fm import fm_predict

TRAIN, TEST = fb.split_random(planted())
FMS = [fb.SgdFM, fb.AlsFM, fb.GibbsFM]
every_fm = pytest.mark.parametrize("FM", FMS)


def random_problem(seed, n, p, rank):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, p), density=0.6, format="csr", rng=rng)
    return X, rng.normal(), rng.normal(size=p), rng.normal(size=(p, rank))


@given(st.integers(0, 999), st.integers(1, 8), st.integers(0, 4))
def test_the_fast_prediction_is_the_sum_over_pairs(seed, p, rank):
    X, w0, w, V = random_problem(seed, 5, p, rank)
    pairs = list(combinations(range(p), 2))
    slow = [
        w0 + w @ x + sum(V[j] @ V[k] * x[j] * x[k] for j, k in pairs)
        for x in X.toarray()
    ]
    assert np.allclose(fm_predict(X, w0, w, V), slow)


@given(st.integers(0, 999))
def test_one_sgd_step_follows_the_gradient(seed):
    X, w0, w, V = random_problem(seed, 1, 5, 3)
    used, rate = (X.toarray()[0] != 0), 1e-8

    def loss(theta):
        w, V = theta[1:6], theta[6:].reshape(5, 3)
        penalty = 0.3 * np.sum(w[used] ** 2) + 0.7 * np.sum(V[used] ** 2)
        return (fm_predict(X, theta[0], w, V)[0] - 2) ** 2 + penalty

    before = np.concatenate([[w0], w, V.ravel()])
    slopes = [(loss(before + h) - loss(before - h)) / 2e-5 for h in 1e-5 * np.eye(21)]
    w0, _ = sgd_epoch(
        X.indptr.astype(np.uintp), X.indices.astype(np.uint32), X.data, np.array([2.0]),
        np.zeros(1, np.uintp), w0, w, V, np.full(5, 0.3), np.full(5, 0.7), rate,
    )  # fmt: skip
    after = np.concatenate([[w0], w, V.ravel()])
    assert np.allclose((before - after) / rate, slopes, atol=1e-4)


@pytest.mark.parametrize("rate", [2, 1e3, 1e300])
def test_divergence_names_the_learning_rate(rate):
    with pytest.raises(ValueError, match=r"diverged.*learning_rate="):
        fb.SgdFM(learning_rate=rate).fit(TRAIN[IDS], TRAIN["rating"])


@every_fm
def test_a_sparse_matrix_gives_the_same_model_as_its_table(FM):
    vectorizer = fb.Vectorizer().fit(TRAIN[IDS])
    on_table = FM().fit(TRAIN[IDS], TRAIN["rating"])
    on_matrix = FM().fit(vectorizer.transform(TRAIN).tocsc(), TRAIN["rating"])
    predictions = on_matrix.predict(vectorizer.transform(TEST))
    assert fb.rmse(on_table.predict(TEST), predictions) < 0.05


@every_fm
@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_feature_near_1e9_is_used_and_does_no_harm(FM, as_matrix):
    rows = planted()
    rows["time"] = np.random.default_rng(1).uniform(0.5e9, 1.5e9, len(rows))
    rows[["rating", "truth"]] += (rows[["time"]].to_numpy() - 1e9) / 5e8
    train, test = fb.split_random(rows)
    if as_matrix:
        ids = fb.Vectorizer().fit(train[IDS])
        X, X_test = (
            sparse.hstack([ids.transform(t), t[["time"]].to_numpy()])
            for t in (train, test)
        )
        model = FM().fit(X, train["rating"])
    else:
        features = fb.Vectorizer(ids=IDS, numbers=["time"])
        model, X_test = FM(features=features).fit(train, train["rating"]), test
    assert fb.rmse(test["truth"], model.predict(X_test)) < 0.25


@every_fm
def test_genres_predict_a_film_that_nobody_rated(FM):
    rows = planted(taste=0, offsets=0.1)
    rows["genres"] = np.where(rows["item"] % 2, "Drama|War", "Comedy")
    rows[["rating", "truth"]] += rows[["item"]].to_numpy() % 2
    old, new = rows[rows["item"] < 130], rows[rows["item"] >= 130]
    features = fb.Vectorizer(ids=IDS, sets=["genres"])
    model = FM(features=features).fit(old, old["rating"])
    assert fb.rmse(new["truth"], model.predict(new)) < 0.2
    assert not hasattr(features, "fields_")


@every_fm
def test_the_rating_is_refused_as_a_feature(FM):
    with pytest.raises(ValueError, match="'rating' of X is the rating itself"):
        FM().fit(TRAIN, TRAIN["rating"])


@every_fm
def test_a_bad_matrix_names_its_cause(FM):
    with pytest.raises(ValueError, match="nan in row 2, column 1"):
        FM().fit(sparse.csr_array([[1, 0], [0, 0], [0, np.nan]]), [1, 2, 3])
    model = FM().fit(sparse.eye_array(3), [1, 2, 3])
    with pytest.raises(ValueError, match="4 columns, but the fit had 3"):
        model.predict(sparse.eye_array(4))
    with pytest.raises(TypeError, match="fitted on a matrix"):
        model.predict(TEST)


@pytest.mark.parametrize("FM", [fb.SgdFM, fb.AlsFM])
def test_factors_come_by_the_users_own_ids(FM):
    model = FM(rank=2).fit(TRAIN[IDS], TRAIN["rating"])
    U, V = model.factors("user"), model.factors("item")
    taste = np.sum(U.loc[TEST["user"]].to_numpy() * V.loc[TEST["item"]].to_numpy(), 1)
    linear = model.w0_ + model.features_.transform(TEST) @ model.w_
    assert np.allclose(
        np.clip(linear + taste, *model.rating_range_), model.predict(TEST)
    )
    with pytest.raises(ValueError, match="'film' is not among"):
        model.factors("film")
