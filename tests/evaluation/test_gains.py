"""The one test of a gain on held-out rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from factorbook.evaluation.gains import mean_gain, scores_after_tuning


@given(st.integers(0, 99), st.integers(2, 40), st.integers(1, 5))
def test_the_interval_is_students(seed, n, n_tries):
    gains = np.random.default_rng(seed).normal(0.3, 1, n)
    wanted = stats.ttest_1samp(gains, 0).confidence_interval(1 - 0.05 / n_tries)
    found = mean_gain(gains, n_tries=n_tries)
    assert (found.low, found.high) == pytest.approx(wanted)
    assert found.is_real == (wanted.low > 0)


def test_copies_within_a_group_add_no_evidence():
    gains = np.random.default_rng(0).normal(size=20)
    copies = mean_gain(gains.repeat(9), 2 * np.arange(20).repeat(9))
    assert copies == pytest.approx(mean_gain(gains))


def test_one_row_or_no_difference_proves_nothing():
    assert not mean_gain(np.ones(1)).is_real and not mean_gain(np.zeros(9)).is_real


def test_the_best_of_many_useless_settings_seldom_passes():
    def verdicts(seed):
        gains = np.random.default_rng(seed).normal(size=(30, 60))

        def tune(rows):
            return gains[:, rows].mean(axis=1).argmax()

        fair = scores_after_tuning(tune, gains.__getitem__, 60)
        return mean_gain(gains[tune(slice(None))]).is_real, mean_gain(fair).is_real

    on_its_own_rows, on_others = np.mean([*map(verdicts, range(400))], axis=0)
    assert on_others < 0.1 < 0.4 < on_its_own_rows
