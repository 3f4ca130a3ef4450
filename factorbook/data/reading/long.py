"""A file with a row for each rating, or for each choice."""

import pandas as pd

from factorbook.features.columns import NAMES, is_named, plain
from factorbook.options import Option, OptionError, listed
from . import headers
from .dates import holds_times
from .grid import Cells
from .headers import (
    NO_RATING,
    ROLES,
    WIDE,
    WIDE_HINT,
    column_option,
    find_column,
    listing,
)
from .reader import Reader, counted
from .unrated import check_codes, is_summary
from .values import ids_in, numbers_in, other_column

SAMPLE_ROWS, LAST_ROWS, LEAST_ROW_IDS = 20_000, 10, 10
LEAST_WIDE_COLUMNS = 4
NO_DATE = r"\d{0,7}"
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
        self._drop_guests()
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
        for n in (i for i in self.cells if is_named("timestamp", self.names[i])):
            if not holds_times(self._sample(n).rename(self.names[n])):
                skipped.add(n)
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
            rest = (self._sample(i) for i in self._others())
            n_numeric = sum(map(headers.could_be_ratings, rest))
            if "rating" not in self.at and n_numeric >= LEAST_WIDE_COLUMNS:
                raise OptionError(
                    "It seems to have a row for each person and a column for each "
                    "item. If so, say ",
                    WIDE,
                    ". If not, choose the columns with ",
                    *listed(map(Option, missing)),
                    ", by name or by number.",
                )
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
        at = self.at
        order = sorted([*at.values(), *self._others()])
        has_ratings = len(order) > 2 and self.options.rating is not False
        if set(ROLES if has_ratings else ROLES[:2]) <= set(at):
            return False
        pair = [at[role] for role in ROLES[:2] if role in at]
        sample = pd.DataFrame({i: self._sample(i) for i in self.cells})
        if len(order) > 2 and not pair:
            self._check_no_row_ids(sample[order])
        if (
            "rating" in at
            or len(order) < 2
            or not (pair == [] or sorted(pair) == order[:2])
            or (len(order) > 2 and not has_ratings)
            or not headers.in_usual_order(sample[order])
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
        if self.options.timestamp is False:
            self.at.pop("timestamp", None)
        elif (
            last
            and "timestamp" not in at
            and sample[last].fillna("").str.fullmatch(NO_DATE).all()
        ):
            raise OptionError(
                "It has no header, and its last column is not a date, so a decimal "
                "comma may have split the ratings. If not, say ",
                *listed(Option(role, self.at[role] + 1) for role in ROLES),
                ".",
            )
        return not pair

    def _check_no_row_ids(self, sample: pd.DataFrame) -> None:
        """Users who each have one row are more likely the rows' own ids."""
        first, *rest = sample.columns
        if len(sample) < LEAST_ROW_IDS or not (
            sample[first].is_unique and self.cells[first].values.is_unique
        ):
            return
        at = {"user": rest.pop(0) + 1, "item": rest.pop(0) + 1, "rating": False}
        if rest and headers.could_be_ratings(sample[rest[0]]):
            at["rating"] = rest.pop(0) + 1
        if len(rest) == 1 and holds_times(sample[rest[0]].rename("timestamp")):
            is_date = not sample[rest[0]].fillna("").str.fullmatch(NO_DATE).all()
            at |= {"timestamp": rest[0] + 1} if is_date else {}
        raise OptionError(
            f"It has no header, and no value in column {first + 1} repeats, so it "
            "seems to number the rows. Give the other columns' numbers, as in ",
            *listed(Option(*choice) for choice in at.items()),
            ". ",
            *WIDE_HINT,
        )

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
            spare = (column_option(names, i) for i in counts[1:])
            skipped = [*self.options.ignore, *spare]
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

    def _drop_guests(self) -> None:
        """Leave out the rows with no user, unless they seem to mean "as above"."""
        users = self._of("user").values
        if (is_blank := users.isna()).any():
            named = users[~is_blank]
            is_mostly_blank = 2 * len(named) <= len(users)
            are_headings = named.is_unique or (
                is_mostly_blank and 2 * named.nunique() > len(named)
            )
            if not are_headings:
                self._leave_out(is_blank, "no user")

    def _numbers(self, role: str) -> pd.Series:
        """Read the ratings or the counts, and leave out the rows that have none."""
        cells = self._of(role)
        numbers = numbers_in(cells, self.options)
        if role == "rating":
            check_codes(numbers, cells, self.options)
        elif (is_return := numbers < 0).any():
            self._leave_out(is_return, "a negative count, such as returns")
            numbers = numbers[~is_return]
        is_blank = numbers.isna()
        if is_blank.all():
            raise ValueError(f"None of its rows has a {role}.")
        if not is_blank.any():
            return numbers
        items = self._of("item").text()
        blank = items[is_blank].dropna().drop_duplicates()
        self._leave_out(is_blank, f"no {role}")
        self.note_left_out(
            f"Items with no {role}", blank[~blank.isin(items[~is_blank])]
        )
        return numbers[~is_blank]

    def _leave_out(self, is_out: pd.Series, what: str) -> None:
        self.note(
            f"Rows with {what}, left out: {is_out.sum():,} (the first is "
            f"{self.grid.place(is_out.idxmax())})."
        )
        self._keep(~is_out)
