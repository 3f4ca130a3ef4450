"""Saving the classifier, HierarchicalFM, and a Recommender that holds one."""

import json

import numpy as np
import pandas as pd
import pytest
from simulated import IDS, planted

import factorbook as fb
from factorbook.common.locations import ROOT

# Written once, and never again: see docs/saving.md.
SAVED = ROOT / "tests" / "saved"
ROWS = planted(12, 10, density=0.8).assign(
    rating=lambda t: t["rating"].round(),
    timestamp=lambda t: 1_700_000_000 + t["user"] * 9000 + t["item"] % 3 * 86_400,
)
USERS = pd.DataFrame({"age": range(20, 33), "job": [*"abc" * 4, None]}, range(100, 113))
ITEMS = pd.DataFrame(
    {
        "genres": [["a"], {"a", "b"}, "b|c", None] * 3,
        "released": pd.date_range("2001-01-01", periods=12, freq="YS", tz="UTC"),
        "label": [f"Film {n}" for n in range(12)],
        "size": pd.Categorical([*"sml" * 4]),
        7: pd.array([1, None, 3] * 4, "Int64"),
    },
    range(100, 112),
)
ASKED = pd.concat([ROWS[:4], ROWS[:2].assign(user=112), ROWS[:2].assign(item=[111, 0])])
WORDS = pd.cut(ROWS["rating"], [0, 4, 5, 9], labels=["low", "middle", "high"])
NAMES = ["GibbsFMClassifier", "HierarchicalFM", "HierarchicalFM_normal", "Recommender"]
every_model = pytest.mark.parametrize("name", NAMES)


def fit(name, model=None):
    if name == "GibbsFMClassifier":
        return (model or fb.GibbsFMClassifier(2, 9)).fit(ROWS[IDS], WORDS)
    if name == "Recommender":
        return (model or fb.Recommender()).fit(ROWS.drop(columns="truth"), USERS, ITEMS)
    y = ROWS["truth" if name.endswith("normal") else "rating"]
    return (model or fb.HierarchicalFM(USERS, ITEMS, 2, 9)).fit(
        ROWS[[*IDS, "timestamp"]], y
    )


def answers(model):
    if isinstance(model, fb.GibbsFMClassifier):
        assert model.order_.tolist() == ["low", "middle", "high"]
        return model.predict_proba(ASKED).ravel()
    if isinstance(model, fb.Recommender):
        found = model.recommend_all(n=3, keep_seen=True)
        return found[["score", "rating", "low", "high"]].to_numpy().ravel()
    person = fb.fold_in(model, ROWS[:3].assign(user="new", age=22))
    return np.ravel(
        [model.predict(ASKED), *model.predict_interval(ASKED), person.predict(ASKED)]
    )


@every_model
@pytest.mark.slow
def test_a_loaded_model_answers_and_refits_as_the_saved_one(name, tmp_path):
    fb.save(model := fit(name), tmp_path / "model.npz")
    loaded = fb.load(tmp_path / "model.npz")
    assert np.array_equal(answers(loaded), answers(model))
    assert np.array_equal(answers(fit(name, loaded)), answers(model))


@every_model
@pytest.mark.parametrize("folder", ["format_2", "format_3"])
def test_every_release_opens_the_kept_files(name, folder, tmp_path):
    expected = json.loads((SAVED / folder / "ordered.json").read_text())[name]
    model = fb.load(SAVED / folder / f"ordered_{name}.npz")
    fb.save(model, tmp_path / "model.npz")  # in today's format
    for one in (model, fb.load(tmp_path / "model.npz")):
        assert np.allclose(answers(one), expected, rtol=1e-3, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[:2])
def test_any_array_renamed_reshaped_or_spoiled_is_refused(name, tmp_path):
    with np.load(SAVED / "format_3" / f"ordered_{name}.npz") as members:
        whole = dict(members)
    for key, array in whole.items():
        changes = [{f"{key}2": array}, {key: array[None]}]
        if array.dtype.kind == "f" and array.size:
            changes.append({key: array * np.nan})
        if array.ndim > 1:
            changes.append({key: array[1:]})
        for change in changes if key != "manifest" else []:
            rest = {k: v for k, v in whole.items() if k != key}
            np.savez(tmp_path / "model.npz", **rest, **change)
            with pytest.raises(ValueError, match="damaged"):
                fb.load(tmp_path / "model.npz")
