"""Whether the classes' given order suits the data (chapter 16).

scikit-learn's `VotingClassifier` and `cross_val_predict` renumber text labels
alphabetically, so "high", "low" and "medium" reach the model as 0, 1 and 2.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from factorbook.arrays import Positions
from factorbook.features.unknown_ids import warn

MUCH_WORSE, STANDARD_ERRORS = 0.5, 4


def warn_if_misordered(
    X: sparse.csr_array, classes: Positions, lowest_first: np.ndarray
) -> None:
    """Compare with the order that correspondence analysis finds.

    An order gives each class a score. It fits well if rows that share a column of X
    have similar scores.
    """
    shares = np.bincount(classes) / len(classes)
    if (k := len(shares)) < 3:
        return
    Y, squares = sparse.eye_array(k, format="csr")[classes], X.power(2)
    (used,) = np.nonzero(norms := squares.sum(axis=0))
    sums = (X.T @ Y)[used].toarray() / np.sqrt(norms[used, None])
    # Of each row with the others in its columns, and not with itself.
    agreement = sums.T @ sums - np.diag((1 / norms[used]) @ (squares.T @ Y)[used])
    scale = (np.eye(k) - shares) / np.sqrt(shares)  # centres, and evens out the classes
    best = np.argsort(scale @ np.linalg.eigh(scale.T @ agreement @ scale)[1][:, -1])

    def fit_of(order: Positions) -> float:
        scores = np.empty(k)
        scores[order] = ndtri(shares[order].cumsum() - shares[order] / 2)
        scores -= scores @ shares
        return float(scores @ agreement @ scores / (scores**2 @ shares))

    given, found = fit_of(np.arange(k)), fit_of(best)
    luck = STANDARD_ERRORS * np.sqrt(2 * len(used) * k)
    if given < MUCH_WORSE * found and found - given > luck:
        warn(
            f"The classes fit much better in the order {lowest_first[best].tolist()}, "
            f"or its reverse, than in the given order {lowest_first.tolist()}. Some of "
            "scikit-learn's tools renumber text labels alphabetically: give them "
            "y.cat.codes. If the classes have no order, use OneVsRestClassifier.",
            UserWarning,
        )
