import json
import os
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from simulated import IDS, planted

import factorbook as fb
from factorbook.common.locations import ROOT
from factorbook.saving.archive import VERSION

# Written once for each format, and never again: see docs/saving.md.
KEPT = ROOT / "tests" / "saved"
ROWS = planted(8, 6, density=0.8).assign(
    user=lambda t: t["user"].map("{:04}".format),
    genres="a|b",
    year=lambda t: t["item"] % 3,
)
SIDE = fb.Vectorizer(IDS, ["genres"], ["year"])
MODELS = {
    "Baseline": fb.Baseline(),
    "MaskedNMF": fb.MaskedNMF(2, 0.5),
    "SgdFM": fb.SgdFM(2, 0.5, np.inf, features=SIDE),
    "AlsFM": fb.AlsFM(2, 0.5, 0.5, features=SIDE),
    "GibbsFM": fb.GibbsFM(2, 9, features=SIDE, random_state=np.random.default_rng(1)),
}
ASKED = pd.concat([ROWS[:4], ROWS[:2].assign(user="new"), ROWS[:2].assign(item="new")])
every_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@every_model
def test_a_loaded_model_is_the_saved_one(name, path):
    model = MODELS[name].fit(ROWS, ROWS["rating"])
    fb.save(model, path)
    loaded = fb.load(path)
    assert type(loaded) is type(model) and vars(loaded).keys() == vars(model).keys()
    assert np.array_equal(loaded.predict(ASKED), model.predict(ASKED))
    assert fb.recommend(loaded, ROWS, "0101").equals(fb.recommend(model, ROWS, "0101"))
    refitted, again = (
        m.fit(ROWS, ROWS["rating"]).predict(ASKED) for m in (loaded, model)
    )
    assert np.array_equal(refitted, again)


def test_a_loaded_chain_resumes_as_one_long_run(path):
    fb.save(fb.GibbsFM(2, 20).fit(ROWS[IDS], ROWS["rating"]), path)
    resumed = fb.load(path).resume(ROWS[IDS], ROWS["rating"], 30)
    whole = fb.GibbsFM(2, 50).fit(ROWS[IDS], ROWS["rating"])
    assert np.array_equal(resumed.predict_draws(ASKED), whole.predict_draws(ASKED))


@pytest.mark.parametrize(
    "users",
    [
        [2**70, "007", 7.5],
        ["a\0", "a", "\ud800é"],
        pd.Categorical(["x", "y", "z"]),
        pd.array([2**62 + 1, 2, 3], "Int64"),
        pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"], utc=True),
        [uuid.UUID(int=n) for n in range(3)],
    ],
    ids=range(6),
)
def test_ids_of_any_type_survive(users, path):
    rows = {"user": users, "item": [1, 1, 1]}
    model = fb.Baseline(0.1).fit(rows, [1, 3, 5])
    fb.save(model, path)
    assert np.array_equal(fb.load(path).predict(rows), model.predict(rows))


DAYS = pd.date_range("2024-03-30", periods=3)


@pytest.mark.parametrize(
    "items",
    [
        DAYS,
        DAYS.tz_localize("Europe/Paris"),
        DAYS.tz_localize("UTC"),
        DAYS.date,
        DAYS.to_pydatetime(),
        DAYS.to_period("D"),
        DAYS - DAYS[0],
        pd.array(DAYS.date, "date32[pyarrow]"),
        [uuid.UUID(int=n) for n in range(3)],
    ],
    ids=range(9),
)
def test_ids_come_back_equal(items, path):
    rows = pd.DataFrame({"user": [1, 2, 2], "item": items, "rating": [1, 3, 5]})
    about = pd.DataFrame({"size": [1, 2, 3]}, rows["item"])
    fb.save(fb.Recommender().fit(rows, items=about), path)
    lists = fb.load(path).recommend_all(keep_seen=True)
    assert len(lists.merge(rows, on=IDS)) == 3
    fb.save(fb.HierarchicalFM(items=about, n_iter=9).fit(rows, rows["rating"]), path)
    assert fb.load(path).items.index.tolist() == about.index.tolist()


