"""What `AlsFM` and `GibbsFM` share, and ALS itself."""

import signal
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from simulated import IDS, planted

import factorbook as fb
from factorbook.models.solvers import design as design_module
from factorbook.models.solvers.blocks import Moves, Prior, update_blocks_in_numpy
from factorbook.models.solvers.design import Design
from factorbook.models.solvers.fm import fm_predict
from factorbook.models.solvers.sweeper import Sweeper

FULL = fb.load_movielens().join(fb.load_films(), on="item")
SIDE = fb.Vectorizer(ids=IDS, sets=["genres"], numbers=["year"])
QUICK = {
    "als": lambda **more: fb.AlsFM(5, 3, 10, n_iter=3, **more),
    "gibbs": lambda **more: fb.GibbsFM(5, n_iter=8, **more),
}
both_models = pytest.mark.parametrize("quick", QUICK.values(), ids=QUICK)


@given(
    st.integers(0, 999),
    st.integers(0, 13),
    st.sampled_from([1, 9, 600]),
    st.booleans(),
    st.sampled_from(["none", "at first", "later"]),
)
def test_a_sweep_is_a_ridge_regression_for_each_column_in_turn(
    seed, rank, n, pairs, weighted
):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, 5), density=0.6, format="csr", rng=rng)
    if pairs:  # any two columns, so not always two separate fields
        X = sparse.csr_array(rng.permuted(np.tile([1.0, 1, 0, 0, 0], (n, 1)), axis=1))
    y, theta = rng.normal(size=n), rng.normal(0, 0.5, (5, rank + 1))
    m, lam = rng.normal(size=(2, rank + 1)), rng.uniform(5, 9, (2, rank + 1))
    field, fast = rng.integers(2, size=5), theta.astype("f4")
    c = np.ones(n) if weighted == "none" else rng.uniform(0, 2, n)
    design = Design(X, y + 9) if weighted == "later" else Design(X, y, c)
    if weighted == "none":
        design = Design(X, y)
    to_the_mean = Moves(np.zeros_like(fast), np.zeros(5, "f4"), 0.0)
    with Sweeper(design, rank, 1) as sweeper:
        sweeper.refresh(0.3, fast)
        if weighted == "later":
            sweeper.set_targets(design.arrange(y))
            sweeper.set_weights(design.arrange(c))
        sweeper.update(0.3, fast, 0.7, Prior(field, m, lam), to_the_mean)

    def predict(j, block):
        theta[j] = block
        return fm_predict(X, 0.3, theta[:, 0], theta[:, 1:])

    for j, g in enumerate(field):
        rest = predict(j, 0)
        H = np.column_stack([predict(j, unit) - rest for unit in np.eye(rank + 1)])
        A = 0.7 * (c * H.T) @ H + np.diag(lam[g])
        b = 0.7 * (c * H.T) @ (y - rest) + lam[g] * m[g]
        theta[j] = np.linalg.solve(A, b)
    assert np.allclose(fast, theta, atol=5e-3)


@given(st.integers(0, 999), st.floats(-0.9, 0), st.floats(-0.9, 0))
def test_a_move_takes_each_deviation_to_rho_times_itself_plus_noise(
    seed, rho, weight_rho
):
    rng = np.random.default_rng(seed)
    X, y = sparse.csr_array(np.ones((6, 2))), rng.normal(size=6)
    theta, noise = rng.normal(size=(2, 2, 4)).astype("f4")
    prior, moved = (
        Prior(np.zeros(2, int), np.zeros((1, 4)), np.ones((1, 4))),
        theta.copy(),
    )
    with Sweeper(Design(X, y), 3, 1) as sweeper:
        moves = Moves(noise, np.full(2, rho, "f4"), weight_rho)
        sweeper.update(0.0, moved, 1.0, prior, moves)

    h = np.append(1, theta[1, 1:])
    A = 6 * np.outer(h, h) + np.eye(4)
    centre, C = np.linalg.solve(A, h * np.sum(y - theta[1, 0])), np.linalg.cholesky(A)
    before, after = C.T @ (theta[0] - centre), C.T @ (moved[0] - centre)
    rhos = np.array([weight_rho, rho, rho, rho])
    assert np.allclose(
        after, rhos * before + np.sqrt(1 - rhos**2) * noise[0], atol=0.02
    )


@both_models
@pytest.mark.parametrize("features", [fb.Vectorizer(IDS), SIDE], ids=["ids", "side"])
@pytest.mark.slow
def test_any_number_of_threads_gives_the_same_model(quick, features, monkeypatch):
    def predictions(n_threads):
        model = quick(features=features, n_threads=n_threads)
        return model.fit(FULL, FULL["rating"]).predict(FULL[::50])

    alone = predictions(1)
    assert all(np.array_equal(alone, predictions(n)) for n in (2, 3, 8))
    monkeypatch.setattr(design_module, "LONGEST_CALL", 10**6)
    assert np.array_equal(alone, predictions(2))


