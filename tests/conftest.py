import gc
import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import factorbook as fb

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")

# Whichever of these came last would leave the other workers idle.
LONGEST_FIRST = [
    "test_defaults", "test_site", "test_firefox", "test_sampler_is_exact",
    "test_tooling", "test_pdf", "test_recommender_fit", "test_sklearn_checks",
]  # fmt: skip


def pytest_collection_modifyitems(items):
    place = {name: n for n, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: place.get(item.path.stem, len(place)))


def pytest_collection_finish():
    """Keep the garbage collector from searching every library again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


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


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def saved(content, name="ratings.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


@pytest.fixture
def read(saved):
    return lambda content, **options: fb.read_ratings(saved(content), **options)


@pytest.fixture
def one_fold(monkeypatch):
    """Make a report quick: one fold, and only the lead among the models of taste."""
    monkeypatch.setattr("factorbook.report.study.ENOUGH_HELD_OUT", 1)
    monkeypatch.setattr("factorbook.report.predictions.RIVALS", {})
