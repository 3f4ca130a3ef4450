"""How wrong predictions are, and whether one model is really better (chapter 1)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from factorbook.common.arrays import Floats, finite_numbers
from factorbook.features.vocabulary import Vocabulary, as_column

N_RESAMPLES = 2000


class Difference(NamedTuple):
    """A difference of two RMSEs, with its 95% interval."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return (
            f"{self.estimate:+.4f} (95% interval {self.low:+.4f} to {self.high:+.4f})"
        )


def rmse(ratings: ArrayLike, predictions: ArrayLike) -> float:
    """Return the root mean squared error (chapter 1).

    Parameters
    ----------
    ratings : n numbers
    predictions : n numbers, or one that predicts every rating

    Returns
    -------
    float, in the ratings' units

    Examples
    --------
    >>> fb.rmse([1, 3], [2, 4]), fb.rmse([1, 5], 3)
    (1.0, 2.0)
    """
    return float(np.sqrt(np.mean(_errors(ratings, predictions) ** 2)))


def mae(ratings: ArrayLike, predictions: ArrayLike) -> float:
    """Return the mean absolute error (chapter 1).

    Parameters
    ----------
    ratings : n numbers
    predictions : n numbers, or one that predicts every rating

    Returns
    -------
    float, in the ratings' units

    Examples
    --------
    >>> fb.mae([1, 3], [1, 4])
    0.5
    """
    return float(np.mean(np.abs(_errors(ratings, predictions))))


def rmse_difference(
    ratings: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    groups: Iterable[object] | None = None,
    random_state: int | None = 0,
) -> Difference:
    """Compare two models' RMSEs, with a paired bootstrap (chapter 1).

    Both models are scored on the same resamples of the test set.

    Parameters
    ----------
    ratings : n numbers
    first, second : each model's n predictions
    groups : n labels, or None
        Rows with one label are resampled together. Pass the users, as one person's
        errors are not independent.
    random_state : int or None

    Returns
    -------
    estimate, low, high : a named tuple of floats
        RMSE(first) − RMSE(second), which is negative if `first` is better, and its
        95% interval.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> biases = fb.Baseline(3).fit(train, train["rating"]).predict(test)
    >>> mean = train["rating"].mean()
    >>> fb.rmse_difference(test["rating"], biases, mean, test["user"]).high < 0
    True
    """
    squares = [_errors(ratings, guess) ** 2 for guess in (first, second)]
    group = np.arange(len(squares[0]))
    if groups is not None:
        labels = as_column(groups)
        if len(labels) != len(group):
            raise ValueError(f"Got {len(group)} ratings but {len(labels)} groups.")
        group = Vocabulary(labels).positions(labels)
    totals = np.array([np.bincount(group, weights) for weights in (*squares, None)])
    n_groups = totals.shape[1]
    if n_groups < 2:
        raise ValueError("An interval needs at least two rows or groups to resample.")

    def difference(times_drawn: np.ndarray) -> float:
        first_total, second_total, count = totals @ times_drawn
        return float(np.sqrt(first_total / count) - np.sqrt(second_total / count))

    rng = np.random.default_rng(random_state)
    resampled = [
        difference(np.bincount(rng.integers(n_groups, size=n_groups), None, n_groups))
        for _ in range(N_RESAMPLES)
    ]
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Difference(difference(np.ones(n_groups)), float(low), float(high))


def _errors(ratings: ArrayLike, predictions: ArrayLike) -> Floats:
    actual = finite_numbers(ratings, "rating")
    if np.ndim(predictions) == 0:
        predictions = np.full(len(actual), predictions)
    predicted = finite_numbers(predictions, "prediction")
    if len(actual) != len(predicted):
        raise ValueError(f"Got {len(actual)} ratings but {len(predicted)} predictions.")
    return predicted - actual
