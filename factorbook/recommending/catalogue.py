"""Who has rated what, and what else a table says of each user and item (chapter 13)."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from factorbook.arrays import Floats, Positions
from factorbook.features.columns import column_named, time_column
from factorbook.features.roles import Roles, is_blank, usual_rows
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.vocabulary import Vocabulary, as_column


class Catalogue:
    """The items that may be recommended, and the users' histories.

    An item's attribute is its commonest value in the item's rows. Any other, such as
    an age or a date, is the latest in the user's rows. Blank cells have no say.

    Attributes
    ----------
    items : pandas.DataFrame
        A row for each candidate, with its attributes.
    seen : sparse matrix
        Users by candidates, with a last, empty row for an unknown user.
    """

    def __init__(
        self,
        ratings: Table,
        roles: Roles,
        only: Iterable[object] | None = None,
        known: Vocabulary | None = None,
    ) -> None:
        table = as_table(ratings, "ratings")
        require_columns(table, [roles.user, roles.item, *roles.attributes], "ratings")
        self.roles = roles = roles.settled(table)
        self.users, items = Vocabulary(table[roles.user]), Vocabulary(table[roles.item])
        who = self.users.positions(table[roles.user])
        what = items.positions(table[roles.item])

        if only is not None and known is not None and not roles.describing("item"):
            items = items.extended(known.ids)  # those with no history can be named too
        chosen = np.arange(len(items)) if only is None else _positions(items, only)
        self.items = pd.DataFrame({roles.item: items.ids[chosen]})
        for name in roles.describing("item"):
            self.items[name] = table[name].array[usual_rows(table[name], what)[chosen]]
        shape = (len(self.users) + 1, len(items))
        seen = sparse.csr_array((_is_a_choice(table), (who, what)), shape, float)
        seen.eliminate_zeros()
        if column_named("rating", table) is not None:
            seen = seen.sign()  # a later rating replaces the earlier
        self.seen = seen[:, chosen]

        self.of_users = roles.describing("user", "rating")
        self._latest = latest_values(table, who, self.of_users)

    def user_rows(self, users: pd.Series) -> pd.DataFrame:
        """Return each user's id and attributes, which are missing if unknown."""
        rows = self._latest.reindex(self.users.positions(users)).reset_index(drop=True)
        rows[self.roles.user] = users.to_numpy()
        return rows

    def seen_by(self, users: pd.Series) -> sparse.csr_array:
        """Return a row of `seen` for each of `users`."""
        return self.seen[self.users.positions(users)]

    def hide_seen(self, scores: Floats, users: pd.Series) -> None:
        """Keep each user's own items off their list, in scores by (user, item)."""
        scores[self.seen_by(users).nonzero()] = -np.inf


def latest_values(
    table: pd.DataFrame, who: Positions, columns: list[Hashable]
) -> pd.DataFrame:
    """Return a row of each user's last values: by the timestamp, if there is one."""
    latest = pd.DataFrame(index=range(who.max() + 1))
    order = np.arange(len(table))
    if columns and (time := time_column(table)) is not None:
        when = table[time].reset_index(drop=True)
        order = when.sort_values(kind="stable", na_position="first").index.to_numpy()
    for name in columns:
        filled_last = order[np.argsort(~is_blank(table[name])[order], stable=True)]
        last = pd.Series(filled_last).groupby(who[filled_last]).last()
        latest[name] = table[name].array[last.to_numpy()]
    return latest


def _is_a_choice(table: pd.DataFrame) -> np.ndarray:
    """Mark every row but those that have no rating and a count of 0."""
    count = column_named("count", table)
    if count is None or column_named("rating", table) is not None:
        return np.ones(len(table))
    return table[count].ne(0).to_numpy(float, na_value=1)


def _positions(items: Vocabulary, wanted: Iterable[object]) -> np.ndarray:
    if not pd.api.types.is_list_like(wanted):
        raise ValueError(f"items= must be a list of ids, got {wanted!r}.")
    column = as_column(wanted)
    positions = items.positions(column)
    if column.empty:
        raise ValueError("items= is empty, so there is nothing to recommend.")
    if (positions < 0).any():
        missing = column[positions < 0].tolist()
        raise ValueError(f"{len(missing)} of items= are not in ratings: {missing[:5]}.")
    return np.unique(positions)
