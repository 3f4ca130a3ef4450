"""The *toy* set: a small simulation with planted outliers (chapter 9)."""

import numpy as np
import pandas as pd

from .splits import Split

N_USERS, N_ITEMS, N_TRAIN, N_TEST = 6, 91, 190, 81
OUTLIERS = (8.8, 9.5, 1380.0, 1380.0, 2907.0)

# With these, nearly all ratings fall between 0.75 and 6.15.
RANK, FACTOR_MEAN, FACTOR_SD, NOISE_PRECISION = 3, 0.5, 0.25, 25.0


def load_toy(random_state: int | None = 0) -> Split:
    """Simulate `(train, test)`: 6 users, 91 items, 190 and 81 positive ratings.

    Each user and item gets three factors from N(0.5, 0.25²). A rating is
    log-normal, with median exp(u·v) and precision 25. Five training ratings are
    then overwritten with outliers. Ids start at 1, and all appear in training.

    Besides `user`, `item` and `rating` there is `true_median`, the exp(u·v)
    that only a simulation can know. It is for marking answers, not for fitting.

    Parameters
    ----------
    random_state : int or None

    Returns
    -------
    train, test : DataFrames

    Examples
    --------
    >>> train, test = fb.load_toy()
    >>> len(train), len(test)
    (190, 81)
    """
    rng = np.random.default_rng(random_state)
    U = rng.normal(FACTOR_MEAN, FACTOR_SD, (N_USERS, RANK))
    V = rng.normal(FACTOR_MEAN, FACTOR_SD, (N_ITEMS, RANK))

    # The first cells cover every user and item; the rest fall anywhere else.
    covering = rng.permutation(N_ITEMS) % N_USERS * N_ITEMS + np.arange(N_ITEMS)
    others = rng.permutation(np.setdiff1d(np.arange(N_USERS * N_ITEMS), covering))
    cells = np.concatenate([covering, others])[: N_TRAIN + N_TEST]
    user, item = np.divmod(cells, N_ITEMS)

    z = np.sum(U[user] * V[item], axis=1)
    rating = rng.lognormal(z, NOISE_PRECISION**-0.5)
    rating[rng.choice(N_TRAIN, len(OUTLIERS), replace=False)] = OUTLIERS

    table = pd.DataFrame(
        {"user": user + 1, "item": item + 1, "rating": rating, "true_median": np.exp(z)}
    )
    train, test = (
        part.sort_values(["user", "item"], ignore_index=True)
        for part in (table[:N_TRAIN], table[N_TRAIN:])
    )
    return train, test
