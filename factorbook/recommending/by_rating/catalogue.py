"""Who has rated what, and every user's score for every item (chapter 13)."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats, Positions
from factorbook.features.columns import column_named, time_column
from factorbook.features.roles import Roles, is_blank, usual_rows
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.vocabulary import Vocabulary, as_column
from factorbook.models.base import ScoringModel
from factorbook.models.parts import FlatParts, Parts, flat

ROWS_AT_ONCE = 1000
# Each call of `parts` has a cost of its own, so a model with few draws takes more rows.
ROWS_TIMES_DRAWS = 100_000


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
        self.roles = roles = roles.inferred(table)
        self.users, items = Vocabulary(table[roles.user]), Vocabulary(table[roles.item])
        who = self.users.positions(table[roles.user])
        what = items.positions(table[roles.item])

        if only is not None and known is not None and not roles.describing("item"):
            items = items.extended(known.ids)  # those with no history can be named too
        chosen = np.arange(len(items)) if only is None else _positions(items, only)
        self.items = pd.DataFrame({roles.item: items.ids[chosen]})
        self.ids = self.items[roles.item].to_numpy()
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


def item_parts(model: ScoringModel, items: pd.DataFrame) -> Iterator[FlatParts]:
    """Yield the items' parts, a block at a time, without the model's constant."""
    (by_draw,) = model.parts(items[:1], []).offsets
    constant = by_draw.mean()
    for rows in in_blocks(items, len(by_draw)):
        offsets, vectors = flat(model.parts(rows, items.columns))
        yield offsets - constant, vectors


def scores_of(users: Parts, items: Iterable[FlatParts]) -> Floats:
    """Return the unclipped predictions, by (user, item)."""
    own, factors = flat(users)
    factors = factors / users.offsets.shape[1]
    scores = [offsets + factors @ vectors.T for offsets, vectors in items]
    return own[:, None] + np.concatenate(scores, axis=1)


def in_blocks(rows: pd.DataFrame, n_draws: int) -> Iterator[pd.DataFrame]:
    """Cut a table up, since a row's parts hold every factor of every draw."""
    size = max(ROWS_AT_ONCE, ROWS_TIMES_DRAWS // n_draws)
    for start in range(0, len(rows), size):
        yield rows.iloc[start : start + size]


def roles_of(model: ScoringModel) -> Roles:
    """Return a model's roles, or say why it cannot make lists."""
    if not isinstance(model, ScoringModel):
        raise TypeError(
            f"Expected one of factorbook's models, got {type(model).__name__}. After a "
            "search, pass its best_estimator_. A Recommender has methods of its own."
        )
    check_is_fitted(model)
    if model.roles_ is None:
        raise ValueError(
            "This model was not fitted on a table with a column of users and a column "
            "of items, so it cannot tell who is who."
        )
    return model.roles_
