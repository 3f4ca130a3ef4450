import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, precision_score, recall_score

import factorbook as fb


def test_a_case_worked_by_hand():
    lists = {"user": [1, 1, 1, 2, 2, 4], "item": [*"abcaba"]}
    liked = {"user": ["1", "1", "1", "1", "2", "3"], "item": [*"acczza"]}
    found = fb.ranking_metrics(lists, liked, n=3)
    assert found.index.tolist() == ["1", "2", "3"]
    ndcg = (1 + 1 / 2) / (1 + 1 / np.log2(3) + 1 / 2)
    assert np.allclose(found, [[2 / 3, 2 / 3, ndcg], [0, 0, 0], [0, 0, 0]])


@given(st.integers(0, 999), st.integers(1, 12))
def test_scikit_learn_agrees(seed, n):
    rng = np.random.default_rng(seed)
    is_liked = rng.random((5, 12)) < 0.3
    is_liked[range(5), rng.integers(12, size=5)] = True
    ranks = rng.permuted(np.tile(np.arange(12) + 1, (5, 1)), axis=1)
    user, item = np.indices(ranks.shape).reshape(2, -1)
    lists = pd.DataFrame({"user": user, "item": item, "rank": ranks.ravel()})
    found = fb.ranking_metrics(lists, lists[is_liked.ravel()], n).mean()
    assert found["ndcg"] == pytest.approx(ndcg_score(is_liked, -ranks, k=n))
    for name, theirs in [("precision", precision_score), ("recall", recall_score)]:
        assert found[name] == pytest.approx(
            theirs(is_liked, ranks <= n, average="samples")
        )


def test_a_repeated_item_cannot_score_twice():
    with pytest.raises(ValueError, match="user 1 repeats item a"):
        fb.ranking_metrics(
            {"user": [1, 1], "item": [*"aa"]}, {"user": [1], "item": ["a"]}
        )
