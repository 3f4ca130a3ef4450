"""A second file, with a row for each item: its title and its attributes."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from factorbook.features.columns import is_named, plain, title_columns
from factorbook.features.unknown_ids import loosely
from factorbook.options import Option, OptionError
from . import headers
from .formats import ITEMS_FILE, open_grid
from .grid import Cells
from .headers import find_column, listing
from .options import FileOptions
from .read import naming, tell
from .reader import Reader, some_of
from .unrated import is_summary
from .values import NUMBER, ids_in, is_nothing, numbers_in, other_column

ROW_NUMBERS = ["column1", "unnamed0", "index"]  # as pandas and R save them
MOSTLY = 0.8
AN_ID = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")


def read_items(
    path: Path, options: FileOptions, rated: pd.Series, spell: Callable[[Option], str]
) -> pd.DataFrame:
    """Return any `title` and the attributes, indexed by ids spelled as in `rated`."""
    with naming(path):
        grid = open_grid(path.expanduser(), options, wanted=ITEMS_FILE)
        reader = ItemsReader(grid, options)
        reader.rated = pd.Series(rated.unique())
        table = reader.read()
    table.attrs["notes"] = tell(path, reader, spell)
    return table


class ItemsReader(Reader):
    rated: pd.Series

    def read(self) -> pd.DataFrame:
        first = headers.find_wide_header(self.grid.head)
        top = [cell for cell in self.grid.head[first] if cell]
        is_rated = loosely(pd.Series(top)).isin(loosely(self.rated))
        has_header = not (is_rated.any() or re.search(r"\d", top[0]))
        columns, names = self.columns(first, has_header)
        at = self._id_column(columns, names)
        ids = self._respelled(ids_in(columns.pop(at)))
        table, roles = pd.DataFrame(index=ids.index), [f"{names[at]!r} as the id"]

        if titles := self._title_columns(columns, names, ~ids.duplicated()):
            table["title"] = columns.pop(titles[0]).text()
            roles.append(f"{names[titles[0]]!r} as the title")
        found = {}
        for i, cells in columns.items():
            name = names[i] + f" (column {i + 1})" * (names.count(names[i]) > 1)
            found[name] = None if i in titles else self._attribute(cells, names[i])
        attributes = {name: one for name, one in found.items() if one is not None}
        if attributes:
            roles.append(f"{some_of(attributes, 12)} as attributes")
        self.note(f"Took {', '.join(roles)}.")
        self.note_left_out(
            "Columns of ids, ratings, free text or doubtful numbers",
            [n for n in found if n not in attributes],
        )
        table = table.assign(**attributes).assign(item=ids).drop_duplicates()
        self.grid.column(ids, names[at]).refuse(
            table["item"].duplicated(), "is described a second time, differently"
        )
        # A remark or a total under the table would be listed as a new item.
        is_stray = table.drop(columns="item").isna().all(axis="columns")
        is_stray = (is_stray | is_summary(table["item"])) & ~table["item"].isin(
            self.rated
        )
        table = table[~is_stray]
        if len(bare := self.rated[~self.rated.isin(ids)]):
            self.note(f"Rated items that it lacks: {len(bare):,} ({some_of(bare, 3)}).")
        return table.set_index("item")

    def _id_column(self, columns: dict[int, Cells], names: list[str]) -> int:
        """Return the column that holds the ratings' own ids."""
        wanted = loosely(self.rated)
        n_found = {
            i: wanted.isin(loosely(cells.text().dropna())).sum()
            for i, cells in columns.items()
        }
        if self.options.item is not None:
            could_be = [find_column("item", names, self.options.item)]
        else:
            own = [i for i in columns if plain(names[i]) not in ROW_NUMBERS]
            could_be = [i for i in own if is_named("item", names[i])]
            could_be += [
                i for i in own if AN_ID.search(names[i]) or plain(names[i]) == "name"
            ]
            could_be += own[:1]
        # A saved index matches numbered ids as well as their own column does.
        for some in (could_be, list(columns)[:1] * (self.options.item is None)):
            if found := [i for i in some if i is not None and n_found.get(i)]:
                return max(found, key=lambda i: n_found[i])
        best = max(n_found, key=lambda i: n_found[i])
        advice = f" If they are in column {best + 1}, say ", Option("item", best + 1)
        raise OptionError(
            f"Cannot find the rated items, such as {some_of(self.rated[:3])}, among "
            f"{listing(names)}.",
            *(*advice, ".") * bool(n_found[best]),
        )

    def _respelled(self, ids: pd.Series) -> pd.Series:
        """Join ids such as 7 and 007, where only one reading is possible."""
        bare = self.rated[~self.rated.isin(ids)]
        spelling = pd.Series(bare.array, loosely(bare).array)
        spelling = spelling[~spelling.index.duplicated(keep=False)]
        spare = ids[~ids.isin(self.rated)]
        changed = pd.Series(loosely(spare).map(spelling).array, spare.index).dropna()
        if changed.empty:
            return ids
        self.note(
            f"Ids spelled otherwise than in the ratings: {len(changed):,}, such as "
            f"{ids[changed.index[0]]!r}, taken for {changed.iloc[0]!r}."
        )
        return changed.reindex(ids.index).fillna(ids).astype("str")

    def _title_columns(
        self, columns: dict[int, Cells], names: list[str], is_first: pd.Series
    ) -> list[int]:
        """List the columns that a model would show and not fit, the best first."""
        at = {names[i]: i for i in reversed(columns)}
        typed = {
            name: other_column(columns[i].only(is_first), self.grid.has_types)
            for name, i in sorted(at.items(), key=lambda named: named[1])
        }
        if named := title_columns(pd.DataFrame(typed)):
            return [at[str(name)] for name in named]
        # With no header, or an unusual one, the titles follow the ids.
        for i in list(columns)[:1]:
            text = columns[i].text().dropna()
            is_varied = text.nunique() > MOSTLY * len(text)
            if is_varied and text.str.fullmatch(NUMBER).mean() < 0.5:
                return [i]
        return []

    def _attribute(self, cells: Cells, name: str) -> pd.Series | None:
        """Return a column that a model can learn from, or None."""
        # An item's average rating would give the held-out ratings away.
        is_rating = re.search("rating|score|average|stars", plain(name))
        if is_rating or AN_ID.search(name) or plain(name) in ["item", *ROW_NUMBERS]:
            return None
        text = cells.text()
        filled = text[~is_nothing(text)]
        if filled.empty or cells.values.infer_objects().dtype.kind == "M":
            return cells.values.infer_objects() if len(filled) else None
        is_number = filled.str.replace(",", "").str.fullmatch(NUMBER)
        if is_number.mean() >= MOSTLY:
            if not is_number.all():
                words = some_of(filled[~is_number].unique(), 3)
                self.note(f"Among the numbers of {name!r}, took {words} as blank.")
            try:
                numbers = numbers_in(cells.only(filled.index[is_number]), self.options)
            except ValueError:  # such as 1,299, which is no reason to stop
                return None
            return numbers.reindex(text.index)
        # People put commas between genres, and pandas saves a list as ['a', 'b'].
        bare = filled.str.replace(r"^\['|'\]$|'(?=, ')|(?<=', )'", "", regex=True)
        parts = bare.str.split(r"\s*[|,;]\s*", regex=True)
        every = parts.explode()
        if every.nunique() > MOSTLY * len(every):
            return None
        return parts.str.join("|").reindex(text.index).astype("str")
