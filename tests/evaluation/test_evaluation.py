import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

import factorbook as fb


@given(st.lists(st.tuples(st.floats(-100, 100), st.floats(-100, 100)), min_size=1))
def test_metrics_agree_with_scikit_learn(pairs):
    y, guess = np.transpose(pairs)
    assert fb.rmse(y, guess) == pytest.approx(root_mean_squared_error(y, guess))
    assert fb.mae(y, guess) == pytest.approx(mean_absolute_error(y, guess))


def test_rows_are_paired_by_position_and_never_broadcast():
    assert fb.rmse(pd.Series([1, 2], [5, 6]), pd.Series([1, 2], [6, 5])) == 0
    assert fb.rmse([1, 2], [[1], [2]]) == 0
    assert fb.rmse([1, 3], 2) == 1


@pytest.mark.parametrize(
    ("y", "guess", "cause"),
    [
        ([1, 2], [1], "2 ratings but 1"),
        ([], [], "no rows"),
        ([1, 2], [1, np.nan], "prediction in row 1"),
    ],
)
def test_bad_input_names_its_cause(y, guess, cause):
    with pytest.raises(ValueError, match=cause):
        fb.rmse(y, guess)


def test_the_interval_matches_theory():
    # With independent Normal errors, each RMSE has standard error σ / √(2n).
    n, rng = 2000, np.random.default_rng(0)
    result = fb.rmse_difference(np.zeros(n), rng.normal(0, 1, n), rng.normal(0, 2, n))
    assert result.low < -1 < result.high
    assert result.high - result.low == pytest.approx(
        2 * 1.96 * np.sqrt(5 / (2 * n)), rel=0.1
    )


def test_repeating_a_users_rows_adds_no_evidence():
    y, first, second = np.random.default_rng(0).normal(size=(3, 50))
    once = fb.rmse_difference(y, first, second)
    repeated = [np.repeat(values, 9) for values in (y, first, second, range(50))]
    assert fb.rmse_difference(*repeated) == pytest.approx(once)
