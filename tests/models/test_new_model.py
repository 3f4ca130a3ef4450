"""A model that is defined here alone can recommend, fold in and be saved."""

import numpy as np
import pytest
from simulated import IDS, planted

import factorbook as fb
from factorbook.models.pair_model import Blocks, PairModel
from factorbook.models.parts import UserPrior

ROWS = planted()


class TruncatedSvd(PairModel):
    """The first singular vectors of the table, with the mean in its empty cells."""

    def __init__(self, rank=2):
        self.rank = rank

    def fit_pairs(self, pairs):
        table = np.zeros(pairs.shape)
        table[pairs.user, pairs.item] = pairs.r - pairs.r.mean()
        U, s, Vt = np.linalg.svd(table, full_matrices=False)
        self.mean_ = pairs.r.mean()
        self.U_, self.V_ = (U * s)[:, : self.rank], Vt[: self.rank].T

    def blocks(self):
        # A weight of zero in front, and a last row of zeros for an unknown id.
        users, items = (np.pad(M, [(0, 1), (1, 0)]) for M in (self.U_, self.V_))
        return Blocks(self.mean_, users, items)

    def user_prior(self):
        penalties = np.array([[np.inf, *[0.1] * self.rank]])
        return UserPrior(np.zeros(penalties.shape), penalties)

    def get_state(self):
        own = {"mean": np.array(self.mean_), "U": self.U_, "V": self.V_}
        return super().get_state() | own

    def set_state(self, state):
        super().set_state(state)
        self.mean_ = float(state.floats("mean"))
        self.U_ = state.floats("U", len(self.users_), "rank")
        self.V_ = state.floats("V", len(self.items_), "rank")


MODEL = TruncatedSvd(3).fit(ROWS[IDS], ROWS["rating"])


def test_it_recommends():
    lists = fb.recommend_all(MODEL, ROWS, n=3)
    user, item = (
        MODEL.users_.positions(lists["user"]),
        MODEL.items_.positions(lists["item"]),
    )
    assert np.allclose(
        lists["score"], MODEL.mean_ + (MODEL.U_ @ MODEL.V_.T)[user, item]
    )
    assert fb.recommend(MODEL, ROWS, 100, n=3)["item"].equals(lists["item"][:3])


def test_it_folds_in():
    theirs = ROWS[ROWS["user"] == 105]
    H, person = (
        MODEL.V_[MODEL.items_.positions(theirs["item"])],
        fb.fold_in(MODEL, theirs),
    )
    u = np.linalg.solve(
        H.T @ H + 0.1 * np.eye(3), H.T @ (theirs["rating"] - MODEL.mean_)
    )
    assert np.allclose(person.predict_unclipped(theirs), MODEL.mean_ + H @ u)
    assert not fb.recommend(person, ROWS)["item"].isin(theirs["item"]).any()


def test_it_is_saved_and_opens_only_where_it_is_defined(tmp_path, monkeypatch):
    fb.save(MODEL, tmp_path / "model.npz")
    loaded = fb.load(tmp_path / "model.npz")
    assert type(loaded) is TruncatedSvd and loaded.rank == 3
    assert fb.recommend_all(loaded, ROWS).equals(fb.recommend_all(MODEL, ROWS))
    monkeypatch.delitem(PairModel.registry, TruncatedSvd.saved_name())
    with pytest.raises(ValueError, match="TruncatedSvd, which is not defined here"):
        fb.load(tmp_path / "model.npz")


def test_a_model_that_does_not_answer_for_itself_cannot_be_made():
    class Unfinished(PairModel):
        def fit_pairs(self, pairs):
            self.mean_ = pairs.r.mean()

    with pytest.raises(
        TypeError, match="'blocks', 'get_state', 'set_state', 'user_prior'"
    ):
        Unfinished()
