"""Finding the ids in a table of users or items, so that each gets its own row."""

from collections.abc import Hashable

import pandas as pd

from factorbook.features.columns import NAMES, plain
from factorbook.features.tables import in_numpy_types
from factorbook.features.unknown_ids import loosely
from factorbook.features.vocabulary import Vocabulary, as_column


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
    spare, bare = (
        index[ids.positions(index) < 0],
        ids.ids[described.positions(ids.ids) < 0],
    )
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
    if table.index.name == ids.ids.name or not table.index.equals(
        pd.RangeIndex(len(table))
    ):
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
