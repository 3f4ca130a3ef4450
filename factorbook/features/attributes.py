"""A table of users or of items, indexed by id: their attributes and their titles."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.common.arrays import Positions, in_plain_type
from .columns import NAMES, TITLES, Columns, is_named, is_time, plain, title_columns
from .roles import LEAST_AGREEMENT
from .tables import in_numpy_types
from .unknown_ids import loosely, warn
from .vectorizer import Vectorizer
from .vocabulary import Vocabulary, as_column, spelling


@dataclass(frozen=True)
class IdTable:
    """Every id of one side: those with a history, then those that are only described.

    Attributes
    ----------
    Z : a row of attributes for each id, led by a constant; no columns if there are none
    features : what encoded them, or None
    titles : one for each id, or None
    table : the attributes as given, with a row for each position, or None
    """

    ids: Vocabulary
    Z: sparse.csr_array
    features: Vectorizer | None = None
    titles: list[str] | None = None
    table: pd.DataFrame | None = None

    @property
    def attributes(self) -> list[Hashable]:
        return list(self.features.fields_) if self.features else []


def id_table(
    column: pd.Series, table: pd.DataFrame | None, role: str
) -> tuple[IdTable, Positions]:
    """Join the ids of `column` with their table, and return each row's position."""
    ids = Vocabulary(column)
    positions = ids.positions(column)
    if table is None:
        return IdTable(ids, sparse.csr_array((len(ids), 0), dtype="f")), positions
    table = indexed_by_id(table, ids, role)
    described = Vocabulary(table.index)
    ids = ids.extended(table.index)
    row_of_id = described.positions(ids.ids)
    table = table.reset_index(drop=True).infer_objects()
    shown = title_columns(table)
    titles = _titles(table[shown[0]].reindex(row_of_id), ids) if shown else None
    table = table.drop(columns=shown)
    if table.columns.empty:
        no_columns = sparse.csr_array((len(ids), 0), dtype="f")
        return IdTable(ids, no_columns, None, titles), positions
    numbers = [n for n in table if in_plain_type(table[n]).dtype.kind in "biufM"]
    sets = [name for name in table.columns if name not in numbers]
    features = Vectorizer(sets=sets, numbers=numbers).fit(table)
    table = table.reindex(row_of_id).reset_index(drop=True)
    return IdTable(ids, _encoded(features, table), features, titles, table), positions


def titles_beside(rows: pd.DataFrame, columns: Columns) -> pd.Series | None:
    """Return the titles that a table of ratings has beside its ids, by item, if any."""
    names = [n for n in rows if plain(n) in TITLES and n not in columns]
    if not names:
        return None
    ids = Vocabulary(rows[columns.item])
    by_item = rows[names].groupby(ids.positions(rows[columns.item]))
    # A column that differs between an item's rows, such as its rater's name, is none.
    is_steady = (by_item.nunique() <= 1).mean() >= LEAST_AGREEMENT
    table = by_item.first().set_axis(ids.ids).loc[:, is_steady]
    shown = title_columns(table)
    return table[shown[0]] if shown else None


def titles_of(titles: pd.Series | None, ids: Vocabulary) -> list[str] | None:
    """Put titles that are indexed by id in the order of `ids`."""
    if titles is None:
        return None
    row_of_id = Vocabulary(titles.index).positions(ids.ids)
    return _titles(titles.reset_index(drop=True).reindex(row_of_id), ids)


def _titles(column: pd.Series, ids: Vocabulary) -> list[str]:
    """An id with no title stands for itself."""
    pairs = zip(column.tolist(), ids.ids.tolist(), strict=True)
    return [spelling(one if pd.isna(title) else title) for title, one in pairs]


def warn_of_unread(
    rows: pd.DataFrame, columns: Columns, attributes: Iterable[Hashable], model: str
) -> None:
    """Name the columns of `rows` that a model of users and items passes over."""
    read = {*columns, *attributes}
    unread = [
        name
        for name in rows
        if name not in read
        and not (plain(name) in TITLES or is_named("user", name) or is_time(rows[name]))
        and rows[name].astype(str).nunique() > 1
    ]
    if unread:
        warn(
            f"{model} does not read the columns {unread}. Give it attributes in users= "
            "or items=. The context of one row, such as the time of day, is read by "
            "GibbsFM, AlsFM, SgdFM and GibbsFMClassifier.",
            UserWarning,
        )


