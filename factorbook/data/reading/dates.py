"""From text cells to times."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorbook.data.reading.grid import Grid
from factorbook.data.reading.values import is_nothing, refuse
from factorbook.options import Option

DAY_AND_MONTH = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d\d)\b"
HAS_A_DATE = r"\d+[./-] ?\d+[./-] ?\d+|[A-Za-z]{3}.*\d+\D+\d+|\d+\W*[A-Za-z]{3,}\W*\d+"
# The year 1973 in ns, µs, ms and s. Smaller numbers only give an order.
SMALLEST_UNIX_TIMES = [1e17, 1e14, 1e11, 1e8]
# A spreadsheet counts days. These are the years 1954 to 2119.
SPREADSHEET_EPOCH, SPREADSHEET_DAYS = pd.Timestamp("1899-12-30"), (20_000, 80_000)
TIMES = "datetime64[us]"


def times_in(cells: pd.Series, grid: Grid, dayfirst: bool | None) -> pd.Series:
    """Return times in UTC, with no zone attached. A time with no zone is as written."""
    if pc.all(pc.ascii_is_decimal(pa.array(cells))).as_py():  # the usual case, quickly
        return _from_numbers(cells)
    filled = cells[~is_nothing(cells)]
    if filled.str.fullmatch(r"-?[0-9]+(\.[0-9]*)?([eE]\+?[0-9]{1,2})?").all():
        return _from_numbers(filled).reindex(cells.index)
    times = _parse(filled, "ISO8601")
    if times.isna().any():
        rest = filled[times.isna()]
        times = times.fillna(_from_words(rest, grid, dayfirst))
    refuse(
        filled,
        times.isna(),
        grid,
        "is not a date. To keep it as text, say ",
        Option("timestamp", False),
    )
    return times.reindex(cells.index)


def _from_numbers(cells: pd.Series) -> pd.Series:
    numbers = cells.astype("float64[pyarrow]").astype(float)
    if numbers.between(19000101, 21001231).all():
        days = _parse(cells, "%Y%m%d")
        if days.notna().all():
            return days
    if numbers.between(*SPREADSHEET_DAYS).all():
        seconds = (numbers * 86400).round().astype("int64").astype("timedelta64[s]")
        return (SPREADSHEET_EPOCH + seconds).astype(TIMES)
    for least in SMALLEST_UNIX_TIMES:
        if least <= numbers.max() < 90 * least and numbers.min() > -90 * least:
            microseconds = (numbers * (1e14 / least)).round().astype("int64")
            return microseconds.astype(TIMES)
    return numbers


def _from_words(cells: pd.Series, grid: Grid, dayfirst: bool | None) -> pd.Series:
    distinct = cells.drop_duplicates()
    parts = distinct.str.extract(DAY_AND_MONTH)
    first, second = (pd.to_numeric(parts[i]) for i in (0, 2))
    if dayfirst is None:
        dayfirst = bool((first > 12).any() or (parts[1] == ".").any())
        if not dayfirst and not (second > 12).any():
            refuse(
                distinct, first.notna() & (first != second), grid,
                "could start with the day or the month. Say ",
                Option("dayfirst", True), " or ", Option("dayfirst", False),
            )  # fmt: skip
    order = "day" if dayfirst else "month"
    is_impossible = (second if dayfirst else first) > 12
    refuse(
        distinct, is_impossible, grid, f"does not start with the {order}, as others do"
    )

    # With the year in front, pandas never swaps the day and the month.
    years = parts[3].mask(parts[3].str.len() == 2, _with_century(parts[3]))
    day, month = (parts[0], parts[2]) if dayfirst else (parts[2], parts[0])
    clock = distinct.str.replace(DAY_AND_MONTH + ",?", "", regex=True)
    text = (years + "-" + month + "-" + day + clock).fillna(distinct)
    times = _parse(text, "ISO8601")
    slow = text[times.isna() & text.str.contains(HAS_A_DATE)]
    # A zone's name, such as IST, can mean several offsets.
    slow = slow[~slow.str.contains(r"\d[ APMapm]* (?:[A-FH-TV-Z][A-Z]{1,3}T|[A-Z]T)$")]
    times = times.fillna(_parse(slow, "mixed"))
    return cells.map(pd.Series(times.to_numpy(), distinct)).astype(TIMES)


def _with_century(years: pd.Series) -> pd.Series:
    """Read 69 to 99 as the 1900s, as POSIX does."""
    return ("20" + years).mask(years >= "69", "19" + years)


def _parse(cells: pd.Series, form: str) -> pd.Series:
    times = pd.to_datetime(cells, format=form, utc=True, errors="coerce")
    return times.dt.tz_localize(None).astype(TIMES)
