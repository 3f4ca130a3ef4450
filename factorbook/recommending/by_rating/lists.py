"""Top-N lists of items that a user has not rated (chapter 13)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from factorbook.common.arrays import Floats
from factorbook.common.checks import check_count
from factorbook.evaluation.ranking import best_positions
from factorbook.features.columns import find_columns
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vocabulary import Vocabulary, as_column
from factorbook.models.base import RatingModel, ScoringModel
from factorbook.recommending.top_n import (
    Lists,
    all_lists,
    distinct,
    popular_items,
    top_n,
    user_positions,
)
from .catalogue import (
    ROWS_AT_ONCE,
    Catalogue,
    item_parts,
    latest_values,
    roles_of,
    scores_of,
)
from .new_user import NewUser

SCORES_AT_ONCE = 2**20
SPARE_CANDIDATES = 100
TYPICAL = (
    "the list is that of a typical user. fold_in, or a Recommender, can make a "
    "personal one."
)


def recommend(
    model: ScoringModel | NewUser,
    ratings: Table,
    user: object = None,
    n: int = 10,
    items: Iterable[object] | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """List the items with the highest predicted ratings that a user has not rated.

    Parameters
    ----------
    model : a model fitted on a table of users and items, or a person from `fold_in`
    ratings : table
        Who has rated what, with any attributes that the model reads.
    user : one id
        An unknown user gets a typical user's list, and an `UnknownUserWarning`. For a
        person from `fold_in`, leave it out.
    n : int
        The greatest length of the list.
    items : ids, or None
        The candidates. By default, all the items of `ratings`. Others that the model
        knows may be named, unless it needs their attributes from `ratings`.
    level : float or None
        With a Bayesian model, 0.9 adds the 90% interval for each rating.

    Returns
    -------
    DataFrame, best first: `item`, `score` (the predicted rating, or else the model's
    own score), and with a `level` also `low` and `high`

    References
    ----------
    Cremonesi, Koren and Turrin (2010), *Performance of recommender algorithms on top-N
    recommendation tasks*.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> model = fb.GibbsFM().fit(train[["user", "item"]], train["rating"])
    >>> found = fb.recommend(model, train, user=15, n=3, level=0.9)
    >>> len(found), list(found)
    (3, ['item', 'score', 'low', 'high'])
    """
    check_count("n", n, 1)
    fitted = model.model if isinstance(model, NewUser) else model
    catalogue = _catalogue(fitted, ratings, items)
    item = catalogue.roles.item
    interval = getattr(model, "predict_interval", None)
    if level is not None and interval is None:
        name = type(fitted).__name__
        raise ValueError(f"{name} has no intervals. Use HierarchicalFM.")
    if isinstance(model, NewUser):
        if user is not None:
            raise ValueError("Leave user= out: this list is for the person folded in.")
        one_user = np.zeros(len(model.ratings), np.intp)
        about = latest_values(model.ratings, one_user, catalogue.of_users)
        parts = fitted.parts(about, about.columns).plus(model.block)
        rated = Vocabulary(catalogue.items[item]).positions(model.ratings[item])
    else:
        if user is None or pd.api.types.is_list_like(user):
            raise ValueError(
                f"user must be one id, got {user!r}. For many, use recommend_all."
            )
        users = as_column([user])
        _warn_of_unknown_users(fitted, users)
        about, rated = catalogue.user_rows(users), catalogue.seen_by(users).indices
        parts = fitted.parts(about, about.columns)

    (scores,) = scores_of(parts, item_parts(fitted, catalogue.items))
    scores[rated[rated >= 0]] = -np.inf
    _rescore(model, scores[None], about, catalogue.items, n)
    best = best_positions(scores, n)
    rows = catalogue.items.iloc[best].merge(about, how="cross")
    found = pd.DataFrame({"item": rows[item].to_numpy()})
    found["score"] = scores[best].clip(*fitted.rating_range_)
    if level is not None and interval is not None:
        found[["low", "high"]] = np.nan
        if len(best):
            found["low"], found["high"] = interval(rows, level)
    return found


def recommend_all(
    model: ScoringModel,
    ratings: Table,
    users: Iterable[object] | None = None,
    n: int = 10,
    items: Iterable[object] | None = None,
) -> pd.DataFrame:
    """Make `recommend`'s list for many users, without holding every score at once.

    Parameters
    ----------
    model, ratings, n, items : as for `recommend`
    users : ids, or None
        By default, all the users of `ratings`.

    Returns
    -------
    DataFrame: `user`, `rank` (from 1), `item` and `score`

    References
    ----------
    Cremonesi, Koren and Turrin (2010), *Performance of recommender algorithms on top-N
    recommendation tasks*.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> model = fb.Baseline(3).fit(train, train["rating"])
    >>> fb.recommend_all(model, train, users=[15, 19], n=2)["rank"].tolist()
    [1, 2, 1, 2]
    """
    check_count("n", n, 1)
    catalogue = _catalogue(model, ratings, items)
    wanted, ids = distinct(users, catalogue.users), catalogue.ids
    _warn_of_unknown_users(model, wanted)
    of_items = list(item_parts(model, catalogue.items))

    def lists_for(block: slice) -> Lists:
        about = catalogue.user_rows(wanted[block])
        scores = scores_of(model.parts(about, about.columns), of_items)
        scores[catalogue.seen_by(wanted[block]).nonzero()] = -np.inf
        _rescore(model, scores, about, catalogue.items, n)
        who, item = top_n(scores, n)
        score = scores[who, item].clip(*model.rating_range_)
        return who, pd.DataFrame({"item": ids[item], "score": score})

    size = min(SCORES_AT_ONCE // len(ids) + 1, ROWS_AT_ONCE)
    return all_lists(wanted, size, lists_for)


def most_popular(
    ratings: Table,
    users: Iterable[object] | None = None,
    n: int = 10,
    items: Iterable[object] | None = None,
) -> pd.DataFrame:
    """List, for each user, the most often chosen items that they have not chosen.

    Parameters
    ----------
    ratings : table of users and items
        It needs no ratings, so clicks will do.
    users, n, items : as for `recommend_all`

    Returns
    -------
    DataFrame: `user`, `rank`, `item` and `score` (the item's number of rows)

    References
    ----------
    Cremonesi, Koren and Turrin (2010), *Performance of recommender algorithms on top-N
    recommendation tasks*.

    Examples
    --------
    >>> clicks = {"user": ["Ada", "Bo", "Bo", "Cy"], "item": ["Up", "Up", "It", "Jaws"]}
    >>> fb.most_popular(clicks, users=["Cy"])["item"].tolist()
    ['Up', 'It']
    """
    check_count("n", n, 1)
    table = as_table(ratings, "ratings")
    catalogue = Catalogue(table, Roles(*find_columns(table, "ratings")[:2]), items)
    counts, wanted = catalogue.seen.sum(axis=0), distinct(users, catalogue.users)
    seen = map(set, catalogue.seen_by(wanted).tolil().rows)
    lists = popular_items(pd.Series(counts), seen, n)
    who = np.repeat(np.arange(len(wanted)), [*map(len, lists)])
    item = np.concatenate(lists).astype(np.intp)
    rows = pd.DataFrame({"item": catalogue.ids[item], "score": counts[item]})
    return all_lists(wanted, len(wanted), lambda _: (who, rows))


def _catalogue(
    model: ScoringModel, ratings: Table, items: Iterable[object] | None
) -> Catalogue:
    roles = roles_of(model)
    low, high = model.rating_range_
    if low == high:
        raise ValueError(
            f"Every rating is {low:g}, so a model of ratings cannot tell the items "
            "apart. These are choices, such as clicks: use fb.Recommender, or "
            "fb.ImplicitFM."
        )
    known = model.vocabularies()[roles.item]
    catalogue = Catalogue(ratings, roles, items, known)
    warn_if_unknown(catalogue.items, {roles.item: known})
    return catalogue


def _rescore(
    model: ScoringModel | NewUser,
    scores: Floats,
    users: pd.DataFrame,
    items: pd.DataFrame,
    n: int,
) -> None:
    """Where the scores are hidden ones, turn each user's best into predicted ratings.

    The two orders nearly agree, and predicting every pair would cost far more.
    """
    fitted = model.model if isinstance(model, NewUser) else model
    if not isinstance(model, RatingModel | NewUser) or fitted.is_additive:
        return
    who, what = top_n(scores, n + SPARE_CANDIDATES)
    scores[:] = -np.inf
    if len(who):
        rows = users.iloc[who].reset_index(drop=True)
        rows = rows.join(items.iloc[what].reset_index(drop=True))
        scores[who, what] = model.predict_unclipped(rows)


def _warn_of_unknown_users(model: ScoringModel, users: pd.Series) -> None:
    user_positions(model.vocabularies()[roles_of(model).user], users.tolist(), TYPICAL)
