"""A file with a row for each person and a column for each item, or the reverse."""

import pandas as pd

from factorbook.features.columns import is_named, named_columns, plain
from factorbook.options import Option, OptionError, Piece
from . import headers, people
from .grid import Cells
from .headers import ROLES, column_option, find_column, listing
from .reader import BEYOND_HEADER, Reader, counted, numbered, some_of
from .survey import are_serial, describe_columns, filled_cells, without_wording
from .unrated import check_codes, is_summary, sums_up_the_rest
from .values import ids_in, is_nothing, numbers_in, rough_numbers, without_point_zero

ABOUT_PEOPLE = ["age", "yourage", "year", "grade", "yeargroup"]
LEAST_TOP, LARGEST_TOP, LEAST_YEAR = 5, 100, 1800
MOSTLY = 0.8
LAYOUT_OF = {"user": "wide", "item": "items-in-rows"}


class WideReader(Reader):
    """It works on one list of the filled cells, so its cost follows their number.

    `down` is the role of the rows, and `across` that of the columns.
    """

    def read(self) -> pd.DataFrame:
        is_wide = self.options.layout == "wide"
        self.down, self.across = ROLES[:2] if is_wide else ROLES[1::-1]
        about = self._open()
        if self.has_header:
            self._check_header(about)
        filled, skipped = about.index, self.ignored(self.names)
        about = about[~filled.isin(skipped)]
        time = self._time_column(about) if is_wide else None
        label, owners = self._who(about := about[about.index != time])
        labels = self._labels(label, owners)
        columns = self._rating_columns(about[about.index != label])
        # Only a column with no cell at all is missing from `filled`.
        named = {i for i, name in enumerate(self.given) if name}
        blank = sorted(named - {*filled, *skipped})
        titles = self._titles(columns, blank)

        first = self._column(self.cells["column"].min()).text()
        totals = labels[is_summary(labels)].combine_first(first[is_summary(first)])
        is_total = labels.index.isin(totals.index)
        self.note_left_out("Summary rows", totals)
        cells = self.cells[self.cells["column"].isin(columns)]
        cells = self._ratings(cells, labels[~is_total], titles)
        self._check_scale(cells, titles[columns])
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

    @property
    def has_header(self) -> bool:
        return self.options.choice(self.across) is not False

    def _open(self) -> pd.DataFrame:
        """List the cells and the columns' names, and return what each column holds."""
        first = headers.find_wide_header(self.grid.head) if self.has_header else 0
        self.cells = filled_cells(self.grid, first + self.has_header)
        column = self.cells["column"]
        given = self.header(first, self.has_header, column.max() + 1)
        self.names = numbered(given)
        self.given = given if self.has_header else self.names
        if all(named_columns(role, self.names) for role in ROLES[1:]):
            layout = Option("layout", self.options.layout)
            raise OptionError(
                f"It has {listing(self.names)}, so leave out ", layout, "."
            )
        if not self.grid.has_types:
            last = max(i for i, name in enumerate(self.given) if name)
            self._all().refuse(column > last, BEYOND_HEADER)
        about = describe_columns(self._all(), column, self.options.codes)
        return about.assign(is_serial=are_serial(about, self.given, self.down))

    def _all(self) -> Cells:
        row, column = self.cells["row"], self.cells["column"]
        return Cells(
            self.cells["value"], lambda n: self.grid.cell(row[n], self.names[column[n]])
        )

    def _column(self, i: int) -> Cells:
        own = self.cells[self.cells["column"] == i].set_index("row")["value"]
        return self.grid.column(own.reindex(self.cells["row"].unique()), self.names[i])

    def _names_of(self, columns: pd.Index) -> list[str]:
        kept = set(columns)
        return [name if i in kept else "" for i, name in enumerate(self.names)]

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
        are_ids |= counts_up and (not corner or len(names) > LEAST_TOP)
        if is_on_scale and not are_ids:
            raise OptionError(
                f"Its first row holds ratings, such as {some_of(text.dropna(), 3)}. "
                f"Add a row that names the {self.across}s, or to number them, say ",
                Option(self.across, False),
                f". If those are their names, head the column of {self.down}s with the "
                f"word {self.down}.",
            )

    def _time_column(self, about: pd.DataFrame) -> int | None:
        choice = self.options.timestamp
        if choice is not None:
            return find_column("timestamp", self.names, choice)
        # A film can be called Time.
        could_be = about.index[about["is_text"] | (about["low"] > 10**4)]
        return find_column("timestamp", self._names_of(could_be), None)

    def _who(self, about: pd.DataFrame) -> tuple[int | None, int | None]:
        """Return the columns that name the rows, and that tell namesakes apart."""
        if self.down != "user" or self.options.user is not None:
            return self._label_column(about), None
        texts = about.index[about["is_text"] & _are_varied(about)]
        addresses = [i for i in texts if people.are_addresses(self._column(i).text())]
        rest = texts.drop(addresses)
        found = self._label_column(about)
        names = [i for i in rest if people.is_pseudonym(self.names[i])]
        if found in addresses:
            names += [i for i in rest if people.asks_for_name(self.names[i])]
        return next(iter(names), found), next(iter(addresses), found)

    def _label_column(self, about: pd.DataFrame) -> int | None:
        """Return the column that names the rows, or None to number them."""
        choice = self.options.choice(self.down)
        varied = about.index[_are_varied(about)]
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
        leading = about[(about["is_wordy"] | about["is_serial"]).cummin()]
        n_rows = self.cells["row"].nunique()
        are_names = leading["is_wordy"] & (leading["dated"] < 0.5)
        are_names &= leading["n_distinct"] >= MOSTLY * n_rows
        serials = leading.index[leading["is_serial"]]
        if could_be := [*leading.index[are_names], *serials]:
            return could_be[0]
        rest = about[len(leading) :]
        if rest.empty or rest["n_distinct"].iloc[0] < n_rows:
            return None
        i = rest.index[0]
        if rest["high"][i] > 2 * max(rest["high"].iloc[1:].max(), LEAST_TOP):
            return i
        if i > self.cells["column"].min():  # it follows a form's time, so is an answer
            return None
        raise OptionError(
            f"The column {self.names[i]!r} could name the {self.down}s, or hold "
            "ratings. Say ",
            Option(self.down, column_option(self.names, i)),
            ", or ",
            Option(self.down, False),
            " to number the rows.",
        )

    def _labels(self, label: int | None, owners: int | None) -> pd.Series:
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
        if owners is not None and owners != label and labels.duplicated().any():
            given = labels
            labels = people.told_apart(given, self._column(owners).text().str.lower())
            if len(second := labels[labels != given].unique()):
                self.note(f"People who share a name are kept apart: {some_of(second)}.")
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
            "Columns that number the rows": about["is_serial"],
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

    def _ratings(
        self, cells: pd.DataFrame, labels: pd.Series, titles: pd.Series
    ) -> pd.DataFrame:
        """Add the ratings, without a last row or column that sums up the others."""
        cells = cells[cells["row"].isin(labels.index)]
        own = self._all().only(cells.index)
        advice = ". To skip its column, use ", Option("ignore")
        cells = cells.assign(rating=numbers_in(own, self.options, *advice)).dropna()
        silent = labels.drop(cells["row"].unique())
        if self.down == "item":
            self.note_left_out("Rows with no rating", silent)
        elif len(silent):
            self.note(f"Rows with no rating, left out: {len(silent):,}.")
        self.note_left_out(
            "Columns with no rating", titles.drop(cells["column"].unique())
        )
        for of, along in [("column", "row"), ("row", "column")]:
            names = labels if of == "row" else self.names
            if sums_up_the_rest(cells, of, along):
                last = cells[of].max()
                self.note_left_out(f"A {of} that sums up the others", [names[last]])
                cells = cells[cells[of] < last]
        check_codes(cells["rating"], own, self.options)
        return cells

    def _titles(self, columns: pd.Index, blank: list[int]) -> pd.Series:
        """Name the columns of ratings, and those that are `blank` throughout."""
        every = columns.union(blank)
        if not self.has_header:
            return pd.Series(range(1, len(every) + 1), every).astype("str")
        titles = pd.Series(self.names, dtype="str")[every]
        # A blank column may be another kind of question, such as "Any comments?".
        for some in (every, columns):
            asked = titles[some].tolist()
            if (short := without_wording(asked)) != asked:
                was, now = next(
                    p for p in zip(asked, short, strict=True) if p[0] != p[1]
                )
                self.note(f"Left out the questions' wording: {was!r} is {now!r}.")
                titles[some] = short
                break
        return without_point_zero(titles)

    def _check_scale(self, cells: pd.DataFrame, titles: pd.Series) -> None:
        """Refuse what is probably no rating: a second copy, a year, a height."""
        by_row = cells.groupby("row")["rating"].min()
        is_year = by_row > LEAST_YEAR
        if is_year.any() and by_row.quantile(0.5, "lower") <= LARGEST_TOP:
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
        name = "" if label is None else self.names[label]
        if name and not (is_named(self.down, name) or people.is_pseudonym(name)):
            other = Option("layout", LAYOUT_OF[self.across])
            advice = " If it is the other way round, say ", other, " instead."
        self.note(
            f"Took the rows as {down}, {source}, and the columns as {across}.", *advice
        )


def _are_varied(about: pd.DataFrame) -> pd.Series:
    """Microsoft Forms gives everyone the address "anonymous"."""
    return 2 * about["n_distinct"] > about["n_cells"]
