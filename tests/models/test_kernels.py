"""Each tuned kernel equals the lines of NumPy in its docstring."""

import inspect
from copy import deepcopy
from textwrap import dedent

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special

from factorbook.models.gibbs.rescaling import log_likelihood
from factorbook.models.hierarchical.posterior import pairs_by_draw, shortest_run
from factorbook.models.hierarchical.regression_prior import draw_coefficients
from factorbook.models.hierarchical.time_biases import draw_biases
from factorbook.models.sgd_fm import sgd_epoch
from factorbook.models.solvers import rows, sequence
from factorbook.models.solvers.design import CsrArrays
from factorbook.models.solvers.fm import fm_predict
from factorbook.models.solvers.ordered import class_probabilities, draw_scores

generators = given(st.integers(0, 999).map(np.random.default_rng))
LIBRARY = {"ndtr": special.ndtr, "ndtri": special.ndtri, "csr_array": sparse.csr_array}
EDGES = np.array([-np.inf, -1, 0.2, 0.7, np.inf])


def both(kernel, *arguments, **written_out):
    """Return the kernel's result, its arguments afterwards, and the NumPy's names."""
    function = kernel.py_func
    given = inspect.signature(function).bind(*arguments).arguments
    names = function.__globals__ | LIBRARY | deepcopy(given) | written_out
    exec(dedent(function.__doc__.split("In NumPy")[1].partition("\n")[2]), names)
    return kernel(*arguments), given, names


def close(first, second):
    return np.allclose(first, second, rtol=1e-3, atol=1e-3)


def floats(rng, *shape):
    return rng.normal(0, 0.5, shape).astype("f4")


@generators
def test_hidden_scores(rng):
    classes, sd = rng.integers(4, size=9, dtype="u1"), 1 + rng.random(9, "f4")
    arguments = 0, 9, classes, EDGES, floats(rng, 9), sd, rng.random(9, "f4")
    # The kernel mirrors a range above 0, which turns u into 1 − u.
    is_mirrored = (EDGES[[classes, classes + 1]] - arguments[4]).sum(axis=0) > 0
    u = np.where(is_mirrored, 1 - arguments[6], arguments[6])
    _, ours, numpy = both(draw_scores, *arguments, z=u)
    assert np.allclose(ours["z"], numpy["z"], atol=1e-2)


@generators
def test_the_probabilities_and_the_likelihood_of_classes(rng):
    y_hat, sd = rng.normal(size=(3, 9)), 1 + rng.random((3, 9))
    found, _, numpy = both(class_probabilities, y_hat, sd, np.sort(y_hat[:, :4]))
    assert close(found, numpy["result"])
    classes = rng.integers(4, size=9, dtype="u1")
    found, _, numpy = both(log_likelihood, classes, EDGES, *floats(rng, 2, 9), 0.3)
    assert close(found, numpy["result"])


@generators
def test_coefficients(rng):
    x = sparse.random_array((7, 4), density=0.6, format="csc", rng=rng)
    priors = rng.integers(2, size=4), 1 + rng.random(3), 1 + rng.random((2, 3))
    rest = floats(rng, 4, 3), -0.5, floats(rng, 4, 3), floats(rng, 7, 3)
    _, ours, numpy = both(
        draw_coefficients, CsrArrays.of(x), *priors, *rest, x=x.toarray()
    )
    assert close(ours["B"], numpy["B"]) and close(ours["left"], numpy["left"])


@generators
def test_time_biases(rng):
    bucket, precisions = rng.permutation(12).astype("u4") % 4, 1 + rng.random(12, "f4")
    last, noise = floats(rng, 2, 4)
    found, _, numpy = both(
        draw_biases, last, 2.0, bucket, floats(rng, 12), precisions, noise
    )
    assert close(found, numpy["result"])


@generators
def test_followers(rng):
    user, item = np.sort(rng.integers(2, size=120)), rng.integers(9, size=120)
    model = sequence.Followers(user, item, rng.random(120, "f4"), 9)
    for direction in (1, -1):
        arguments = 3, direction, np.float32(0.7), *model.choices, *model.ends
        _, ours, numpy = both(sequence._walk, *arguments, np.zeros(9, "f4"))
        assert ours["found"].any() and close(ours["found"], numpy["found"])


@generators
def test_an_epoch_of_gradient_descent(rng):
    X = sparse.random_array((8, 5), density=0.6, format="csr", rng=rng)
    data = (
        *CsrArrays.of(X)[:2],
        X.data,
        rng.normal(size=8),
        rng.permutation(8).astype(np.uintp),
    )
    start = 0.2, rng.normal(size=5), rng.normal(0, 0.3, (5, 3))
    (w0, _), ours, numpy = both(
        sgd_epoch,
        *data,
        *start,
        *rng.random((2, 5)),
        0.05,
        X=X.toarray(),
        fm_predict=fm_predict,
    )
    assert close(w0, numpy["w0"]) and all(close(ours[k], numpy[k]) for k in "wV")


@generators
def test_every_form_of_the_prediction_rule(rng):
    pairs, theta = (
        np.c_[rng.integers(3, size=8), rng.integers(3, 6, 8)],
        floats(rng, 6, 4),
    )
    ones = sparse.csr_array(np.eye(6)[pairs].sum(axis=1))
    out, w0 = np.empty(8, "f4"), np.array([0.3])
    for X in (sparse.random_array((8, 6), density=0.5, format="csr", rng=rng), ones):
        wanted, sums = (
            fm_predict(X, 0.3, theta[:, 0], theta[:, 1:]),
            np.zeros((8, 1, 3), "f4"),
        )
        rows.predict_rows(0, 8, CsrArrays.of(X), 0.3, theta, out, rows.NO_SUMS)
        rows.parts_of_rows(
            CsrArrays.of(X), w0, theta[None], y_hat := np.empty((8, 1)), sums
        )
        assert close([out, y_hat[:, 0]], wanted) and close(sums[:, 0], X @ theta[:, 1:])
    rows.predict_pairs(0, 8, pairs.astype("u4"), 0.3, theta, out)
    by_draw = pairs_by_draw(w0, theta[None], theta[None], *pairs.T.copy())
    assert close([out, by_draw[0]], wanted)


@generators
def test_the_shortest_run_is_the_likeliest_of_its_length(rng):
    pmf, level = rng.dirichlet(np.ones(6), 4), rng.random()
    runs = [(first, last) for first in range(6) for last in range(first, 6)]
    for row, found in zip(pmf, shortest_run(pmf, level).T, strict=True):
        held = {run: row[run[0] : run[1] + 1].sum() for run in runs}
        enough = [run for run in runs if held[run] >= level]
        assert tuple(found) == min(enough, key=lambda r: (r[1] - r[0], -held[r]))
