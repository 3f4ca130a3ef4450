"""Whether intervals keep their promise (chapter 10)."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from factorbook.arrays import Floats


def coverage(
    ratings: pd.Series,
    interval_at: Callable[[float], tuple[Floats, Floats]],
    levels: Sequence[float],
) -> pd.DataFrame:
    """Return each level's `observed` share of ratings inside, and mean `width`."""
    rows = [
        [ratings.between(low, high).mean(), np.mean(high - low)]
        for low, high in map(interval_at, levels)
    ]
    return pd.DataFrame(rows, levels, ["observed", "width"])
