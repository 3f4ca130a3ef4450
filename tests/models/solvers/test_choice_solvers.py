"""Each solver for choices equals the few lines of NumPy that define it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from factorbook.common.resources import one_blas_thread
from factorbook.models.solvers import ease, implicit, sequence

seeds, sizes = st.integers(0, 999), st.integers(2, 14)


def strengths(seed, m, n, density=0.4):
    rng = np.random.default_rng(seed)
    X = (rng.random((m, n)) < density) * rng.choice([0.5, 1, 2], (m, n))
    X[0, 0] = 1
    return X.astype(np.float32)


def written_out(X, penalty):
    rows = np.maximum(X.sum(1, dtype=float), 1)[:, None] ** -ease.USER_POWER
    counts = np.maximum(X.sum(0, dtype=float), 1)
    N = rows * X * counts**-ease.ITEM_POWER
    P = np.linalg.inv(N.T @ N + penalty * np.eye(X.shape[1]))
    B = np.eye(len(P)) - P / np.diag(P)
    return counts[:, None] ** -ease.ITEM_POWER * B * counts**ease.RESTORED_POWER


def fitted_ease(X, rank, penalty):
    N, scales = ease.degree_scaled(sparse.csr_array(X))
    return ease.Ease(
        N, scales, ease.spectrum(N, rank, np.random.default_rng(0)), penalty
    )


@given(seeds, sizes, sizes, st.floats(0.5, 50))
def test_ease_is_exact_at_full_rank(seed, m, n, penalty):
    X = strengths(seed, m, n)
    B, model = written_out(X, penalty), fitted_ease(X, 16, penalty)
    assert np.allclose(model.scores(sparse.csr_array(X)), X @ B, atol=1e-4)
    assert np.allclose(model.weights_to(n - 1), B[:, -1], atol=1e-4)


def test_ease_is_close_at_a_low_rank():
    X = strengths(0, 300, 200, 0.1)
    penalty = 2 * ease.noise_level(ease.degree_scaled(sparse.csr_array(X))[0])
    exact = X @ written_out(X, penalty)
    found = fitted_ease(X, 64, penalty).scores(sparse.csr_array(X))
    assert np.corrcoef(exact[X == 0], found[X == 0])[0, 1] > 0.99


def test_the_noise_level_is_a_random_tables_top_eigenvalue():
    signs = np.random.default_rng(0).choice([-1, 1], (400, 900))
    N = strengths(1, 400, 900, 0.1) * signs
    top = np.linalg.norm(N, 2) ** 2
    assert ease.noise_level(sparse.csr_array(N)) == pytest.approx(top, rel=0.06)


@given(seeds, sizes, sizes, st.integers(1, 9), st.floats(0.1, 30), st.integers(1, 3))
def test_the_update_is_a_regression_on_every_cell(seed, m, n, k, penalty, n_threads):
    C, rng = 3 * strengths(seed, m, n), np.random.default_rng(seed)
    V, means = (rng.standard_normal((size, k), np.float32) for size in (n, m))
    found = implicit.improve(
        0 * means, sparse.csr_array(C), implicit.FixedSide.of(V), penalty, means,
        implicit.STEPS_TO_CONVERGE, n_threads,
    )  # fmt: skip
    for c, mean, u in zip(C.astype(float), means, found, strict=True):
        A = (V.T * (1 + c)) @ V + penalty * np.eye(k)
        dense = np.linalg.solve(A, ((1 + c) * (c > 0)) @ V + penalty * mean)
        chosen = np.flatnonzero(c)
        exact = implicit.solve_exactly(V, chosen, c[chosen], penalty, mean)
        assert np.allclose([u, exact], dense, atol=2e-3)


@given(seeds)
def test_every_sweep_lowers_the_loss_with_attributes(seed):
    C = 3 * strengths(seed, 12, 9)
    C[:, 0] = C[0] = 3
    Z = [sparse.csr_array(strengths(seed + 1, n, 3)) for n in C.shape]

    def loss(n_iter):
        rng = np.random.default_rng(0)
        sides = implicit.fit_factors(sparse.csr_array(C), Z, 3, 2, n_iter, rng, 1)
        (U, _), (V, _) = sides
        charges = [
            np.sum((F - z @ G) ** 2) + implicit.ATTRIBUTE_PENALTY * np.sum(G**2)
            for z, (F, G) in zip(Z, sides, strict=True)
        ]
        return np.sum((1 + C) * ((C > 0) - U @ V.T) ** 2) + 2 * sum(charges)

    losses = [loss(n) for n in range(1, 7)]
    assert (np.diff(losses) < 1e-3).all() and losses[-1] < losses[0]


@given(seeds)
def test_followers_are_counted_within_one_history_and_the_window(seed):
    rng, n = np.random.default_rng(seed), 50
    orders = [rng.permutation(n)[: rng.integers(1, n)] for _ in range(4)]
    user = np.repeat(range(4), list(map(len, orders)))
    item = np.concatenate(orders)
    strength = rng.choice([0, 0.5, 1], len(item)).astype(np.float32)
    gap = np.arange(len(item)) - np.arange(len(item))[:, None]
    closeness = (gap > 0) * (1 - gap / (sequence.WINDOW + 1)).clip(0)
    by_row = closeness * (user[:, None] == user) * strength
    counts = np.bincount(item, strength, n) + sequence.ADDED_COUNT
    T = np.eye(n)[item].T @ by_row @ np.eye(n)[item]
    T *= counts[:, None] ** -sequence.FROM_POWER * counts**-sequence.TO_POWER

    model, X = sequence.Followers(user, item, strength, n), strengths(seed, 3, n)
    assert np.allclose(model.scores(sparse.csr_array(X)), X @ T, atol=1e-4)
    assert np.allclose(model.weights_to(item[-1]), T[:, item[-1]], atol=1e-5)


def test_blas_gets_its_threads_back_from_callers_that_overlap():
    def threads():
        return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}

    # Setting the limit in this thread would make it the only one that can.
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        with ThreadPoolExecutor(1) as setter:
            outer = setter.submit(threadpool_limits, 2, "blas").result()
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        one.submit(first.__enter__).result(), other.submit(second.__enter__).result()
        during = threads()
        one.submit(first.__exit__, None, None, None).result()
        other.submit(second.__exit__, None, None, None).result()
        after = threads()
    outer.restore_original_limits()
    assert (before, during, after) == ({2}, {1}, {2})
