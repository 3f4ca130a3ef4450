"""From cells to times."""

import datetime
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factorbook.features.columns import is_time
from factorbook.options import Option
from .grid import Cells, is_of
from .options import FileOptions
from .values import NUMBER, NUMBER_TYPES, is_nothing

THREE_NUMBERS = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d\d)\b,?(.*)"
HAS_A_DATE = r"\d+[./-] ?\d+[./-] ?\d+|[A-Za-z]{3}.*\d+\D+\d+|\d+\W*[A-Za-z]{3,}\W*\d+"
CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?(\s?[AaPp][Mm])?"
ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) (?![AP]M|UTC|GMT)([A-Z]{2,5})\b"
GMT_OFFSET = r"(?:GMT|UTC) ?([-+])(\d\d?):?(\d\d)?\b(?: \(.*\))?"
OFFSET = r":\d\d(?:\.\d+)?\W?(?:[AaPp][Mm])? ?(?:GMT|UTC)? ?[-+]\d"
IN_UTC = "The times had a zone, and were converted to UTC."
ORDERS = {
    "day": Option("dayfirst", True),
    "month": Option("dayfirst", False),
    "year": Option("yearfirst", True),
}
NO_TIMES = (
    ". Mend it, or to go by the order of the rows, say ",
    Option("timestamp", False),
)
# Unix seconds in this range are the years 1973 to 2286. Milliseconds lie above it.
SECONDS = (1e8, 1e10)
TIMES = "datetime64[us]"


def holds_times(text: pd.Series) -> bool:
    """Ask `is_time` of a named column whose numbers and dates are still text."""
    filled = text[~is_nothing(text)]
    are_numbers = filled.str.fullmatch(NUMBER).all()
    return bool(is_time(filled) or are_numbers or filled.str.contains(HAS_A_DATE).any())


def times_in(cells: Cells, options: FileOptions, notes: list[str]) -> pd.Series:
    """Return times with no zone, in UTC or as written. Numbers stay numbers."""
    values = cells.values
    if values.dtype == "str":
        if pc.all(pc.ascii_is_decimal(pa.array(values))).as_py():  # quickly, if usual
            return _as_numbers(values, cells, notes)
        with suppress(pa.ArrowInvalid):  # Arrow takes only ISO dates with no zone
            times = pa.array(values).cast(pa.timestamp("us"))
            return pd.Series(times.to_numpy(zero_copy_only=False), values.index)
    elif values.dtype.kind == "M":
        notes += [IN_UTC] * (getattr(values.dtype, "tz", None) is not None)
        return _parse(values, None)
    elif values.dtype.kind in "iuf":
        return _as_numbers(values, cells, notes)

    codes, distinct = cells.distinct()
    text = cells.only(distinct.index).text()
    filled = text[~is_nothing(text)]
    is_number = is_of(NUMBER_TYPES, distinct)[filled.index]
    if (is_number | filled.str.fullmatch(r"-?\d+(\.\d*)?([eE]\+?\d\d?)?")).all():
        found = _as_numbers(filled, cells, notes)
    else:
        dates = distinct[is_of(datetime.date, distinct)]
        typed, rest = _parse(dates, None), filled.drop(dates.index)
        if len(typed) and typed.dt.day.max() <= 12:
            cells.refuse(
                rest.str.match(THREE_NUMBERS),
                "is text among dates, so the spreadsheet may have swapped their days "
                "and months",
                *NO_TIMES,
            )
        found = pd.concat([typed, _from_text(rest, cells, options, notes)])
    found = found.reindex(distinct.index).array.take(codes, allow_fill=True)
    return pd.Series(found, values.index)


def with_clock(dates: pd.Series, clock: pd.Series) -> pd.Series | None:
    """Add the times of day to bare dates. Return None if they are not that."""
    if not clock.dropna().str.fullmatch(CLOCK).all() or clock.isna().all():
        return None
    times = _parse("2000-01-01 " + clock.fillna("0:00"), "mixed")
    hours = (times - times.dt.normalize()).fillna(pd.Timedelta(0))
    if dates.dtype.kind == "M":
        return dates + hours if dates.dt.normalize().equals(dates) else None
    are_days = dates.max() < SECONDS[0] and not (dates % 1).any()  # as 20240115 is
    return dates + hours / pd.Timedelta(days=1) if are_days else None