def test_a_chain_that_counted_a_repeated_pair_can_be_resumed():
    rows, model = (
        pd.concat([ROWS, ROWS[:3]]),
        fb.load(KEPT / "format_2" / "repeats.npz"),
    )
    expected = json.loads((KEPT / "format_2" / "repeats.json").read_text())
    model.resume(rows[IDS], rows["rating"], 3)
    assert np.allclose(model.predict(ASKED), expected, rtol=1e-3)


def test_a_model_of_a_bare_matrix_survives(path):
    X = fb.Vectorizer(IDS).fit_transform(ROWS)
    model = fb.GibbsFM(2, 9, groups=np.repeat(["u", "i"], [8, 6])).fit(
        X, ROWS["rating"]
    )
    fb.save(model, path)
    assert np.array_equal(fb.load(path).predict_interval(X), model.predict_interval(X))


@every_model
def test_every_release_opens_the_kept_files(name, path):
    folders = sorted(KEPT.glob("format_*"))
    assert len(folders) == VERSION
    for folder in folders:
        model, expected = (
            fb.load(folder / f"{name}.npz"),
            json.loads((folder / "expected.json").read_text()),
        )
        asked, rows = (pd.DataFrame(expected[key]) for key in ("asked", "rows"))
        assert model.get_params(deep=False).keys() == type(model)().get_params().keys()
        assert np.allclose(model.predict(asked), expected[name], rtol=1e-5)
        assert len(fb.recommend_all(model, rows))
        assert np.isfinite(fb.fold_in(model, rows[:2]).predict(asked)).all()
        fb.save(model, path)  # in today's format
        model = fb.load(path)
        assert np.allclose(model.predict(asked), expected[name], rtol=1e-5)
        if name == "GibbsFM":
            assert np.allclose(
                model.predict_interval(asked), expected["intervals"], rtol=1e-3
            )
            assert model.resume(rows, rows["rating"], 3).n_iter_ == 12


def test_an_interrupted_save_leaves_the_old_file(path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half a model")
        raise KeyboardInterrupt

    fb.save(fb.Baseline(2).fit(ROWS, ROWS["rating"]), path)
    old = path.read_bytes()
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fb.save(fb.Baseline(1).fit(ROWS, ROWS["rating"]), path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]


@given(st.floats(0, 0.999), st.booleans(), st.integers(1, VERSION))
def test_damage_is_reported_or_harmless(tmp_path_factory, where, cut, version):
    whole, path = (
        KEPT / f"format_{version}" / "AlsFM.npz",
        tmp_path_factory.mktemp("bad") / "m.npz",
    )
    data = bytearray(whole.read_bytes())
    data[int(where * len(data))] ^= 0x55
    path.write_bytes(data[: int(where * len(data))] if cut else data)
    try:
        found = fb.load(path)
    except ValueError as error:
        assert "cut short, damaged" in str(error)
    else:  # some bytes of a zip file, such as its dates, mean nothing
        assert not cut and np.array_equal(
            found.predict(ASKED), fb.load(whole).predict(ASKED)
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 9, "model": {"hologram": 1}}, "newer factorbook, in format 9"),
        ({"model": {"object": ["Popen", {}]}}, "not a model that factorbook saved"),
        ({"version": 2, "model": "Popen", "settings": {}}, "allow_pickle=False"),
        ({"model": {"array": "pickled"}}, "allow_pickle=False"),
    ],
)
def test_a_newer_or_foreign_file_is_refused(change, cause, path):
    manifest = json.dumps(
        {"format": "factorbook model", "version": 1} | change
    ).encode()
    np.savez(path, manifest=np.frombuffer(manifest, "u1"), pickled=np.array([{}]))
    with pytest.raises(ValueError, match=cause):
        fb.load(path)


def test_only_a_fitted_model_is_saved(path):
    with pytest.raises(ValueError, match="not fitted"):
        fb.save(fb.AlsFM(), path)
    with pytest.raises(TypeError, match=r"got \w+Path"):
        fb.save(path, fb.AlsFM())
    assert not path.exists()


def test_only_a_model_is_overwritten(tmp_path):
    model = fb.Baseline(1).fit(ROWS, ROWS["rating"])
    (tmp_path / "ratings.csv").write_text("precious")
    with pytest.raises(FileExistsError, match="not a saved model"):
        fb.save(model, tmp_path / "ratings.csv")
    assert (tmp_path / "ratings.csv").read_text() == "precious"
    for _ in range(2):
        fb.save(model, tmp_path / "model")


