import pickle

import arviz as az
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from simulated import IDS, few_rows, planted
from sklearn.feature_extraction import FeatureHasher

import factorbook as fb
from factorbook.models.predictive import mixture_interval
from factorbook.models.solvers.chain import sweeps_to_keep

TRAIN, TEST = fb.split_random(planted(), 0.4)
X, y = TRAIN[IDS], TRAIN["rating"]
MODEL = fb.GibbsFM().fit(X, y)


def test_a_prediction_is_the_average_of_the_draws():
    draws = MODEL.predict_draws(TEST)
    assert draws.shape == (175, len(TEST))
    assert np.allclose(draws.mean(axis=0).clip(y.min(), y.max()), MODEL.predict(TEST))
    last = fb.rmse(TEST["truth"], draws[-1])
    assert fb.rmse(TEST["truth"], MODEL.predict(TEST)) < 0.85 * last


def test_the_noise_and_each_fields_spread_are_learned():
    rows = planted(200, 200, 0.2, offsets=0, taste=0, noise=0.5)
    offsets = np.random.default_rng(1).normal(size=(2, 300)) * [[2], [0.3]]
    rows["rating"] += offsets[0, rows["user"]] + offsets[1, rows["item"]]
    posterior = fb.GibbsFM(1).fit(rows[IDS], rows["rating"]).to_arviz().posterior
    assert float(posterior["noise_sd"].mean()) == pytest.approx(0.5, rel=0.05)
    found = posterior["weight_sd"].mean(["chain", "draw"]).sel(field=IDS)
    assert found.to_numpy() == pytest.approx([2, 0.3], rel=0.2)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_as_stated(level):
    train, test = fb.split_random(planted(150, 100, noise=0.5), 0.4)
    model = fb.GibbsFM().fit(train[IDS], train["rating"])
    low, high = model.predict_interval(test, level)
    assert test["rating"].between(low, high).mean() == pytest.approx(level, abs=0.03)


def test_intervals_cover_real_ratings(ua):
    train, test = ua
    model = fb.GibbsFM().fit(train[IDS], train["rating"])
    assert 0.87 < test["rating"].between(*model.predict_interval(test)).mean() < 0.93


@pytest.mark.parametrize("level", [0, 1, 90, np.nan, "90%"])
def test_a_bad_level_is_named(level):
    with pytest.raises(ValueError, match=f"level must be .*{level}"):
        MODEL.predict_interval(TEST, level)


@given(st.integers(0, 999), st.floats(0.01, 0.99), st.integers(1, 9))
def test_a_mixtures_interval_leaves_equal_tails(seed, level, n_draws):
    rng = np.random.default_rng(seed)
    means, sds = rng.normal(0, 5, (n_draws, 4)), rng.uniform(0.1, 2, n_draws)
    for end, sign in zip(mixture_interval(means, sds, level), (-1, 1), strict=True):
        below = stats.norm(means, sds[:, None]).cdf(end).mean(axis=0)
        assert below == pytest.approx((1 + sign * level) / 2, abs=1e-3)


def test_each_unknown_id_widens_the_interval():
    known = TEST[IDS].astype(object)
    rows = [known, known.assign(user="new"), known.assign(item="new")]
    rows = pd.concat([*rows, known.assign(user="new", item="new")])
    low, high = MODEL.predict_interval(rows, 0.5)
    known, new_user, new_item, both = (high - low).reshape(4, -1).mean(axis=1)
    assert (
        1.5 * known < min(new_user, new_item) and max(new_user, new_item) < 1.2 * both
    )


def test_rows_in_several_blocks_are_predicted_as_in_one():
    many = pd.concat([TEST] * 15)
    assert np.array_equal(MODEL.predict(many), np.tile(MODEL.predict(TEST), 15))


@pytest.mark.parametrize("draws_mb", [500, 0.1])
@pytest.mark.parametrize("parts", [(3, 97), (40, 35, 25)])
def test_a_resumed_chain_equals_one_long_run(parts, draws_mb):
    model = fb.GibbsFM(n_iter=parts[0], draws_mb=draws_mb).fit(X, y)
    for n_iter in parts[1:]:
        model = pickle.loads(pickle.dumps(model)).resume(X, y, n_iter)
    whole = fb.GibbsFM(n_iter=100, draws_mb=draws_mb).fit(X, y)
    assert model.n_iter_ == 100
    assert np.array_equal(model.predict_draws(TEST), whole.predict_draws(TEST))


