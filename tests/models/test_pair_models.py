import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, planted
from sklearn.linear_model import Ridge

import factorbook as fb
from factorbook.models.masked_nmf import centre_for, fit_nmf, nmf_predict

ROWS = planted()
X, y = ROWS[IDS], ROWS["rating"]


@pytest.mark.parametrize("penalty", [0.5, 3, 100])
def test_the_baseline_is_ridge_regression(penalty):
    model = fb.Baseline(penalty).fit(X, y)
    ridge = Ridge(penalty, fit_intercept=False, tol=1e-10)
    ridge.fit(fb.Vectorizer().fit_transform(X), y - y.mean())
    offsets = np.concatenate([model.user_offsets_, model.item_offsets_])
    assert np.allclose(offsets, ridge.coef_, atol=1e-3)


@pytest.mark.parametrize("Model", [fb.Baseline, fb.MaskedNMF])
def test_three_unnamed_columns_are_ambiguous(Model):
    with pytest.raises(ValueError, match="'user' and 'item', or just two"):
        Model().fit(ROWS.set_axis(list("abcd"), axis=1), y)


@given(st.integers(0, 999), st.sampled_from([0, 0.5, 5]), st.sampled_from([0, 3]))
def test_no_sweep_of_nmf_raises_the_loss(seed, penalty, sparsity):
    rng = np.random.default_rng(seed)
    user, item, r = (
        rng.integers(6, size=20),
        rng.integers(5, size=20),
        rng.random(20) * 5,
    )
    c, losses = centre_for(r.mean(), 2), []
    for n_sweeps in range(5):
        U, V = fit_nmf(
            user, item, r, (6, 5), 2, float(penalty), float(sparsity), n_sweeps,
            np.random.default_rng(seed),
        )  # fmt: skip
        entries = np.vstack([U, V])
        assert entries.min() >= 0
        errors = nmf_predict(user, item, U, V) - r
        losses.append(
            errors @ errors + np.sum(penalty * (entries - c) ** 2 + sparsity * entries)
        )
    assert np.all(np.diff(losses) <= 1e-9) and losses[-1] < losses[0]


def test_nmf_is_a_pure_product_and_ignores_empty_cells():
    sparse_rows = planted(density=0.2, taste=0)
    model = fb.MaskedNMF().fit(sparse_rows, sparse_rows["rating"])
    product = (model.user_factors_ @ model.item_factors_.T).stack()
    assert product.mean() == pytest.approx(sparse_rows["rating"].mean(), abs=0.1)
    assert np.allclose(
        model.predict(product.index.to_frame()), product.clip(*model.rating_range_)
    )


def test_sparsity_puts_entries_at_zero():
    plain, thinned = (fb.MaskedNMF(penalty=0.1, sparsity=s).fit(X, y) for s in (0, 10))
    assert (
        np.mean(plain.item_factors_ == 0)
        < 0.1
        < 0.5
        < np.mean(thinned.item_factors_ == 0)
    )


def test_nmf_names_a_negative_rating():
    with pytest.raises(ValueError, match=r"row 4 is negative \(-2\)"):
        fb.MaskedNMF().fit(X, y.mask(y.index == 4, -2))
