"""Someone whom a Recommender has not met: from a few items, attributes or nothing."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats
from factorbook.common.checks import check_on_scale
from factorbook.features.attributes import encode_one
from factorbook.features.choices import refuse_unread_numbers
from factorbook.features.columns import column_named, named_pair, time_column
from factorbook.features.tables import Table, as_table, require_columns
from factorbook.features.times import time_order
from factorbook.features.unknown_ids import typed_items
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import as_column
from .feedback import Scale, values_column, values_in
from .histories import Histories, one_row_a_pair
from .ranker import Ranker, UserBatch

type History = Table | Iterable[object] | None
type About = Mapping[Hashable, object] | pd.Series | None


def new_user(
    history: History,
    about: About,
    ranker: Ranker,
    scale: Scale,
    user_features: Vectorizer | None,
) -> UserBatch:
    """Read what a new user says. An item with no rating or count is a typical one."""
    batch, table = ranker.known(np.array([-1])), _as_rows(history)
    said: dict[Hashable, object] = {}
    if about is not None:
        means = encode_one(user_features, about) @ ranker.choices.factors.of_attributes
        said = dict(about.items())
        batch = batch._replace(means=means)
        if ranker.likes:
            parts = ranker.likes.new_user(np.empty(0, np.intp), np.empty(0), said)
            batch = batch._replace(parts=parts)
    if table is None:
        return batch

    name = _item_column(table, ranker)
    item = typed_items(table[name], ranker.items)
    values, is_given = _values_in(table, name, scale)
    if ranker.likes:
        check_on_scale(values, ranker.likes.model.rating_range_)
    times: Floats = np.zeros(len(table))
    if ranker.choices.histories.has_times:
        times = time_order(table.get(time_column(table)), len(table))
    # A blank does not replace a rating of the same item.
    is_read = (item >= 0) & (is_given | ~np.isin(item, item[is_given]))
    item, is_given = item[is_read], is_given[is_read]
    latest, values, n_later = one_row_a_pair(
        0 * item, item, values[is_read], times[is_read],
        scale.kind != "ratings", np.random.default_rng(0),
    )  # fmt: skip
    item, is_given, shape = item[latest], is_given[latest], (1, len(ranker.items))
    rows = Histories(0 * item, item, scale.strength(values), n_later, shape)
    if is_given.any() and ranker.likes:
        parts = ranker.likes.new_user(item[is_given], values[is_given], said)
        batch = batch._replace(parts=parts)
    return batch._replace(histories=rows)


def _as_rows(history: History) -> pd.DataFrame | None:
    """Accept a table or a plain list of items. Return None if it is empty."""
    if history is None:
        return None
    if isinstance(history, pd.Series) and history.name is not None:
        history = history.to_frame()  # its name says whether it holds the items
    elif isinstance(history, pd.Series) and type(history.index) is not pd.RangeIndex:
        raise ValueError(
            "The items could be this Series' index or its values. Pass a list of "
            "items, or a table such as {'item': [...], 'rating': [...]}."
        )
    if isinstance(history, pd.DataFrame | Mapping):
        if all(pd.api.types.is_list_like(c) and not len(c) for _, c in history.items()):
            return None
        return as_table(history, "history")
    if not pd.api.types.is_list_like(history):
        raise ValueError(
            f"history must be a table or a list of items, got {history!r}. For a user "
            "whom the model knows, call recommend."
        )
    items = as_column(history)  # type: ignore[arg-type]
    return items.to_frame("item") if len(items) else None


def _values_in(
    table: pd.DataFrame, item_column: Hashable, scale: Scale
) -> tuple[Floats, np.ndarray]:
    """Return each row's rating or count, and whether it was given."""
    is_counted = scale.kind == "choices" and column_named("count", table) is not None
    kind = "counts" if is_counted else scale.kind
    if (name := values_column(table, kind)) is None:
        wanted = "rating" if kind == "ratings" else "count"
        advice = f"This model reads only a {wanted!r}: rename it, or leave it out."
        refuse_unread_numbers(table, [item_column], advice)
        return np.full(len(table), scale.typical), np.zeros(len(table), bool)
    is_given = table[name].notna()
    filled = table[name].astype(object).where(is_given, scale.typical).to_frame()
    return values_in(filled, kind), is_given.to_numpy()


def _item_column(table: pd.DataFrame, ranker: Ranker) -> Hashable:
    own_name, named = ranker.items.ids.name, named_pair(table.columns)
    name = own_name if own_name in table else column_named("item", table) or "item"
    require_columns(table, [name], "history")
    if "user" in named and (n_users := table[named["user"]].nunique()) > 1:
        raise ValueError(f"history must be one user's, but it has {n_users}.")
    return name
