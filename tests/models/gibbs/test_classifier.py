"""GibbsFMClassifier, and the ordered likelihood under it."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr
from simulated import IDS, planted
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import factorbook as fb
from factorbook.models.solvers import ordered

CUTS, WORDS = np.array([4.2, 4.5, 5.5]), ["poor", "fair", "good", "superb"]
ROWS = planted(100, 60, noise=0.5)
ROWS["stars"] = np.searchsorted(CUTS, ROWS["rating"])
TRAIN, TEST = fb.split_random(ROWS)
X, STARS = TRAIN[IDS], TRAIN["stars"]
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def quick(**settings):
    return fb.GibbsFMClassifier(**{"rank": 2, "n_iter": 30} | settings)


@cache
def fitted():
    return fb.GibbsFMClassifier().fit(X, STARS)


@given(st.floats(-60, 60), st.floats(0.05, 3), st.sampled_from([0.01, 1, np.inf]))
def test_a_hidden_score_is_a_truncated_normal_however_far_out(y_hat, sd, width):
    n, uniform = 400, (np.arange(400, dtype="f") + 0.5) / 400
    z, edges = uniform.copy(), np.array([0, width])
    y_hats, sds = np.full(n, y_hat, "f"), np.full(n, sd, "f")
    ordered.draw_scores(0, n, np.zeros(n, "u1"), edges, y_hats, sds, z)
    exact = stats.truncnorm(*((edges - y_hat) / sd), y_hat, sd)
    assert np.abs(exact.cdf(np.sort(z)) - uniform).max() < 0.02


def test_the_tables_of_phi_are_as_close_as_they_say():
    x = np.random.default_rng(0).uniform(-10, 10, 5000)
    found = np.array([ordered.phi(one) for one in x])
    assert np.allclose(found, ndtr(x), atol=5e-7, rtol=0)
    assert np.allclose(found, ndtr(x), atol=0, rtol=2e-4)
    back = np.array([ordered.inverse_phi(one) for one in ndtr(x[x < 6])])
    assert np.allclose(back, x[x < 6], atol=2e-4, rtol=0)


def test_planted_thresholds_and_chances_are_recovered():
    assert np.allclose(np.diff(fitted().thresholds_), np.diff(CUTS) / 0.5, rtol=0.1)
    below = ndtr((CUTS - TEST["truth"].to_numpy()[:, None]) / 0.5)
    truth = np.diff(below, prepend=0, append=1)
    found = fitted().predict_proba(TEST)
    assert np.abs(found - truth).mean() < 0.08 and np.allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(
    "labels",
    [[False, True], [0, 1], [-1.0, 1.0], [0.5, 4.5], ["no", "yes"]],
    ids=str,
)
@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, pd.array])
def test_two_classes_may_have_any_labels(labels, kind):
    y = kind([labels[int(one)] for one in STARS > 1])
    model = quick().fit(X, y)
    assert model.classes_.tolist() == labels
    assert np.array_equal(
        model.predict_proba(TEST), quick().fit(X, STARS > 1).predict_proba(TEST)
    )
    assert model.score(X, y) == np.mean(model.predict(X) == np.asarray(y)) > 0.7


def test_an_ordered_categorical_keeps_its_order_and_suits_scikit_learns_scores():
    words = pd.Categorical(np.take(WORDS, STARS), ["unused", *WORDS], ordered=True)
    model = fb.GibbsFMClassifier().fit(X, words)
    assert model.order_.tolist() == WORDS and model.classes_.tolist() == sorted(WORDS)
    assert log_loss(np.take(WORDS, TEST["stars"]), model.predict_proba(TEST)) == (
        pytest.approx(log_loss(TEST["stars"], fitted().predict_proba(TEST)))
    )
    assert (
        model.predict(TEST).tolist() == np.take(WORDS, fitted().predict(TEST)).tolist()
    )


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (np.take(WORDS, STARS), "4 classes .* have no order"),
        (pd.Categorical(np.take(WORDS, STARS)), "have no order"),
        (STARS * 0, "one class"),
        (TRAIN["rating"], "looks continuous"),
        (STARS.mask(np.arange(len(X)) == 17), r"label in row 17 \(index label"),
        (STARS.astype(object).replace(0, "none"), "all numbers or all text"),
        (STARS[1:], "rows but y has"),
        (TRAIN[["stars", "truth"]], "one label per row"),
    ],
    ids=range(8),
)
def test_bad_labels_name_their_cause_and_keep_the_last_fit(y, cause):
    model = pickle.loads(pickle.dumps(fitted()))
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y)
    assert np.array_equal(model.predict_proba(TEST), fitted().predict_proba(TEST))


def test_the_label_is_refused_as_a_feature():
    with pytest.raises(ValueError, match="'stars' of X is the rating itself"):
        quick().fit(TRAIN[[*IDS, "stars"]], STARS)


def test_classes_with_no_order_can_go_one_against_the_rest():
    words = np.take(WORDS, STARS)
    assert OneVsRestClassifier(quick()).fit(X, words).score(X, words) > 0.5


@pytest.mark.slow
def test_scoring_pipelines_and_calibration_work():
    y, encode = STARS > 1, make_column_transformer((OneHotEncoder(), IDS))
    for model in (
        quick(),
        make_pipeline(encode, quick()),
        CalibratedClassifierCV(quick(), cv=FOLDS),
    ):
        assert cross_val_score(model, X, y, scoring="roc_auc", cv=FOLDS).min() > 0.7


@pytest.mark.slow
def test_on_measurements_it_is_not_far_behind_logistic_regression():
    ours, theirs = (
        cross_val_score(
            make_pipeline(StandardScaler(), model),
            *load_breast_cancer(return_X_y=True), scoring="neg_log_loss", cv=FOLDS,
        ).mean()
        for model in (fb.GibbsFMClassifier(), LogisticRegression())
    )  # fmt: skip
    assert ours > theirs - 0.05


@pytest.mark.slow
def test_rare_clicks_are_calibrated():
    train, test = fb.split_random(planted(300, 150, density=0.5, noise=0.5))
    clicked, later = (rows["rating"] > 6.9 for rows in (train, test))
    q = fb.GibbsFMClassifier().fit(train[IDS], clicked).predict_proba(test)[:, 1]
    assert clicked.mean() < 0.02 and q.mean() == pytest.approx(later.mean(), rel=0.25)
    assert log_loss(later, q) < 0.85 * log_loss(later, np.full(len(q), clicked.mean()))


@pytest.mark.parametrize("Model", [fb.GibbsFMClassifier, fb.HierarchicalFM])
@pytest.mark.slow
def test_the_factors_do_not_vanish_on_sparse_answers(Model):
    train, test = fb.split_random(planted(400, 200, density=0.1, noise=0.3))
    liked, later = (rows["rating"] > 5 for rows in (train, test))
    with_factors, without = (
        Model(rank=rank).fit(train[IDS], liked) for rank in (10, 0)
    )
    hits = [np.mean((m.predict(test) > 0.5) == later) for m in (with_factors, without)]
    assert hits[0] > hits[1] + 0.04


def test_an_unknown_id_is_integrated_out():
    rows = pd.DataFrame({"user": [*range(-600, 0)], "item": [100, -1] * 300})
    model = fitted()
    drawn = model.posterior_.predict_draws(model._encode(rows.assign(item=100)), 1)
    expected = ndtr(model._thresholds[:, :1] - drawn).mean()
    found = model.predict_proba(rows)
    assert found[0, 0] == pytest.approx(expected, abs=0.005)
    assert np.allclose(found[1], np.bincount(STARS) / len(X), atol=0.04)


def test_a_number_that_overflows_is_named_by_its_row():
    numbers = np.random.default_rng(0).normal(size=(50, 2))
    model = quick().fit(numbers, numbers[:, 0] > 0)
    with pytest.raises(ValueError, match=r"Row 1 of X .* overflows"):
        model.predict_proba([[0.5, 0.5], [1e60, 1e60]])
    assert ordered.phi(np.nan) < 1e-20


@pytest.mark.slow
def test_threads_change_nothing():
    rows = planted(300, 150)
    one, two = (
        quick(n_threads=n, n_iter=8).fit(rows[IDS], rows["rating"].round())
        for n in (1, 2)
    )
    assert np.array_equal(one.predict_proba(rows), two.predict_proba(rows))


def test_a_list_goes_by_the_hidden_score():
    found = fb.recommend(fitted(), TRAIN, 100, n=15)
    top = fitted().predict_proba(found.assign(user=100))[:, -1]
    assert stats.spearmanr(found["score"], top).statistic > 0.95