def test_a_long_batch_is_cut_into_short_calls():
    design = Design(fb.Vectorizer(IDS).fit_transform(FULL), FULL["rating"].to_numpy())
    assert [len(spans) for spans in design.batches(2, rank=10)] == [2, 2]
    assert min(len(spans) for spans in design.batches(2, rank=500)) > 20


@both_models
def test_ctrl_c_stops_a_fit_and_leaves_the_last_one(quick, monkeypatch):
    model = quick().fit(FULL[IDS], FULL["rating"])
    before, n_threads, sweeps = model.predict(FULL[:9]), threading.active_count(), []
    refresh = Sweeper.refresh

    def press_ctrl_c_in_the_third_sweep(*arguments):
        sweeps.append(1)
        if len(sweeps) == 3:
            signal.raise_signal(signal.SIGINT)
        return refresh(*arguments)

    monkeypatch.setattr(Sweeper, "refresh", press_ctrl_c_in_the_third_sweep)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_iter=10**6).fit(FULL[IDS][::-1], FULL["rating"])
    signal.signal(signal.SIGINT, previous)
    assert len(sweeps) == 3 and threading.active_count() <= n_threads
    assert np.array_equal(model.predict(FULL[:9]), before)


@pytest.mark.parametrize("Model", [fb.SgdFM, fb.AlsFM, fb.GibbsFM, fb.MaskedNMF])
def test_a_fit_too_large_for_memory_is_refused_with_its_size(Model):
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB.*lower rank"):
        Model(rank=10**10).fit(FULL[IDS], FULL["rating"])


def test_als_lowers_its_loss_at_every_sweep():
    rows = FULL[:5000]
    y, losses = rows["rating"], []
    for n_iter in range(1, 7):
        model = fb.AlsFM(4, 3, 9, n_iter, fb.Vectorizer(IDS, ["genres"])).fit(rows, y)
        X = model.features_.transform(rows)
        e = fm_predict(X, model.w0_, model.w_, model.V_) - y
        penalty = 3 * np.sum(model.w_**2) + 9 * y.std(ddof=0) * np.sum(model.V_**2)
        losses.append(e @ e + penalty)
    assert np.all(np.diff(losses) < 0)


@pytest.mark.parametrize("penalty", [0, np.inf])
def test_als_survives_the_extreme_penalties(penalty):
    rows = FULL[:5000]
    model = fb.AlsFM(10, penalty, penalty, features=SIDE).fit(rows, rows["rating"])
    error = fb.rmse(rows["rating"], model.predict(rows))
    assert (
        error < 0.3 if penalty == 0 else np.isclose(error, rows["rating"].std(ddof=0))
    )


def test_als_takes_a_penalty_for_each_field():
    rows, penalties = planted(), {"user": 1, "item": 2}
    chosen = fb.AlsFM().fit(rows[IDS], rows["rating"])
    given = fb.AlsFM(10, chosen.weight_penalty_, chosen.factor_penalty_)
    assert np.array_equal(given.fit(rows[IDS], rows["rating"]).V_, chosen.V_)
    with pytest.raises(ValueError, match=r"must name the fields \['item'\]"):
        fb.AlsFM(factor_penalty=penalties).fit(rows[["item"]], rows["rating"])


@given(
    st.integers(0, 999), st.integers(0, 13), st.sampled_from([9, 600]), st.booleans()
)
def test_the_kernel_equals_its_numpy(seed, rank, n, pairs):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, 5), density=0.6, format="csr", rng=rng)
    if pairs:
        X = sparse.csr_array(rng.permuted(np.tile([1.0, 1, 0, 0, 0], (n, 1)), axis=1))
    y, c, theta = (
        rng.normal(size=n),
        rng.uniform(0, 2, n),
        rng.normal(0, 0.5, (5, rank + 1)),
    )
    m, lam = rng.normal(size=(2, rank + 1)), rng.uniform(5, 9, (2, rank + 1))
    prior, fast = Prior(rng.integers(2, size=5), m, lam), theta.astype("f4")
    noise, rho = rng.standard_normal(theta.shape, "f4"), -0.9 * rng.random(5, "f4")
    with Sweeper(Design(X, y, c), rank, 1) as sweeper:
        sweeper.refresh(0.3, fast)
        sweeper.update(0.3, fast, 0.7, prior, Moves(noise, rho, -0.3))
    update_blocks_in_numpy(X, y, c, 0.3, theta, 0.7, prior, Moves(noise, rho, -0.3))
    assert np.allclose(fast, theta, atol=2e-2)