def encode_one(
    features: Vectorizer | None, about: Mapping[Hashable, object] | pd.Series
) -> sparse.csr_array:
    """Return a newcomer's row of attributes. Any that are left out are blank."""
    if features is None:
        raise ValueError("about= needs a model that was fitted with users=.")
    if not isinstance(about, Mapping | pd.Series):
        raise TypeError(f"about= must be a dict such as {{'age': 30}}, got {about!r}.")
    given = {
        name: value
        for name, value in about.items()
        if name in features.fields_
        or not (plain(name) in TITLES or is_named("user", name))
    }
    if strange := [name for name in given if name not in features.fields_]:
        raise ValueError(
            f"The users have no attribute {strange[0]!r}. They have "
            f"{list(features.fields_)}."
        )
    row = pd.DataFrame([dict.fromkeys(features.fields_) | given])
    for name in features.sets or []:
        field, is_given = features.fields_[name], row[name].notna().all()
        if is_given and not field.encode(row[name]).nnz:
            warn(
                f"No user has {given[name]!r} as their {name!r}, so it is ignored. "
                f"Some have {field.names(str(name))[:3]}."
            )
    return _encoded(features, row)


def _encoded(features: Vectorizer, table: pd.DataFrame) -> sparse.csr_array:
    constant = sparse.csr_array(np.ones((len(table), 1)))
    return sparse.hstack([constant, features.encode(table)], "csr", np.float32)


def indexed_by_id(table: pd.DataFrame, ids: Vocabulary, role: str) -> pd.DataFrame:
    """Return the table with one row for each of its ids, some of which are in `ids`."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{role}s= must be a DataFrame indexed by id, got {type(table).__name__}."
        )
    if table.columns.has_duplicates:
        raise ValueError(f"{role}s= repeats a column name: {list(table.columns)}.")
    table = in_numpy_types(table)
    if (column := _id_column(table, ids, role)) is not None:
        table = table.set_index(column)

    table = table.set_axis(pd.Index(as_column(table.index)))
    index, described = table.index, Vocabulary(table.index)
    if len(described) < len(table):
        twice = index[pd.Index(described.positions(index)).duplicated()]
        raise ValueError(f"{role}s= has more than one row for {twice.tolist()[0]!r}.")
    spare = index[ids.positions(index) < 0]
    bare = ids.ids[described.positions(ids.ids) < 0]
    if len(spare) and len(bare) and (alike := loosely(spare).isin(loosely(bare))).any():
        theirs = spare[alike.to_numpy()][:1]
        ours = bare[loosely(bare).isin(loosely(theirs)).to_numpy()]
        raise ValueError(
            f"{role}s= has the id {theirs.tolist()[0]!r} where the rows have "
            f"{ours.tolist()[0]!r}. Spell them alike: read_csv keeps leading zeros "
            "with dtype=str."
        )
    if len(spare) == len(table):
        raise ValueError(
            f"No id in the index of {role}s= has a history. It has ids like "
            f"{index[:3].tolist()}, and the rows have {ids.ids[:3].tolist()}. Index it "
            "by id, with set_index."
        )
    return table


def _id_column(table: pd.DataFrame, ids: Vocabulary, role: str) -> Hashable | None:
    """Return the column that holds the ids, or None if the index does."""
    if ids.ids.name in table.columns and ids.ids.name != table.index.name:
        return ids.ids.name
    # Fresh from read_csv, the index only counts the rows, and would match wrong ids.
    counts_rows = table.index.equals(pd.RangeIndex(len(table)))
    if table.index.name == ids.ids.name or not counts_rows:
        return None
    for usual in ([role], NAMES[role][0], ["id"]):
        if named := [name for name in table.columns if plain(name) in usual]:
            return named[0]

    def n_known(values: pd.Series | pd.Index) -> int:
        return int((ids.positions(values) >= 0).sum())

    for name, column in table.items():
        could_be_ids = column.dtype != object and column.is_unique
        if could_be_ids and n_known(column) >= max(n_known(table.index), 1):
            raise ValueError(
                f"The index of {role}s= only numbers its rows, and its column {name!r} "
                f"looks like the ids. Say which they are, with set_index({name!r}) or "
                f"rename_axis({ids.ids.name!r})."
            )
    return None
