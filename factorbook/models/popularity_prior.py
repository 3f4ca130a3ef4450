"""Shrinking `ImplicitFM`'s scores towards popularity, as far as its factors need it.

A penalty shrinks a score towards 0. But with no evidence of taste, the best guess that
a user chooses an item is the share of all users who did. No fixed amount of shrinkage
suits both sparse and dense tables, so it is learned from held-out choices.
"""

from itertools import batched

import numpy as np
from scipy import sparse

from factorbook.arrays import Singles
from factorbook.evaluation.gains import mean_gain
from factorbook.evaluation.ranking import DEPTH, ndcg_of, top_positions

SHRINKAGES = (0.999, 0.9, 0.75, 0.5, 0.0)  # with the first, factors only break ties
HELD_OUT, FEW_USERS, MOST_USERS = 0.2, 30, 1000
SHORTLIST, SCORES_AT_ONCE = 300, 2**21


def popularity(C: sparse.csr_array) -> Singles:
    """Return the share of the users who chose each item."""
    n_users = np.count_nonzero(C.count_nonzero(1))
    return (C.count_nonzero(0) / n_users).astype(np.float32)


def hold_out(
    C: sparse.csr_array, rng: np.random.Generator
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Split off a fifth of some users' choices. Each user keeps at least one."""
    lengths = np.diff(C.indptr)
    n_held = np.minimum(HELD_OUT * lengths + rng.random(len(lengths)), lengths - 1)
    n_held[rng.permutation(np.flatnonzero(n_held >= 1))[MOST_USERS:]] = 0
    is_held = np.zeros(C.nnz, bool)
    for user in np.flatnonzero(n_held >= 1):
        places = rng.choice(lengths[user], int(n_held[user]), replace=False)
        is_held[C.indptr[user] + places] = True
    kept, held = C.copy(), C.copy()
    kept.data[is_held], held.data[~is_held] = 0, 0
    kept.eliminate_zeros()
    held.eliminate_zeros()
    return kept, held


def choose_shrinkage(
    U: Singles, V: Singles, kept: sparse.csr_array, held: sparse.csr_array
) -> float:
    """Return the strongest shrinkage within one standard error of the best NDCG."""
    users, shares = np.flatnonzero(held.count_nonzero(1)), popularity(kept)
    if not len(users):
        return SHRINKAGES[0]
    blocks, bonus = [], np.zeros_like(shares)
    bonus[top_positions(shares[None], SHORTLIST // 2)] = 100  # always on the shortlist
    for some in map(list, batched(users, SCORES_AT_ONCE // len(V) + 1)):
        scores, is_hit = U[some] @ V.T, held[some].astype(bool).toarray()
        scores[kept[some].nonzero()] = -1e9
        best = top_positions(scores + bonus, SHORTLIST)
        own, hits = (np.take_along_axis(one, best, 1) for one in (scores, is_hit))
        mixed = ((1 - s) * own + s * shares[best] for s in SHRINKAGES)
        lists = (np.take_along_axis(hits, top_positions(m, DEPTH), 1) for m in mixed)
        blocks.append([ndcg_of(one, is_hit.sum(axis=1)) for one in lists])
    ndcg = np.concatenate(blocks, axis=1)
    losses = [mean_gain(ndcg[ndcg.mean(axis=1).argmax()] - one) for one in ndcg]
    if len(users) < FEW_USERS and not losses[0].is_real:  # their error is a rough guess
        return SHRINKAGES[0]
    return next(s for s, loss in zip(SHRINKAGES, losses, strict=True) if loss.is_slight)
