"""Work that goes through joblib gives the same results on a Dask cluster."""

import joblib
import numpy as np
import pytest
from simulated import IDS, planted
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import factorbook as fb

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

pytestmark = pytest.mark.slow

ROWS = planted()
X, y, FOLDS = ROWS[IDS], ROWS["rating"], KFold(3, shuffle=True, random_state=0)
MODELS = [
    fb.Baseline(),
    fb.MaskedNMF(3, 1),
    fb.SgdFM(3, 1, 1),
    fb.AlsFM(3, 1, 1),
    fb.GibbsFM(3, 30),
]


def everything(n_jobs):
    scores = [cross_val_score(m, X, y, cv=FOLDS, n_jobs=n_jobs) for m in MODELS]
    search = GridSearchCV(MODELS[-1], {"rank": [0, 4]}, cv=FOLDS, n_jobs=n_jobs).fit(
        X, y
    )
    chains = fb.fit_chains(MODELS[-1], X, y, 3, n_jobs)
    return [
        *scores,
        search.cv_results_["mean_test_score"],
        *(c.predict(X) for c in chains),
    ]


def test_a_local_cluster_equals_one_process():
    serial = everything(None)
    assert not np.array_equal(*serial[-2:])
    with (
        distributed.Client(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as client,
        joblib.parallel_config("dask"),
        distributed.get_task_stream(client) as stream,
    ):
        spread = everything(-1)
    assert len({task["worker"] for task in stream.data}) == 2
    assert all(np.array_equal(*pair) for pair in zip(serial, spread, strict=True))
