"""Checks of ratings and settings, shared by every estimator."""

from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .arrays import Floats, finite_numbers, name_row


def checked_ratings(y: ArrayLike, n_rows: int) -> Floats:
    """Return one finite rating for each row of X."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    ratings = finite_numbers(y, "rating")
    if len(ratings) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(ratings)} ratings.")
    return ratings


def checked_amounts(values: ArrayLike, n_rows: int, noun: str) -> Floats:
    """Return a number ≥ 0, such as a count or a weight, for each row of X."""
    numbers = finite_numbers(values, noun)
    if len(numbers) != n_rows:
        raise ValueError(f"X has {n_rows} rows but {noun} has {len(numbers)}.")
    if numbers[row := int(np.argmax(numbers < 0))] < 0:
        where = name_row(pd.DataFrame(values).iloc[:, 0], row)
        raise ValueError(f"The {noun} in {where} is negative: {numbers[row]:g}.")
    return numbers


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Return a weight for each row of X, or None if each counts just once."""
    if sample_weight is None:
        return None
    weights = checked_amounts(sample_weight, n_rows, "sample_weight")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to fit.")
    n_used = np.count_nonzero(weights)
    if n_used > 1 and weights.sum() < 1.001:
        raise ValueError(
            f"sample_weight adds up to {weights.sum():.3g}, so all the rows together "
            "count as one rating at most: a weight is a number of copies. Divide the "
            "weights by their mean."
        )
    return None if np.all(weights == 1) else weights


def check_count(name: str, value: object, least: int) -> None:
    """Require a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number ≥ {least}, got {value!r}.")


def check_amount(
    name: str, value: object, *, auto: bool = True, zero: bool = True
) -> None:
    """Require a number above zero, or zero or "auto" where those are allowed."""
    if auto and isinstance(value, str) and value == "auto":
        return
    if not isinstance(value, Real) or not (float(value) > 0 or (zero and value == 0)):
        wanted = ("a number ≥ 0" if zero else "a number > 0") + ' or "auto"' * auto
        raise ValueError(f"{name} must be {wanted}, got {value!r}.")


def check_level(level: object) -> None:
    """Require the probability that an interval should cover."""
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9, got {level!r}.")


def check_sampler(rank: object, n_iter: object, draws_mb: object) -> None:
    """Check the settings that every Gibbs sampler has."""
    check_count("rank", rank, 0)
    check_count("n_iter", n_iter, 1)
    check_amount("draws_mb", draws_mb, auto=False, zero=False)


def check_on_scale(r: Floats, limits: tuple[float, float]) -> None:
    """Refuse a rating that is further off the scale than the scale is wide."""
    low, high = limits
    is_wild = np.abs(r - r.clip(low, high)) > (high - low or np.inf)
    if is_wild.any():
        raise ValueError(
            f"The rating in row {is_wild.argmax()} is {r[is_wild.argmax()]:g}, but the "
            f"model's ratings run from {low:g} to {high:g}."
        )
