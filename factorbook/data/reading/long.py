"""A file with a row for each rating, or for each choice."""

import pandas as pd

from factorbook.data.reading import headers
from factorbook.data.reading.cells import Cells
from factorbook.data.reading.headers import (
    NO_RATING,
    ROLES,
    WIDE_HINT,
    column_option,
    find_column,
    listing,
)
from factorbook.data.reading.reader import Reader, counted
from factorbook.data.reading.summaries import is_summary
from factorbook.data.reading.unrated import check_codes
from factorbook.data.reading.values import ids_in, numbers_in, other_column
from factorbook.features.columns import NAMES, is_named, plain
from factorbook.options import Option, OptionError, listed

SAMPLE_ROWS, LAST_ROWS = 20_000, 10
VERDICT = r"(?i)yes|no|true|false|(dis)?liked?"
ONE_PERSON = (
    "If it holds one person's films, give it to `factorbook recommend --mine`, or to "
    "fb.recommend_mine. "
)


class LongReader(Reader):
    """`cells` holds the columns by position, and `at` the position of each role."""

    def read(self) -> pd.DataFrame:
        first, has_header = headers.find_long_header(self.grid.head, self.options)
        self.cells, self.names = self.columns(first, has_header)
        self.at = self._chosen()
        if has_header:
            self._check_header()
        is_assumed = not has_header and self._take_in_order()
        if len(set(self.at.values())) < len(self.at):
            raise ValueError(
                f"One column cannot have two roles: {listing(self.names)}."
            )
        if "rating" not in self.at:
            self._find_count()
        elif self.options.item is None:
            self._check_not_wide()

        self._drop_summaries()
        measure = "rating" if "rating" in self.at else "count"
        values = {measure: self._numbers(measure)} if measure in self.at else {}
        table = {role: ids_in(self._of(role)) for role in ROLES[:2]} | values
        if is_assumed:
            self._note_order(table)
        if "timestamp" in self.at:
            self.dates = self._of("timestamp")
            clocks = [i for i in self._others() if plain(self.names[i]) == "time"]
            self.clock = self.cells[clocks[0]] if clocks else None
        for i in self._others():
            name = self.names[i]
            if name in table or name in ("rating", "timestamp"):
                name = f"{name} (column {i + 1})"
            if "rating" not in self.at and is_named("rating", name):
                name = f"column {i + 1}"  # or a model would take it for the rating
            table[name] = other_column(self.cells[i], self.grid.has_types)
        return pd.DataFrame(table)

    def _of(self, role: str) -> Cells:
        return self.cells[self.at[role]]

    def _others(self) -> list[int]:
        return sorted(set(self.cells) - {*self.at.values()} - self.ignored(self.names))

    def _keep(self, is_kept: pd.Series) -> None:
        self.cells = {i: cells.only(is_kept) for i, cells in self.cells.items()}

    def _sample(self, i: int) -> pd.Series:
        """Return rows from all through a column, as text."""
        step = len(self.cells[i].values) // SAMPLE_ROWS + 1
        return self.cells[i].text_at(slice(None, None, step))

    def _chosen(self) -> dict[str, int]:
        """Return the position of each role that was chosen, or has a usual name."""
        skipped = self.ignored(self.names)
        names = ["" if i in skipped else name for i, name in enumerate(self.names)]
        at = {}
        for role in [*ROLES, "timestamp"]:
            choice = self.options.choice(role)
            i = find_column(role, names if choice is None else self.names, choice)
            if i is not None and i not in self.cells:
                raise OptionError(Option(role, choice), " is an empty column.")
            at[role] = i
        chosen = [i for role, i in at.items() if self.options.choice(role)]
        return {
            role: i
            for role, i in at.items()
            if i is not None and (self.options.choice(role) or i not in chosen)
        }

    def _check_header(self) -> None:
        if missing := [role for role in ROLES[:2] if role not in self.at]:
            is_personal = len(missing) == 1 and "rating" in self.at
            raise OptionError(
                f"Cannot tell which of {listing(self.names)} is the "
                f"{' or the '.join(missing)}. Choose with ",
                *listed(map(Option, missing)),
                ", by name or by number. ",
                ONE_PERSON * is_personal,
                *WIDE_HINT,
            )
        if len(self.cells) > len(self.at) or any(map(self.options.choice, ROLES)):
            taken = (f"{self.names[i]!r} as the {role}" for role, i in self.at.items())
            self.note(f"From the header, took {', '.join(taken)}.")

    def _take_in_order(self) -> bool:
        """Settle the roles of nameless columns. Say whether that took an assumption."""
        at, order = self.at, list(self.cells)
        has_ratings = len(order) > 2 and self.options.rating is not False
        if set(ROLES if has_ratings else ROLES[:2]) <= set(at):
            return False
        pair = [at[role] for role in ROLES[:2] if role in at]
        sample = pd.DataFrame({i: self._sample(i) for i in order})
        if (
            "rating" in at
            or not (pair == [] or sorted(pair) == order[:2])
            or (len(order) > 2 and not has_ratings)
            or not headers.in_usual_order(sample)
        ):
            example = sample.iloc[0].reindex(range(len(self.names))).fillna("")
            raise OptionError(
                f"It has no header, and its first row has {listing(example.tolist())}. "
                "Give the columns' numbers with ",
                *listed(map(Option, ROLES[:2])),
                " and ",
                Option("rating"),
                " (or ",
                NO_RATING,
                ", if there are no ratings). ",
                ONE_PERSON * (len(order) == 2),
                *WIDE_HINT,
            )
        self.at = dict(zip([*ROLES, "timestamp"], order, strict=False)) | at
        last = self.at.get("timestamp")
        if self.options.timestamp is False or last in self.ignored(self.names):
            self.at.pop("timestamp", None)
        elif (
            last
            and "timestamp" not in at
            and sample[last].fillna("").str.fullmatch(r"\d{0,7}").all()
        ):
            raise OptionError(
                "It has no header, and its last column is not a date, so a decimal "
                "comma may have split the ratings. If not, say ",
                *listed(Option(role, self.at[role] + 1) for role in ROLES),
                ".",
            )
        return not pair

    def _note_order(self, table: dict[str, pd.Series]) -> None:
        roles = [counted(table[r], r) if r in ROLES[:2] else f"{r}s" for r in self.at]
        self.note(
            f"There is no header, so took the columns as {', '.join(roles)}. If the "
            "items come first, say ",
            Option("user", self.at["item"] + 1),
            " and ",
            Option("item", self.at["user"] + 1),
            ".",
        )

    def _check_not_wide(self) -> None:
        columns = (self._of(role).text_at(slice(1000)) for role in ROLES)
        if headers.looks_wide(*columns) and self._of("user").values.is_unique:
            raise OptionError(
                "No user has two rows, and the items look like ratings. ",
                *WIDE_HINT,
                " If not, confirm it with ",
                *listed(Option(role, self.at[role] + 1) for role in ROLES),
                ".",
            )

    def _find_count(self) -> None:
        """Make sure that no column holds ratings, and find any that holds counts."""
        names, rest = self.names, self._others()
        counts = [i for i in rest if is_named("count", names[i])]
        if len(counts) > 1:
            skipped = [
                *self.options.ignore,
                *(column_option(names, i) for i in counts[1:]),
            ]
            raise OptionError(
                f"The count could be {' or '.join(repr(names[i]) for i in counts)}. "
                "Skip all but one, as with ",
                Option("ignore", skipped),
                ".",
            )
        for i in rest if self.options.rating is None else []:
            sample = self._sample(i)
            is_known = any(is_named(role, names[i]) for role in NAMES)
            if not is_known and headers.could_be_ratings(sample):
                raise OptionError(
                    f"No column has a usual name for a rating, but {names[i]!r} holds "
                    "numbers. If they are the ratings, say ",
                    Option("rating", column_option(names, i)),
                    ". If they are counts, rename it count. If there are no ratings, "
                    "say ",
                    NO_RATING,
                    ".",
                )
            if sample.dropna().str.fullmatch(VERDICT).mean() > 0.5:
                raise OptionError(
                    f"No column holds numbers, but {names[i]!r} may say what was "
                    "liked. If it does, write it as numbers, under the name rating. "
                    "If every row is a choice, say ",
                    NO_RATING,
                    ".",
                )
        self.note(
            "There is no rating column, so each row is taken as a choice"
            + (f", and {names[counts[0]]!r} as its count." if counts else ".")
        )
        if counts:
            self.at["count"] = counts[0]

    def _drop_summaries(self) -> None:
        """Leave out the rows of a user or an item like Total, if one ends the table."""
        for role in ROLES[:2]:
            cells = self._of(role)
            last = cells.text_at(slice(-LAST_ROWS, None))[::-1]
            names = last[is_summary(last).cummin()].unique().tolist()
            if names and not (is_total := cells.text().isin(names)).all():
                self.note_left_out("Summary rows", names)
                self._keep(~is_total)

    def _numbers(self, role: str) -> pd.Series:
        """Read the ratings or the counts, and leave out the rows that have none."""
        cells = self._of(role)
        numbers = numbers_in(cells, self.options)
        if role == "count":
            cells.refuse(numbers < 0, "is negative, so it is no count")
        else:
            check_codes(numbers, cells, self.options)
        is_blank = numbers.isna()
        if is_blank.all():
            raise ValueError(f"None of its rows has a {role}.")
        if not is_blank.any():
            return numbers
        self.note(
            f"Rows with no {role}, left out: {is_blank.sum():,} (the first is "
            f"{self.grid.place(is_blank.idxmax())})."
        )
        self._keep(~is_blank)
        return numbers[~is_blank]