def test_resuming_on_other_data_is_refused():
    for other in [(X, y + 1), (X[::-1], y[::-1]), (X[1:], y[1:])]:
        with pytest.raises(ValueError, match="the rows and ratings that fit had"):
            MODEL.resume(*other, 10)


@given(st.integers(1, 900), st.integers(0, 900), st.integers(3, 99))
def test_a_longer_chain_wants_no_draw_that_was_dropped(n, more, max_draws):
    short, long = sweeps_to_keep(n, max_draws), sweeps_to_keep(n + more, max_draws)
    assert 1 <= len(short) <= max_draws
    assert {sweep for sweep in long if sweep <= n} <= set(short)


def test_the_draws_keep_to_their_budget():
    model = fb.GibbsFM(draws_mb=0.2).fit(X, y)
    sizes = [part.nbytes for part in model.posterior_.draws]
    assert 0.2e6 / 3 < sum(sizes) <= 0.2e6
    with pytest.raises(ValueError, match=r"draws_mb must be at least 0\.01"):
        fb.GibbsFM(draws_mb=0.001).fit(X, y)


def test_several_chains_go_to_arviz_and_agree():
    models = [fb.GibbsFM(n_iter=1000, random_state=seed).fit(X, y) for seed in range(4)]
    traces = fb.chains_to_arviz(models, TEST[:5])
    assert traces.posterior["prediction"].shape == (4, 875, 5)
    assert az.rhat(traces)["prediction"].max() < 1.03
    with pytest.raises(ValueError, match="same data, rank and number of sweeps"):
        fb.chains_to_arviz([models[0], MODEL])


def test_the_fields_of_a_sparse_matrix_are_found_or_given():
    vectorizer = fb.Vectorizer().fit(X)
    matrix, unseen = vectorizer.transform(X), {"user": [100, -1], "item": [-1, 100]}
    rows = vectorizer.transform(unseen)
    for groups in (None, ["u"] * 60 + ["i"] * 40):
        model = fb.GibbsFM(groups=groups).fit(matrix, y)
        assert np.array_equal(
            model.posterior_.draws.theta, MODEL.posterior_.draws.theta
        )
        # A matrix does not say which are the items, so they keep their prior's level.
        moved = MODEL.sd_ * MODEL.posterior_.unknown_offsets[::-1]
        assert np.allclose(model.predict(rows) + moved, MODEL.predict(unseen))
        # A matrix does not spell its unknown ids, so they get other draws.
        ends = model.predict_interval(rows), MODEL.predict_interval(unseen)
        assert np.allclose(*ends, atol=0.2 * np.ptp(ends[0], axis=0))


def test_bad_groups_are_named():
    with pytest.raises(ValueError, match=r"each of the 3 columns of X.*\(2,\)"):
        fb.GibbsFM(groups=[1, 2]).fit(sparse.eye_array(3), [1, 2, 3])
    with pytest.raises(ValueError, match="groups= is for a design matrix"):
        fb.GibbsFM(groups=[1, 2]).fit(X, y)


@pytest.mark.parametrize("users", [[f"new {n}" for n in range(100)], [None] * 100])
def test_different_unknown_ids_get_independent_draws(users):
    draws = MODEL.predict_draws({"user": users, "item": [100] * 100})
    assert draws.mean(axis=1).std() < 0.25 * draws.std(axis=0).mean()


def test_one_unknown_id_gets_the_same_draws_wherever_it_stands():
    rows = pd.DataFrame({"user": ["Ada", "Bo", "Ada"], "item": 100})
    ada, bo, again = MODEL.predict_draws(rows).T
    assert np.array_equal(ada, again) and not np.array_equal(ada, bo)
    assert np.array_equal(MODEL.predict_draws(rows[1:2])[:, 0], bo)


