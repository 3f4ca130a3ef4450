"""A file with a row for each person and a column for each item."""

import pandas as pd

from factorbook.data.reading import headers
from factorbook.data.reading.dates import times_in
from factorbook.data.reading.grid import check_size
from factorbook.data.reading.headers import (
    ROLES,
    find_column,
    listing,
)
from factorbook.data.reading.reader import Reader
from factorbook.data.reading.values import checked_ids, other_column, ratings_in, refuse
from factorbook.features.names import plain
from factorbook.options import Option, OptionError, pieces_of

SUMMARIES = ["average", "avg", "mean", "median", "total", "sum", "count"]


class WideReader(Reader):
    def read(self) -> pd.DataFrame:
        first = headers.find_wide_header(self.grid.head)
        cells, names = self._table(first, has_header=True)
        if all(find_column(role, names, None) is not None for role in ROLES[1:]):
            raise OptionError(
                f"It has {listing(names)}, so leave out ", headers.WIDE, "."
            )
        time = find_column("timestamp", names, self.choices["timestamp"])
        if time is not None and self.choices["timestamp"] is None:
            # A film can be called Time.
            time = None if cells[time].str.fullmatch(r"[-\d.,]{0,4}").all() else time
        rest = sorted(set(cells) - {time} - self._ignored(names))
        users = self._users(cells, names, rest)
        is_summary = users.map(plain).isin(SUMMARIES)
        if is_summary.any():
            self.notes.append(f"Summary rows, left out: {users[is_summary].tolist()}.")
            cells = cells[~is_summary]
        check_size(n_rows=len(cells) * len(rest))

        columns, header = [], self.grid.head[first]
        for i in rest:
            column = cells[i].rename(names[i])
            if i >= len(header) or not header[i]:
                refuse(column, column != "", self.grid, "has no item named above it")
            try:
                ratings = ratings_in(column, self.grid, self.decimal).dropna()
            except ValueError as error:
                raise OptionError(
                    *pieces_of(error),
                    " Mend or clear the cell, or skip the column with ",
                    Option("ignore"),
                    ".",
                ) from None
            columns.append(pd.DataFrame({"item": names[i], "rating": ratings}))
        if not columns:
            raise ValueError(f"It has no items: there are only {listing(names)}.")
        table = pd.concat(columns).sort_index(kind="stable").astype({"item": "str"})
        _check_items(table, [names[i] for i in rest])
        table.insert(0, "user", checked_ids(users[table.index.unique()], self.grid))
        if time is not None:
            times = times_in(cells[time].rename(names[time]), self.grid, self.dayfirst)
            table["timestamp"] = times
        if n_silent := len(cells) - table.index.nunique():
            self.notes.append(f"Rows with no rating, left out: {n_silent:,}.")
        return table

    def _users(
        self, cells: pd.DataFrame, names: list[str], rest: list[int]
    ) -> pd.Series:
        """Return the users, and take their column out of `rest`."""
        if self.choices["user"] is False:
            return pd.Series(range(1, len(cells) + 1), cells.index).astype("str")
        at = find_column("user", names, self.choices["user"])
        if at is None:
            at = rest[0]
            first = other_column(cells[at])
            if first.dtype == float and not (
                first.is_unique and (first % 1 == 0).all()
            ):
                raise OptionError(
                    f"Cannot tell which of {listing(names)} names the people. Choose "
                    "it with ",
                    Option("user"),
                    ", or say ",
                    Option("user", False),
                    " to number the rows.",
                )
            self.notes.append(f"Took column {at + 1}, {names[at]!r}, as the user.")
        if at in rest:
            rest.remove(at)
        return cells[at].rename(names[at])


def _check_items(table: pd.DataFrame, names: list[str]) -> None:
    """Refuse a column that is probably not an item: a second copy, a total, an age."""
    by_item = table.groupby("item")["rating"]
    off_scale = by_item.median() > 2 * max(by_item.max().quantile(0.5, "lower"), 5)
    suspects = {
        "appears twice": pd.Index(names)[pd.Index(names).duplicated()].tolist(),
        "looks like a summary": [n for n in names if plain(n) in SUMMARIES],
        "is not on the others' scale": off_scale.index[off_scale].tolist(),
    }
    for problem, found in suspects.items():
        if found:
            raise OptionError(
                f"The column {found[0]!r} {problem}. Mend it, or skip it with ",
                Option("ignore"),
                ".",
            )
