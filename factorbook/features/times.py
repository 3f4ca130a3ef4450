"""A column of times, as an order or as seconds."""

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats, Positions, in_plain_type, unix_seconds

DAY = 86_400
MOST_SECONDS = 1e11  # the year 5138 in seconds, and 1973 in milliseconds
NO_TIMES = ("string", "bytes", "mixed", "mixed-integer", "time")
DATE = r"\d{4}|\d[-/.]\w+[-/.]\d"  # a year or a Unix time, or a date in three parts
CELLS_TO_TRY = 200


def holds_words(column: pd.Series) -> bool:
    """Say whether a column is text such as "morning", and not dates written out."""
    if column.dtype.kind in "iufmM":
        return False
    cells = column.dropna()[:CELLS_TO_TRY].astype(object)
    is_text = pd.api.types.infer_dtype(cells) == "string"
    return is_text and not cells.str.contains(DATE).any()


def checked_times(times: pd.Series) -> pd.Series:
    """Refuse text, which does not sort by time."""
    cells = times if times.dtype.kind in "iufmM" else times.astype(object)
    if pd.api.types.infer_dtype(cells) in NO_TIMES:
        raise ValueError(
            f"{times.name!r} must hold numbers or dates. Text does not sort by time: "
            "convert it with pandas.to_datetime, or drop the column."
        )
    return cells


def time_order(times: pd.Series | None, n_rows: int) -> Floats:
    """Return numbers that sort as the rows' times do. A blank one is the oldest."""
    if times is None or times.isna().all():
        return np.zeros(n_rows)
    return checked_times(times).rank(method="dense").to_numpy(float, na_value=0)


def seconds_in(times: pd.Series) -> Floats:
    """Return Unix seconds, from dates or from s, ms, µs or ns. A blank gives NaN."""
    times = in_plain_type(checked_times(times))
    if times.dtype.kind == "M":
        return unix_seconds(times).clip(-MOST_SECONDS, MOST_SECONDS)
    seconds = pd.to_numeric(times).to_numpy(float, na_value=np.nan, copy=True)
    for _ in range(3):
        seconds[np.abs(seconds) >= MOST_SECONDS] /= 1000
    if (is_wild := np.abs(seconds) >= MOST_SECONDS).any():
        row = int(is_wild.argmax())
        raise ValueError(f"{times.name!r} is {times.iloc[row]} in row {row}: no time.")
    return seconds


def later_visits(user: Positions, seconds: Floats, share: float) -> np.ndarray:
    """Mark each user's last visit, and any that begins in their last `share` of rows.

    A visit begins wherever a day or more has passed. A user's first is never marked,
    and holds their rows that have no time.
    """
    order = np.lexsort((np.nan_to_num(seconds, nan=-np.inf), user))
    who, lengths = user[order], np.bincount(user)
    place = np.arange(len(user)) - (lengths.cumsum() - lengths)[who]
    begins = (place == 0) | (np.diff(seconds[order], prepend=np.nan) >= DAY)
    (starts,) = np.nonzero(begins)
    is_last = np.append(place[starts[1:]] == 0, True)
    is_late = place[starts] >= (1 - share) * lengths[who[starts]]
    is_held = np.empty(len(user), bool)
    is_held[order] = ((is_last | is_late) & (place[starts] > 0))[begins.cumsum() - 1]
    return is_held