def test_the_factors_give_the_taste_that_the_draws_agree_on():
    U, V = MODEL.factors("user"), MODEL.factors("item")
    every_pair = pd.MultiIndex.from_product([U.index, V.index]).to_frame()
    table = MODEL.predict_unclipped(every_pair).reshape(len(U), len(V))
    taste = table - table.mean(axis=0) - table.mean(axis=1)[:, None] + table.mean()
    products = (U - U.mean()).to_numpy() @ (V - V.mean()).to_numpy().T
    assert U.shape == (60, 10) and (products - taste).std() < 0.1 * taste.std()


def test_a_model_that_fell_back_on_offsets_keeps_its_shapes_and_its_promises():
    train, test = few_rows(0)
    rows, ratings = train[IDS], train["rating"]
    chains = fb.fit_chains(fb.GibbsFM(), rows, ratings, 2)
    assert [model.rank_ for model in chains] == [0, 0]
    assert chains[0].draws_[0].theta.shape == (40, 11)
    assert not chains[0].factors("item").any(axis=None)
    assert "factor_sd" not in fb.chains_to_arviz(chains).posterior
    resumed = fb.GibbsFM(n_iter=50, random_state=chains[0].random_state)
    resumed.fit(rows, ratings).resume(rows, ratings, 150)
    assert np.array_equal(resumed.predict_draws(test), chains[0].predict_draws(test))
    person = fb.fold_in(resumed, train[train["user"] == 100])
    assert np.ptp(person.predict_interval(test), axis=0).min() > 1


@pytest.mark.slow
@pytest.mark.parametrize("rank", [0, 10])
def test_default_draws_are_fit_for_spreads_and_tails_and_the_noise_has_settled(rank):
    train, test = fb.split_random(fb.load_movielens())
    chains = fb.fit_chains(fb.GibbsFM(rank), train[IDS], train["rating"])
    posterior = fb.chains_to_arviz(chains, test[::100]).posterior
    for method in ("sd", "tail"):
        ess = az.ess(posterior, method=method, var_names="prediction")["prediction"]
        assert ess.median() > 4 * 140, method
    noise = posterior["noise_sd"].to_numpy()
    assert abs(noise[:, :10].mean() - noise[:, 75:].mean()) < noise[:, 75:].std()


@pytest.mark.parametrize(
    "model",
    [
        fb.GibbsFM(2, 400),
        fb.GibbsFMClassifier(2, 400),
        fb.AlsFM(2, 1, 1),
        fb.SgdFM(2, 1, 1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_empty_columns_cost_nothing_and_change_nothing(model, tmp_path):
    def spread_out(matrix):
        entries = matrix.data, 10_007 * matrix.indices, matrix.indptr
        return sparse.csr_array(entries, (matrix.shape[0], 2**20))

    def answers(rows):
        return getattr(model, "predict_proba", model.predict)(rows)

    encode, stars = fb.Vectorizer(IDS).fit(X).transform, y.round()
    strangers = encode(TEST.assign(item="new"))
    model.fit(encode(X), stars)
    wanted, for_strangers = answers(encode(TEST)), answers(strangers)
    model.fit(spread_out(encode(X)), stars)
    assert np.array_equal(answers(spread_out(encode(TEST))), wanted)

    # An entry in a column that the fit never saw is an unknown id of its field.
    n = len(TEST)
    unseen = sparse.csr_array((np.ones(n), (range(n), [2**20 - 1] * n)), (n, 2**20))
    if model.posterior_:
        assert model.posterior_.draws.theta.shape[:2] == (350, 100)
        fb.save(model, tmp_path / "model.npz")
        model = fb.load(tmp_path / "model.npz")
    assert np.allclose(
        answers(spread_out(strangers) + unseen), for_strangers, atol=1e-4
    )


def test_a_hashed_chain_resumes_as_one_long_run():
    rows = ([f"u{user}", f"i{item}"] for user, item in X.to_numpy())
    hashed = FeatureHasher(input_type="string").transform(rows)
    resumed = fb.GibbsFM(2, 20).fit(hashed, y).resume(hashed, y, 20)
    whole = fb.GibbsFM(2, 40).fit(hashed, y)
    assert np.array_equal(resumed.predict_draws(hashed), whole.predict_draws(hashed))
