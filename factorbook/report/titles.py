"""Showing an item by its title, where the file has one."""

import pandas as pd

from factorbook.features.names import NAMES, plain


def with_titles(rows: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Add `title` after `item`, if `ratings` has a column of titles."""
    usual = {name for tier in NAMES["item"][1:] for name in tier}
    columns = [name for name in ratings.columns[3:] if plain(name) in usual]
    if not columns:
        return rows
    wanted = ratings[ratings["item"].isin(rows["item"])]
    # The reader takes a column that holds only titles like 1917 for numbers.
    titles = wanted.groupby("item")[columns[0]].first().dropna()
    titles = titles.map(lambda title: title if isinstance(title, str) else f"{title:g}")
    rows = rows.copy()
    rows.insert(
        rows.columns.get_loc("item") + 1, "title", rows["item"].map(titles).fillna("")
    )
    return rows
