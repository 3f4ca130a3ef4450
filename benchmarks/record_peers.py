"""myFM, given what `HierarchicalFM` or `GibbsFMClassifier` is given."""

from contextlib import redirect_stderr
from io import StringIO

import numpy as np
import pandas as pd
from myfm import MyFMClassifier, MyFMOrderedProbit, MyFMRegressor, RelationBlock
from scipy import sparse

import factorbook as fb
from factorbook.features.times import seconds_in
from factorbook.models.hierarchical.sides import SideInfo, rated_pairs
from factorbook.models.hierarchical.time_biases import time_bucket

SWEEPS, WARM_UP = 200, 20


def one_hot(positions: np.ndarray, n: int) -> sparse.csr_array:
    """A position past n, or below 0, gives an empty row."""
    (rows,) = np.nonzero((positions >= 0) & (positions < n))
    entries = np.ones(len(rows)), (rows, positions[rows])
    return sparse.csr_array(entries, (len(positions), n))


def my_fm(train, test, seed, target="rating", history=True, tables=None, kinds=()):
    """Return predicted ratings, or the chances of the `target` "stars" or "liked".

    Histories and attributes go in as relation blocks, as in myFM's own manual. Each of
    `kinds` adds a one-hot field for that stretch of time.
    """
    both, n = pd.concat([train, test]), len(train)
    sides, at = {}, {}
    for role, table in zip(("user", "item"), tables or (None, None), strict=True):
        sides[role] = SideInfo.of(train[role], table, role)[0]
        at[role] = sides[role].positions(both)

    columns, shapes, blocks = [sparse.csr_array((len(both), 0))], [], []
    for kind in kinds:
        keys = time_bucket(kind, at["user"], seconds_in(both["timestamp"]))
        codes = pd.factorize(keys)[0]
        shapes.append(codes[:n].max() + 1)
        columns.append(one_hot(codes, shapes[-1]))
    for role, other in (("user", "item"), ("item", "user")):
        side, size = sides[role], len(sides[role].ids) + 1  # the last is a stranger
        shapes += [side.n_rated, *side.field_sizes()[1:]]
        if not history:
            columns.append(one_hot(at[role], side.n_rated))
            continue
        Z = side.Z[:, 1:]
        Z.resize(size, Z.shape[1])
        shapes.append(sides[other].n_rated)
        seen = rated_pairs(at[role][:n], at[other][:n], (size, shapes[-1]))
        seen = sparse.diags_array(seen.sum(axis=1).clip(1) ** -0.5) @ seen
        block = sparse.hstack([one_hot(np.arange(size), side.n_rated), Z, seen])
        blocks.append((at[role] % size, sparse.csr_matrix(block, dtype=float)))
    X = sparse.csr_matrix(sparse.hstack(columns))

    def design(rows: slice):
        return X[rows], [RelationBlock(ids[rows], block) for ids, block in blocks]

    r = train["rating"].to_numpy()
    Model, y = {
        "rating": (MyFMRegressor, r),
        "liked": (MyFMClassifier, r >= 4),
        "stars": (MyFMOrderedProbit, np.unique_inverse(r)[1]),
    }[target]
    model, (main, relations) = Model(10, random_seed=seed), design(slice(n))
    with redirect_stderr(StringIO()):  # its progress bar has no switch
        model.fit(
            main, y, relations, n_iter=SWEEPS, group_shapes=shapes,
            n_kept_samples=SWEEPS - WARM_UP,
        )  # fmt: skip
    new = design(slice(n, None))
    if target == "rating":
        return model.predict(*new, n_workers=2).clip(r.min(), r.max())
    chances = model.predict_proba(*new, n_workers=2)
    return chances if target == "stars" else np.column_stack([1 - chances, chances])


def classifier(train, test, seed, target):
    y = train["rating"] >= 4 if target == "liked" else train["rating"]
    model = fb.GibbsFMClassifier(random_state=seed)
    return model.fit(train[["user", "item"]], y).predict_proba(test)
