"""Refusing a feature that gives the rating away."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats
from .columns import is_named, named_pair

# In a handful of rows, a column can match the rating by chance.
FEW_ROWS = 20


def check_no_leak(
    table: pd.DataFrame, kinds: Mapping[Hashable, str], ratings: Floats
) -> None:
    """Refuse a named column that is the rating, in any type, unit or wording."""
    pair = named_pair(kinds).values()
    for name, kind in kinds.items():
        if not isinstance(name, str) or name in pair:
            continue
        if len(ratings) <= FEW_ROWS and not is_named("rating", name):
            continue
        column = table[name]
        if _is_on_a_line(column, ratings) or (
            kind != "numbers" and _is_relabelled(column, ratings)
        ):
            raise ValueError(
                f"The column {name!r} of X is the rating itself. Leave it out, "
                "as in ratings[['user', 'item']]."
            )


def _is_on_a_line(column: pd.Series, ratings: Floats) -> bool:
    if column.dtype.kind not in "biuf":
        column = column.astype(str)
        if pd.to_numeric(column[:FEW_ROWS], errors="coerce").isna().all():
            return False
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_filled = np.isfinite(numbers)
    x, y = numbers[is_filled], ratings[is_filled]
    if 2 * len(x) < len(numbers):
        return False
    if np.array_equal(x, y):
        return True
    return _is_varied(y) and np.ptp(x) > 0 and np.corrcoef(x, y)[0, 1] ** 2 > 1 - 1e-9


def _is_relabelled(column: pd.Series, ratings: Floats) -> bool:
    """Say whether labels such as "good" and "poor" match the ratings one to one."""
    labels = pd.factorize(column.map(str) if column.dtype == object else column)[0]
    points, scale = pd.factorize(ratings)
    repeats = 2 * len(scale) <= len(ratings)
    return repeats and np.array_equal(labels, points) and _is_varied(ratings)


def _is_varied(ratings: Floats) -> bool:
    """With two values, of which one is rare, an honest column can match the rating."""
    counts = np.unique_counts(ratings).counts
    return len(counts) > 2 or (len(counts) == 2 and 2 * int(counts.min()) >= FEW_ROWS)