def _as_numbers(values: pd.Series, cells: Cells, notes: list[str]) -> pd.Series:
    if values.dtype == "str":
        values = values.astype("float64[pyarrow]").astype(float)
    if values.max() > 10 * SECONDS[1] and values.between(*SECONDS).any():
        cells.refuse(
            values > SECONDS[1],
            "is in another unit than the times that are Unix seconds",
            *NO_TIMES,
        )
    if values.count():
        notes.append("The times are numbers, and stay so. A larger one is later.")
    return values


def _from_text(
    text: pd.Series, cells: Cells, options: FileOptions, notes: list[str]
) -> pd.Series:
    notes += [IN_UTC] * bool(text.str.contains(OFFSET).any())
    times = _parse(text[text.str.match(r"\d{4}\D")], "ISO8601").reindex(text.index)
    rest = text[times.isna()].str.replace("[\u00a0\u202f]", " ", regex=True)
    # A name such as IST can mean several offsets.
    if zones := sorted(rest.str.extract(ZONE)[1].dropna().unique()):
        notes.append(f"The times are as written, whatever their zone: {zones}.")
        rest = rest.str.replace(ZONE, r"\1", regex=True)
    # dateutil would reverse the sign of GMT+1.
    rest = rest.str.replace(
        GMT_OFFSET, lambda m: f"{m[1]}{m[2]:0>2}:{m[3] or '00'}", regex=True
    )
    # With the year in front, pandas never swaps the day and the month.
    rest = _year_first(rest, cells, options, notes).reindex(rest.index).fillna(rest)
    times = times.fillna(_parse(rest[rest.str.match(r"\d{4}\D")], "ISO8601"))
    rest = rest[times[rest.index].isna() & rest.str.contains(HAS_A_DATE)]
    spoken = _parse(rest, "mixed")
    # dateutil gives the year 1 to a date with none, and its centuries move each year.
    is_early = (spoken.dt.year >= 2069) & ~rest.str.contains(r"\d{4}")
    if is_early.any():
        spoken = spoken.mask(is_early, spoken - pd.DateOffset(years=100))
    times = times.fillna(spoken[spoken.dt.year > 1])
    cells.refuse(times.isna(), "is not a date", *NO_TIMES)
    return times


def _year_first(
    text: pd.Series, cells: Cells, options: FileOptions, notes: list[str]
) -> pd.Series:
    """Rewrite dates like 01/02/24, in the one order that fits them all."""
    parts = text.str.extract(THREE_NUMBERS).dropna()
    first, mark, second, third, clock = (parts[i] for i in parts)
    written = {
        "day": _with_century(third) + "-" + second + "-" + first,
        "month": _with_century(third) + "-" + first + "-" + second,
        "year": _with_century(first.str.zfill(2)) + "-" + second + "-" + third,
    }
    if options.yearfirst or options.dayfirst is not None:
        order = "year" if options.yearfirst else "day" if options.dayfirst else "month"
        written = {order: written[order]}
    elif (mark == ".").all():  # nowhere is the month written first with points
        del written["month"]
    days = {order: _parse(one, "%Y-%m-%d") for order, one in written.items()}
    best = max(days, key=lambda order: days[order].count())
    cells.refuse(
        days[best].isna(), f"is no date that starts with the {best}", *NO_TIMES
    )
    rivals = [
        o for o in days if days[o].notna().all() and not days[o].equals(days[best])
    ]
    if rivals:
        orders = [best, *rivals]
        cells.refuse(
            days[rivals[0]] != days[best],
            f"could start with the {' or the '.join(orders)}. Say ",
            *[piece for order in orders for piece in (" or ", ORDERS[order])][1:],
        )
    if len(parts) and len(written) > 1:
        notes.append(f"Dates such as {text[parts.index[0]]!r} start with the {best}.")
    return written[best] + clock


def _with_century(years: pd.Series) -> pd.Series:
    """Read 69 to 99 as the 1900s, as POSIX does."""
    whole = ("20" + years).mask(years >= "69", "19" + years)
    return years.mask(years.str.len() == 2, whole)


def _parse(values: pd.Series, form: str | None) -> pd.Series:
    times = pd.to_datetime(values, format=form, utc=True, errors="coerce")
    return times.dt.tz_localize(None).astype(TIMES)
