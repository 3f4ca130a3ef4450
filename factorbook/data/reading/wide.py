"""A file with a row for each person and a column for each item, or the reverse."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from factorbook.data.reading import headers
from factorbook.data.reading.cells import Cells
from factorbook.data.reading.dates import HAS_A_DATE
from factorbook.data.reading.grid import MAX_ROWS, check_size
from factorbook.data.reading.headers import (
    ROLES,
    column_option,
    find_column,
    is_named,
    listing,
    plain,
)
from factorbook.data.reading.reader import (
    BEYOND_HEADER,
    Reader,
    counted,
    numbered,
    some_of,
)
from factorbook.data.reading.summaries import is_summary, sums_up_the_rest
from factorbook.data.reading.unrated import check_codes
from factorbook.data.reading.values import ids_in, is_nothing, numbers_in, rough_numbers
from factorbook.options import Option, OptionError, Piece

ABOUT_PEOPLE = ["age", "yourage", "year", "grade", "yeargroup"]
SERIALS = [
    "id",
    "rowlabels",
    "no",
    "nr",
    "number",
    "row",
    "index",
    "unnamed0",
    "responseid",
]
GRID_QUESTION = re.compile(r"(.*?) ?\[(.+)\]")
LEAST_COMMENTS, LEAST_TOP, MOSTLY, LEAST_YEAR = 3, 5, 0.8, 1800
LAYOUT_OF = {"user": "wide", "item": "items-in-rows"}


class WideReader(Reader):
    """It works on one list of the filled cells, so its cost follows their number.

    `down` is the role of the rows, and `across` that of the columns.
    """

    def read(self) -> pd.DataFrame:
        is_wide = self.options.layout == "wide"
        self.down, self.across = ROLES[:2] if is_wide else ROLES[1::-1]
        self._list_cells(headers.find_wide_header(self.grid.head))
        if all(headers.named_columns(role, self.names) for role in ROLES[1:]):
            layout = Option("layout", self.options.layout)
            raise OptionError(
                f"It has {listing(self.names)}, so leave out ", layout, "."
            )
        about = self._describe_columns()
        self._check_header(about)
        about = about[~about.index.isin(self.ignored(self.names))]
        time = self._time_column(about) if is_wide else None
        label = self._label_column(about := about[about.index != time])
        labels = self._labels(label)
        columns = self._rating_columns(about[about.index != label])

        first = self._column(self.cells["column"].min()).text()
        totals = labels[is_summary(labels)].combine_first(first[is_summary(first)])
        is_total = labels.index.isin(totals.index)
        self.note_left_out("Summary rows", totals)
        cells = self.cells[self.cells["column"].isin(columns)]
        cells = self._ratings(cells[cells["row"].isin(labels.index[~is_total])], labels)
        if n_silent := (~is_total).sum() - cells["row"].nunique():
            self.note(f"Rows with no rating, left out: {n_silent:,}.")
        titles = self._titles(columns)
        self._check_columns(cells, titles)
        table = pd.DataFrame(
            {
                self.down: labels[cells["row"]].array,
                self.across: titles[cells["column"]].array,
                "rating": cells["rating"].array,
            },
            cells["row"].to_numpy(),
        )
        if len(table):
            self._note_roles(table, label)
        if time is not None:
            self.dates = self._column(time).only(table.index.unique())
        return table[ROLES]

    def _list_cells(self, first: int) -> None:
        rows, columns, values = [], [], []
        for number, row in enumerate(self.grid.rows()):
            filled = [i for i, cell in enumerate(row) if cell != ""] * (number > first)
            rows += [number] * len(filled)
            columns += filled
            values += [row[i] for i in filled]
            if len(values) > MAX_ROWS:
                check_size(n_rows=len(values))
        if not values:
            raise ValueError("It has a header, but no ratings.")
        self.cells = pd.DataFrame(
            {"row": rows, "column": columns, "value": pd.Series(values, dtype=object)}
        )
        self.given = self.header(first, True, max(columns) + 1)
        self.names = numbered(self.given)
        if not self.grid.has_types:
            last = max(i for i, name in enumerate(self.given) if name)
            self._all().refuse(self.cells["column"] > last, BEYOND_HEADER)

    def _all(self) -> Cells:
        row, column = self.cells["row"], self.cells["column"]
        return Cells(
            self.cells["value"], lambda n: self.grid.cell(row[n], self.names[column[n]])
        )

    def _column(self, i: int) -> Cells:
        own = self.cells[self.cells["column"] == i].set_index("row")["value"]
        return self.grid.column(own.reindex(self.cells["row"].unique()), self.names[i])

    def _describe_columns(self) -> pd.DataFrame:
        """Return a row about each column that holds anything."""
        codes, distinct = self._all().distinct()
        text = self._all().only(distinct.index).text()
        said = [code.lower() for code in self.options.codes]
        number = rough_numbers(text).mask(text.str.lower().isin(said))
        is_word = number.isna() & ~is_nothing(text) & ~text.str.lower().isin(said)
        is_date = is_word & text.str.contains(HAS_A_DATE) & text.str.match(r"\d")
        by_column = pd.DataFrame(
            {
                "number": number.to_numpy()[codes],
                "word": np.where(is_word.to_numpy()[codes], codes, np.nan),
                "is_date": is_date.to_numpy()[codes],
                "code": codes,
            }
        ).groupby(self.cells["column"])
        about = by_column.agg(
            n_cells=("code", "size"),
            n_distinct=("code", "nunique"),
            n_numbers=("number", "count"),
            low=("number", "min"),
            high=("number", "max"),
            n_words=("word", "nunique"),
            dated=("is_date", "mean"),
        )
        is_comments = about["n_words"] > about["n_numbers"].clip(
            lower=LEAST_COMMENTS - 1
        )
        about["is_text"] = is_comments | (about["n_words"] > 0) & (
            about["n_numbers"] == 0
        )
        about["is_unique"] = about["n_distinct"] == about["n_cells"]
        return about

    def _check_header(self, about: pd.DataFrame) -> None:
        """Refuse a first row that is itself a row of ratings."""
        corner, *names = self.given[about.index[0] :]
        text = pd.Series([name or None for name in names], dtype="str")
        numbers = rough_numbers(
            text[~is_nothing(text) & ~text.isin(self.options.codes)]
        )
        counts_up = (numbers.diff()[1:] > 0).all() and len(numbers) == len(names)
        are_ids = is_named(self.down, corner) or plain(corner) in ("id", "rowlabels")
        are_ids |= bool(corner) and self.options.choice(self.down) == corner
        top = max(about["high"].iloc[1:].max(), LEAST_TOP)
        is_on_scale = numbers.notna().all() and numbers.abs().max() <= 2 * top
        if is_on_scale and not (
            are_ids or (counts_up and (not corner or len(names) > LEAST_TOP))
        ):
            raise ValueError(
                f"Its first row holds ratings, such as {some_of(text.dropna(), 3)}. "
                f"Add a row that names the {self.across}s. If those are their names, "
                f"head the column of {self.down}s with the word {self.down}."
            )

    def _time_column(self, about: pd.DataFrame) -> int | None:
        choice = self.options.timestamp
        if choice is not None:
            return find_column("timestamp", self.names, choice)
        # A film can be called Time.
        could_be = about.index[about["is_text"] | (about["low"] > 10**4)]
        return find_column("timestamp", self._names_of(could_be), None)

    def _names_of(self, columns: pd.Index) -> list[str]:
        kept = set(columns)
        return [name if i in kept else "" for i, name in enumerate(self.names)]

    def _label_column(self, about: pd.DataFrame) -> int | None:
        """Return the column that names the rows, or None to number them."""
        choice = self.options.choice(self.down)
        # Microsoft Forms gives everyone the address "anonymous".
        varied = about.index[2 * about["n_distinct"] > about["n_cells"]]
        names = self._names_of(varied) if choice is None else self.names
        found = find_column(self.down, names, choice)
        if found is not None or choice is False or about.empty:
            return found
        if is_named(self.across, self.names[about.index[0]]):
            raise OptionError(
                f"Its first column is {self.names[about.index[0]]!r}. If each row is "
                f"for one {self.across}, say ",
                Option("layout", LAYOUT_OF[self.across]),
                " instead. If not, say ",
                Option(self.down, int(about.index[0]) + 1),
                ".",
            )
        is_serial = self._is_serial(about)
        is_wordy = about["n_words"] > about["n_numbers"]
        leading = about[(is_wordy | is_serial).cummin()]
        are_names = is_wordy[leading.index] & (leading["dated"] < 0.5)
        n_rows = self.cells["row"].nunique()
        are_names &= leading["n_distinct"] >= MOSTLY * n_rows
        for i in [*leading.index[are_names], *leading.index[is_serial[leading.index]]]:
            return i
        for i in about.index[len(leading) :][:1]:
            own, top = about.loc[i], about["high"].drop(i).max()
            if own["n_distinct"] == n_rows:
                if own["high"] > 2 * max(top, LEAST_TOP):
                    return i
                if i > self.cells["column"].min():
                    break
                raise OptionError(
                    f"The column {self.names[i]!r} could name the {self.down}s, or "
                    "hold ratings. Say ",
                    Option(self.down, column_option(self.names, i)),
                    ", or ",
                    Option(self.down, False),
                    " to number the rows.",
                )
        return None

    def _is_serial(self, about: pd.DataFrame) -> pd.Series:
        """Mark the columns that number the rows."""
        names = pd.Series(self.given)[about.index]
        is_titled = np.array(
            [
                n in ("", "#") or plain(n) in SERIALS or is_named(self.down, n)
                for n in names
            ],
            bool,
        )
        is_first = about.index <= about.index[~about["is_text"]].min()
        is_run = about["high"] - about["low"] + 1 == about["n_numbers"]
        is_long_run = is_run & (about["n_numbers"] > 2 * LEAST_TOP)
        return about["is_unique"] & (
            is_titled & ((names != "") | is_first) | is_long_run
        )

    def _labels(self, label: int | None) -> pd.Series:
        rows = pd.Index(self.cells["row"].unique())
        numbers = pd.Series(range(1, len(rows) + 1), rows).astype("str")
        if label is None:
            return numbers
        cells = self._column(label)
        is_blank = cells.values.isna()
        labels = ids_in(cells.only(~is_blank)).reindex(rows)
        if is_blank.any():
            labels = labels.fillna("unnamed, no. " + numbers)
            self.note(f"Rows with no name are called {some_of(labels[is_blank], 3)}.")
        if len(twice := labels[labels.duplicated()].unique()):
            self.note(
                f"Rows with the same name are taken as one {self.down}: "
                f"{some_of(twice)}. To keep them apart, say ",
                Option(self.down, False),
                ".",
            )
        return labels

    def _rating_columns(self, about: pd.DataFrame) -> pd.Index:
        names = pd.Series(self.names, dtype="str")[about.index]
        is_kept = pd.Series(True, about.index)
        for what, is_other in {
            "Columns of text": about["is_text"],
            "Columns that number the rows": self._is_serial(about),
            "Summary columns": is_summary(names),
            "Columns of ages or years": names.map(plain).isin(ABOUT_PEOPLE),
        }.items():
            self.note_left_out(what, names[is_kept & is_other])
            is_kept &= ~is_other
        if not is_kept.any():
            raise ValueError(
                f"No column of ratings is left among {listing(self.names)}."
            )
        return about.index[is_kept]

    def _ratings(self, cells: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
        """Add the ratings, without a last row or column that sums up the others."""
        own = self._all().only(cells.index)
        advice = ". To skip its column, use ", Option("ignore")
        cells = cells.assign(rating=numbers_in(own, self.options, *advice)).dropna()
        for of, along, names in [
            ("column", "row", self.names),
            ("row", "column", labels),
        ]:
            if sums_up_the_rest(cells, of, along):
                last = cells[of].max()
                self.note_left_out(f"A {of} that sums up the others", [names[last]])
                cells = cells[cells[of] < last]
        check_codes(cells["rating"], own, self.options)
        return cells

    def _titles(self, columns: pd.Index) -> pd.Series:
        """Take the title alone from a form's "Rate these [Up]"."""
        titles = pd.Series(self.names, dtype="str")[columns]
        found = [GRID_QUESTION.fullmatch(title) for title in titles]
        n_asking = Counter(one[1] for one in found if one)
        short = [
            one[2] if one and n_asking[one[1]] > 1 else title
            for one, title in zip(found, titles, strict=True)
        ]
        if short == titles.tolist() or len(set(short)) < len(short):
            return titles
        self.note("From the form's grid questions, took what is in square brackets.")
        return pd.Series(short, columns, "str")

    def _check_columns(self, cells: pd.DataFrame, titles: pd.Series) -> None:
        """Refuse a column that is probably no rating: a second copy, a year, an age."""
        by_row = cells.groupby("row")["rating"].min()
        if (
            by_row.quantile(0.5, "lower") <= 100
            and (is_year := by_row > LEAST_YEAR).any()
        ):
            where = self.grid.place(is_year.idxmax())
            raise ValueError(
                f"The numbers in {where} are not on the others' scale. Delete it."
            )
        by_column = cells.groupby("column")["rating"]
        usual_top = by_column.max().quantile(0.5, "lower")
        is_far = by_column.median() > 2 * max(usual_top, LEAST_TOP)
        suspects = {
            "has no name": [i for i in is_far.index if not self.given[i]],
            "appears twice": titles.index[titles.duplicated()].tolist(),
            "is not on the others' scale": is_far.index[is_far].tolist(),
        }
        for problem, found in suspects.items():
            if found:
                skipped = [column_option(self.names, i) for i in found]
                raise OptionError(
                    f"The column {self.names[found[0]]!r} {problem}. Mend it, or say ",
                    Option("ignore", [*self.options.ignore, *skipped]),
                    ".",
                )

    def _note_roles(self, table: pd.DataFrame, label: int | None) -> None:
        down, across = (counted(table[role], role) for role in (self.down, self.across))
        source = (
            "numbered from 1" if label is None else f"named by {self.names[label]!r}"
        )
        advice: tuple[Piece, ...] = ()
        if label is not None and not is_named(self.down, self.names[label]):
            other = Option("layout", LAYOUT_OF[self.across])
            advice = " If it is the other way round, say ", other, " instead."
        self.note(
            f"Took the rows as {down}, {source}, and the columns as {across}.", *advice
        )
