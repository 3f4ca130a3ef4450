import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import factorbook as fb

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ua():
    if not os.environ.get("FACTORBOOK_ML100K"):
        pytest.skip(
            "MovieLens 100K is not shipped: set FACTORBOOK_ML100K to its folder"
        )
    return fb.load_movielens_100k("ua")


@pytest.fixture(scope="session")
def other_ratings():
    """Read one of the public sets that docs/measurements.md lists."""

    def read(name):
        if not (folder := os.environ.get("FACTORBOOK_RATINGS")):
            pytest.skip("these sets are not shipped: set FACTORBOOK_RATINGS to them")
        return pd.read_csv(Path(folder, f"{name}.csv"))

    return read
