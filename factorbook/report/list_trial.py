"""Whether the lists find what people went on to like, more often than popularity."""

from dataclasses import dataclass
from itertools import islice

import pandas as pd
from scipy import stats

from factorbook.data.splits import split_latest
from factorbook.progress_bars import progress
from factorbook.recommending.feedback import Scale, values_in
from factorbook.report.study import IDS, Study

LENGTH, MOST_USERS = 5, 2000


@dataclass(frozen=True)
class ListTrial:
    """Hits in a hundred suggestions, and the 95% interval of `ours` minus `popular`.

    `least_liked` is the lowest rating that makes a hit, or None if any choice does.
    """

    ours: float
    popular: float
    low: float
    high: float
    n_users: int
    by_time: bool
    least_liked: float | None


def try_lists(study: Study) -> ListTrial | None:
    """Refit on part of the rows, and list for the rest. Return None if too few."""
    rows, least_liked = study.rows, None
    values = values_in(rows, study.kind)
    is_liked = pd.Series(True if values is None else values > 0, rows.index)
    if study.kind == "ratings":
        least_liked = Scale.of("ratings", rows["rating"].to_numpy()).typical
        is_liked = rows["rating"] >= least_liked

    # Lists that read the order of a history are meant for what comes next.
    by_time = "timestamp" in rows and rows["timestamp"].notna().all()
    by_time = (
        by_time
        and study.n_folds > 0
        and rows.groupby("user")["item"].nunique().max() > 2
    )
    splits = [split_latest(rows, 0.2, study.seed)] if by_time else list(study.folds())
    found = [
        _hits(study, train, test[is_liked[test.index]], is_liked)
        for train, test in progress(splits, "testing the lists")
        if is_liked[test.index].any() and is_liked[train.index].any()
    ]
    if not found:
        return None
    # A person has one score, however many of the folds they are in.
    by_user = 100 * pd.concat(found).groupby(level=0).mean()
    if len(by_user) < 2:
        return None
    lead = by_user["ours"] - by_user["popular"]
    margin = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
    ours, popular = by_user.mean()
    low, high = lead.mean() - margin, lead.mean() + margin
    return ListTrial(ours, popular, low, high, len(lead), by_time, least_liked)


def _hits(
    study: Study, train: pd.DataFrame, liked: pd.DataFrame, is_liked: pd.Series
) -> pd.DataFrame:
    """Return each user's share of hits in our list, and in the popular one."""
    users = liked["user"][liked["user"].isin(train["user"])].drop_duplicates()
    users = users.sample(min(len(users), MOST_USERS), random_state=study.seed)
    if users.empty:
        return pd.DataFrame(columns=["ours", "popular"], dtype=float)
    lists = study.recommender(train).recommend_all(users, LENGTH)
    ours = lists.groupby("user")["item"].agg(list)
    once = train[~train.duplicated(IDS)]
    order = is_liked[once.index].groupby(once["item"]).sum()
    order = order.sort_values(ascending=False, kind="stable").index.tolist()
    seen, wanted = (
        rows[rows["user"].isin(users)].groupby("user")["item"].agg(set)
        for rows in (train, liked)
    )
    shares = {}
    for user, shown in ours.items():
        known = seen[user]
        popular = islice((item for item in order if item not in known), LENGTH)
        shares[user] = [
            len(wanted[user] & {*one}) / len(shown) for one in (shown, popular)
        ]
    return pd.DataFrame(shares, ["ours", "popular"]).T
