"""What an FM makes of the X and the weights that it is given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from simulated import IDS, planted
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import factorbook as fb

TRAIN, TEST = fb.split_random(planted().assign(year=lambda t: 1900 + t["item"] % 9))
y = TRAIN["rating"]
QUICK = {
    "sgd": lambda: fb.SgdFM(2, 1, 1, n_iter=5),
    "als": lambda: fb.AlsFM(2, 1, 1, n_iter=5),
    "gibbs": lambda: fb.GibbsFM(2, 20),
}
every_fm = pytest.mark.parametrize("quick", QUICK.values(), ids=QUICK)
weighted_fms = pytest.mark.parametrize("quick", [QUICK["als"], QUICK["gibbs"]])


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_scaled_measurements_are_numbers(output):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    X, X_test, y, y_test = train_test_split(X, y, random_state=1)
    scaler = StandardScaler().set_output(transform=output)
    dense = make_pipeline(scaler, fb.GibbsFM()).fit(X, y)
    rows, test_rows = (sparse.csr_array(scaler.transform(t)) for t in (X, X_test))
    assert np.array_equal(
        dense.predict(X_test), fb.GibbsFM().fit(rows, y).predict(test_rows)
    )
    assert dense.score(X_test, y_test) > 0.4


@every_fm
@pytest.mark.parametrize("year", ["drop", "passthrough", StandardScaler()])
def test_a_dense_one_hot_matrix_equals_the_sparse_one(quick, year):
    steps = [("ids", OneHotEncoder(), IDS), ("year", year, ["year"])]
    as_dense, as_sparse = (
        make_pipeline(ColumnTransformer(steps, sparse_threshold=threshold), quick())
        .fit(TRAIN, y)
        .predict(TEST)
        for threshold in (0, 1)
    )
    assert np.array_equal(as_dense, as_sparse)


@every_fm
def test_ids_beside_fractions_and_flags_stay_ids(quick):
    rows = TRAIN[IDS].assign(
        x=np.linspace(0, 1, len(y)), a=y.index % 2, b=1 - y.index % 2
    )
    for X in (rows, rows.to_numpy(), rows.to_numpy().tolist()):
        widths = [len(field) for field in quick().fit(X, y).features_.fields_.values()]
        assert widths == [60, 40, 1, 2, 2]


@pytest.mark.parametrize("Model", [fb.Baseline, fb.MaskedNMF])
def test_a_model_of_pairs_refuses_fractions(Model):
    with pytest.raises(ValueError, match="holds fractions"):
        Model().fit(StandardScaler().fit_transform(TRAIN[IDS]), y)


@every_fm
@pytest.mark.parametrize(
    "extra",
    [
        {"timestamp": y.index % 50},
        {"when": pd.to_datetime(y.index % 50, unit="D")},
        {"review": [f"r{n}" for n in y.index]},
    ],
    ids=list,
)
def test_a_time_or_a_serial_number_left_in_x_is_not_fitted(quick, extra):
    model = quick().fit(TRAIN[IDS].assign(**extra), y)
    assert np.array_equal(model.predict(TEST), quick().fit(TRAIN[IDS], y).predict(TEST))


@pytest.mark.parametrize("name", ["rating", "verdict"])
@pytest.mark.parametrize(
    "disguise",
    [
        lambda stars: stars.astype("category"),
        lambda stars: stars.astype(str),
        lambda stars: stars.astype(object),
        lambda stars: stars.astype("Float64").mask(stars.index == stars.index[3]),
        lambda stars: stars * 20 + 1,
        lambda stars: stars.map("{:g} stars".format),
    ],
    ids=range(6),
)
def test_the_rating_is_refused_in_any_disguise(name, disguise):
    stars = (2 * y).round() / 2
    with pytest.raises(ValueError, match=f"'{name}' of X is the rating itself"):
        fb.GibbsFM().fit(TRAIN[IDS].assign(**{name: disguise(stars)}), stars)


@pytest.mark.parametrize("down_and_up", [("down", "up"), (-1, 1), (0.5, 4.5)])
def test_a_thumb_is_refused_in_any_disguise_unless_it_could_be_chance(down_and_up):
    def fit(is_up):
        rows = TRAIN[IDS].assign(thumb=np.array(down_and_up)[is_up.astype(int)])
        return QUICK["als"]().fit(rows, is_up.astype(float))

    with pytest.raises(ValueError, match="'thumb' of X is the rating itself"):
        fit(y > y.median())
    assert "thumb" in fit(y == y.max()).roles_.attributes


@given(st.integers(0, 999))
def test_in_als_a_weight_is_that_many_copies_of_the_row(seed):
    rows, rng = TRAIN[::9], np.random.default_rng(seed)
    weights = rng.integers(4, size=len(rows))
    copies = rows.iloc[np.repeat(range(len(rows)), weights)]
    encode = fb.Vectorizer(IDS).fit(copies).transform  # in a table, copies would merge
    weighted = QUICK["als"]().fit(encode(rows), rows["rating"], weights)
    repeated = QUICK["als"]().fit(encode(copies), copies["rating"])
    asked = encode(TEST)
    assert np.allclose(weighted.predict(asked), repeated.predict(asked), atol=2e-3)


def test_in_the_sampler_a_weight_is_that_many_copies_of_the_row():
    weights = np.random.default_rng(0).integers(4, size=len(y))
    copies, model = TRAIN.iloc[np.repeat(range(len(y)), weights)], fb.GibbsFM(2, 800)
    encode = fb.Vectorizer(IDS).fit(copies).transform
    weighted = model.fit(encode(TRAIN), y, weights).predict_draws(encode(TEST))
    noise = model.noise_sd_draws().mean()
    repeated = model.fit(encode(copies), copies["rating"]).predict_draws(encode(TEST))
    spread = repeated.std(axis=0).mean()
    assert fb.rmse(weighted.mean(axis=0), repeated.mean(axis=0)) < 0.2 * spread
    assert weighted.std(axis=0).mean() == pytest.approx(spread, rel=0.05)
    assert noise == pytest.approx(model.noise_sd_draws().mean(), rel=0.01)


@weighted_fms
def test_a_row_of_weight_zero_has_no_say(quick):
    spoiled = pd.concat([TRAIN[:9].assign(user="troll", rating=1e6), TRAIN])
    model = quick().fit(spoiled[IDS], spoiled["rating"], [0] * 9 + [1] * len(y))
    assert np.array_equal(model.predict(TEST), quick().fit(TRAIN[IDS], y).predict(TEST))


@pytest.mark.parametrize("FM", [fb.AlsFM, fb.GibbsFM])
def test_with_default_settings_light_weights_discount_noisy_rows(FM):
    is_noisy = np.arange(len(y)) % 3 == 0
    noisy = y + is_noisy * np.random.default_rng(0).normal(0, 2, len(y))
    plain, weighted = (
        fb.rmse(TEST["truth"], FM().fit(TRAIN[IDS], noisy, weights).predict(TEST))
        for weights in (None, np.where(is_noisy, 0.01, 1))
    )
    assert weighted < 0.6 * plain


@weighted_fms
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1], "3 rows but sample_weight has 2"),
        ([1, -2, 1], "row 1 is negative"),
        ([1, 1, np.nan], "sample_weight in row 2"),
        ([0, 0, 0], "Every sample_weight is zero"),
        ([0.2, 0.3, 0.5], "adds up to 1, .* by their mean"),
    ],
)
def test_a_bad_weight_is_named(quick, weights, cause):
    with pytest.raises(ValueError, match=cause):
        quick().fit(TRAIN[IDS][:3], y[:3], weights)