def test_a_matrix_or_a_read_only_model_is_not_overwritten(path):
    model = fb.Baseline(1).fit(ROWS, ROWS["rating"])
    sparse.save_npz(path, sparse.eye_array(3))
    with pytest.raises(FileExistsError, match="not a saved model"):
        fb.save(model, path)
    assert sparse.load_npz(path).shape == (3, 3)
    path.unlink()
    fb.save(model, path)
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        fb.save(fb.Baseline(2).fit(ROWS, ROWS["rating"]), path)
    assert fb.load(path).penalty == 1


def test_the_next_save_clears_a_killed_saves_draft_and_spares_a_live_one(path):
    code = (
        "import os, pathlib, sys\n"
        "from factorbook.common.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert len(list(path.parent.glob(".*.part"))) == 1
    live = path.with_name(f".factorbook-{os.getpid()}-{'0' * 32}.part")
    live.touch()
    fb.save(fb.Baseline(1).fit(ROWS, ROWS["rating"]), path)
    assert set(path.parent.iterdir()) == {path, live}


@every_model
def test_any_array_renamed_reshaped_or_spoiled_is_refused_at_load(name, path):
    with np.load(KEPT / f"format_{VERSION}" / f"{name}.npz") as members:
        whole = dict(members)
    for key, array in whole.items():
        changes = [{f"{key}2": array}, {key: array[None]}, {key: array, "more": array}]
        if array.dtype.kind == "f" and array.size:
            changes.append({key: array * np.nan})
        if array.ndim > 1 or key in ("w", "scales", "user_offsets", "features.1.ids"):
            changes.append({key: array[1:]})
        for change in changes if key != "manifest" else []:
            np.savez(path, **{k: v for k, v in whole.items() if k != key}, **change)
            with pytest.raises(ValueError, match="damaged"):
                fb.load(path)


@pytest.mark.parametrize(
    ("name", "attribute"),
    [("AlsFM", "V_"), ("Baseline", "users_"), ("GibbsFM", "theta"), ("SgdFM", "rank")],
)
def test_a_format_1_file_with_an_attribute_renamed_is_refused(name, attribute, path):
    with np.load(KEPT / "format_1" / f"{name}.npz") as members:
        whole = dict(members)
    text = whole["manifest"].tobytes().replace(f'"{attribute}"'.encode(), b'"other"')
    np.savez(path, **whole | {"manifest": np.frombuffer(text, "u1")})
    with pytest.raises(ValueError, match=f"'{attribute}' is missing"):
        fb.load(path)


@pytest.mark.parametrize("name", ["items_first", "matrix"])
def test_other_kinds_of_format_1_model_open(name):
    model = fb.load(KEPT / "format_1" / f"{name}.npz")
    expected = json.loads((KEPT / "format_1" / "others.json").read_text())[name]
    rows = ROWS.rename(columns={"user": "userId", "item": "movieId"})
    X = fb.Vectorizer(IDS).fit_transform(ROWS) if name == "matrix" else rows
    assert np.allclose(model.predict(X), expected, rtol=1e-5)
    if name == "matrix":
        assert model.resume(X, ROWS["rating"], 3).n_iter_ == 12
    else:
        assert set(fb.recommend_all(model, rows)["item"]) <= set(ROWS["item"])


def test_a_weighted_chain_of_a_dense_table_survives_and_resumes(path):
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(len(ROWS), 3)), columns=[*"abc"]
    )
    y, weights = ROWS["rating"], np.arange(len(ROWS)) % 3
    fb.save(fb.GibbsFM(2, 20).fit(X, y, weights), path)
    with pytest.raises(ValueError, match="the same weights"):
        fb.load(path).resume(X, y, 30)
    resumed = fb.load(path).resume(X, y, 30, weights)
    assert np.array_equal(
        resumed.predict(X[[*"cba"]]), fb.GibbsFM(2, 50).fit(X, y, weights).predict(X)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format_1/GibbsFM", "format_3/ordered_Recommender"])
def test_a_file_opens_in_a_process_that_has_named_no_model(name):
    code = "import sys, factorbook as fb; print(type(fb.load(sys.argv[1])).__name__)"
    said = subprocess.check_output([sys.executable, "-c", code, KEPT / f"{name}.npz"])
    assert name.endswith(said.decode().strip()) and said.strip()
