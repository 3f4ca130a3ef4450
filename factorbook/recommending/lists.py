"""Top-N lists of items that a user has not rated (chapter 13)."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from factorbook.arrays import Floats, Positions
from factorbook.checks import check_count
from factorbook.features.columns import find_columns
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table
from factorbook.features.unknown_ids import warn, warn_if_unknown
from factorbook.features.vocabulary import Vocabulary, as_column
from factorbook.models.base import RatingModel, ScoringModel
from factorbook.progress_bars import progress
from factorbook.recommending.catalogue import Catalogue, latest_values
from factorbook.recommending.new_user import NewUser
from factorbook.recommending.scoring import (
    ROWS_AT_ONCE,
    item_parts,
    roles_of,
    scores_of,
)

SCORES_AT_ONCE = 2**20
SPARE_CANDIDATES = 100


class UnknownUserWarning(UserWarning):
    """A list is not personal, because the model has never seen its user.

    Examples
    --------
    >>> import warnings
    >>> train, _ = fb.load_corner()
    >>> model = fb.Baseline(3).fit(train, train["rating"])
    >>> with warnings.catch_warnings(action="ignore", category=fb.UnknownUserWarning):
    ...     len(fb.recommend(model, train, user="a visitor"))
    10
    """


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
        raise ValueError(
            f"{type(fitted).__name__} has no intervals. Use HierarchicalFM."
        )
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
    best = best_of(scores, n)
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
    catalogue = _catalogue(model, ratings, items)
    wanted = distinct(users, catalogue.users)
    _warn_of_unknown_users(model, wanted)
    of_items = list(item_parts(model, catalogue.items))

    def score(block: pd.Series) -> Floats:
        about = catalogue.user_rows(block)
        scores = scores_of(model.parts(about, about.columns), of_items)
        catalogue.hide_seen(scores, block)
        _rescore(model, scores, about, catalogue.items, n)
        return scores

    lists = _lists(catalogue, wanted, score, n)
    return lists.assign(score=lists["score"].clip(*model.rating_range_))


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
    table = as_table(ratings, "ratings")
    catalogue = Catalogue(table, Roles(*find_columns(table, "ratings")[:2]), items)
    counts = catalogue.seen.sum(axis=0)
    wanted = distinct(users, catalogue.users)

    def score(block: pd.Series) -> Floats:
        scores = np.tile(counts, (len(block), 1))
        catalogue.hide_seen(scores, block)
        return scores

    return _lists(catalogue, wanted, score, n)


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
    best = [best_of(row, n + SPARE_CANDIDATES) for row in scores]
    who, what = np.repeat(range(len(best)), [*map(len, best)]), np.concatenate(best)
    scores[:] = -np.inf
    if len(who):
        both = [
            t.iloc[at].reset_index(drop=True) for t, at in ((users, who), (items, what))
        ]
        scores[who, what] = model.predict_unclipped(pd.concat(both, axis=1))


def _lists(
    catalogue: Catalogue, users: pd.Series, score: Callable[[pd.Series], Floats], n: int
) -> pd.DataFrame:
    check_count("n", n, 1)
    size = min(SCORES_AT_ONCE // len(catalogue.items) + 1, ROWS_AT_ONCE)
    chosen, values = [], []
    for start in progress(range(0, len(users), size), "lists"):
        block = users.iloc[start : start + size]
        for row in score(block):
            chosen.append(best_of(row, n))
            values.append(row[chosen[-1]])
    lengths = [len(best) for best in chosen]
    return pd.DataFrame(
        {
            "user": users.repeat(lengths).to_numpy(),
            "rank": np.concatenate([np.arange(length) + 1 for length in lengths]),
            "item": catalogue.items.iloc[:, 0].to_numpy()[np.concatenate(chosen)],
            "score": np.concatenate(values),
        }
    )


def best_of(scores: np.ndarray, n: int) -> Positions:
    """Return the n highest finite scores' positions. Ties go to the earlier item."""
    bar = np.partition(scores, -min(n, len(scores)))[-min(n, len(scores))]
    above = np.flatnonzero((scores >= bar) & np.isfinite(scores))
    return above[np.argsort(-scores[above], stable=True)[:n]]


def distinct(users: Iterable[object] | None, everyone: Vocabulary) -> pd.Series:
    """Return the users who are to get lists, once each."""
    if users is not None and not pd.api.types.is_list_like(users):
        raise ValueError(f"users must be a list of ids, got {users!r}.")
    ids = (everyone if users is None else Vocabulary(users)).ids
    if ids.empty:
        raise ValueError("users is empty, so there are no lists to make.")
    return pd.Series(ids.infer_objects() if ids.inferred_type == "integer" else ids)


def _warn_of_unknown_users(model: ScoringModel, users: pd.Series) -> None:
    known = model.vocabularies()[roles_of(model).user]
    if unknown := users[known.positions(users) < 0].tolist():
        more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        warn(
            f"The model has not seen user {unknown[0]!r}{more}, so the list is that "
            "of a typical user. fold_in, or a Recommender, can make a personal one.",
            UnknownUserWarning,
        )
