"""Lists from any table of choices, with nothing to tune (chapter 15)."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from factorbook.arrays import Positions
from factorbook.checks import check_amount, check_count, check_level
from factorbook.features.attributes import (
    roster,
    titles_beside,
    titles_of,
    warn_of_unread,
)
from factorbook.features.choices import refuse_unread_numbers
from factorbook.features.columns import find_columns
from factorbook.features.tables import Table, as_table
from factorbook.features.times import later_visits, seconds_in, time_order
from factorbook.features.unknown_ids import warn
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.base import Model
from factorbook.models.resources import one_blas_thread, thread_count
from factorbook.progress_bars import progress
from factorbook.recommending.choosing import ALL_BUT_TIES, Choosing, Settings, Trainer
from factorbook.recommending.feedback import KINDS, Scale, kind_of, values_in
from factorbook.recommending.histories import Histories, one_row_a_pair
from factorbook.recommending.liking import Liking, by_position
from factorbook.recommending.lists import UnknownUserWarning, distinct
from factorbook.recommending.newcomers import About, History, newcomer
from factorbook.recommending.ranker import Audience, Ranker
from factorbook.recommending.settling import HELD_OUT, HeldOutLists, settle
from factorbook.recommending.sizes import liking_model, ranks_for
from factorbook.state import Arrays, State, as_array, under

type Ids = Iterable[object] | None

UNNAMED_NUMBERS = (
    'Rename it "rating" or "count". If every row is a choice, leave it out, or say '
    'feedback="choices".'
)


class Recommender(Model):
    """Lists of what each person will choose and like, from ratings, counts or clicks.

    Score: a blend of four signals of choosing, times a power of the chance of liking.
    The signals are a weight for each pair of items (EASE), `ImplicitFM`'s factors, what
    others chose next, and popularity. The chance of liking is `HierarchicalFM`'s, and a
    rating is liked if it is at least the median.

    `fit` tunes the penalties and the blend on rows that it holds out, and then fits all
    the rows. Unless the blend beats popularity for users who did not tune it, the lists
    go by popularity.

    It keeps the catalogue, the titles and the histories, and `save` writes them all.

    Parameters
    ----------
    feedback : "auto", "ratings", "counts" or "choices"
        What the table's numbers are. "auto" takes a `rating` column for counts if it
        has a long tail past 100, or is mostly ones and passes 5. It takes it for bare
        choices if it never varies.
    n_threads : int or None
        None uses every core.
    random_state : int, Generator or None
    horizon : "visit" or "session"
        When the lists are for, if there are times. "visit" is the user's next, a day or
        more later: it tunes on later visits, and where few users return it uses no
        recency. "session" is what they choose next: it tunes on their latest fifth.
    max_rank : int
        The most factors, and the most eigenvectors of EASE. Fewer need less memory.
    draws_mb : float
        The most megabytes that the draws of the model of liking may fill.

    Attributes
    ----------
    feedback_ : "ratings", "counts" or "choices"
    is_personal_ : bool
        False if the lists go by popularity.
    horizon_ : "visit", "session" or "random"
        Which rows were held out last. With "random", no recency is used.
    settings_ : dict
    held_out_ndcg_ : dict
        `NDCG@30` of the "blend" and of "popularity", on those rows, each user's with
        settings that others chose. It is empty if there were too few rows to hold out.
    users_, items_ : Vocabulary

    References
    ----------
    Steck (2019), *Embarrassingly shallow autoencoders for sparse data*. Hu, Koren and
    Volinsky (2008), *Collaborative filtering for implicit feedback datasets*.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> club = fb.Recommender().fit(train, items=fb.load_films()[["label"]])
    >>> list(club.recommend(15, n=3))
    ['item', 'title', 'score', 'rating', 'low', 'high']
    >>> len(club.recommend_for({"item": [1, 260], "rating": [2, 5]}))
    10
    """

    def __init__(
        self,
        feedback: str = "auto",
        n_threads: int | None = None,
        random_state: int | np.random.Generator | None = 0,
        horizon: str = "visit",
        max_rank: int = 256,
        draws_mb: float = 500,
    ) -> None:
        self.feedback = feedback
        self.n_threads = n_threads
        self.random_state = random_state
        self.horizon = horizon
        self.max_rank = max_rank
        self.draws_mb = draws_mb

    def fit(
        self,
        ratings: Table,
        users: pd.DataFrame | None = None,
        items: pd.DataFrame | None = None,
    ) -> Self:
        """Settle the settings, and fit.

        Parameters
        ----------
        ratings : table of `user` and `item`
            It may have a `rating` or a `count`, a `timestamp`, and the item's `title`.
            A repeated pair keeps its latest rating, and adds up its counts or rows.
            A count of 0 is no choice, so that item can be listed.
        users, items : DataFrames indexed by id, or None
            Attributes. Text is a category, "a|b" or a list is a set, and a number is
            a number. A `label` or `title` is shown, and not fitted. They may hold ids
            that have no history.

        Returns
        -------
        This recommender.
        """
        self.fit_with_trials(ratings, users, items)
        return self

    @one_blas_thread()
    def fit_with_trials(
        self, ratings: Table, users: pd.DataFrame | None, items: pd.DataFrame | None
    ) -> list[tuple[Positions, HeldOutLists]]:
        """Fit. Return each trial's lists, after the table's rows that it held out."""
        if self.horizon not in ("visit", "session"):
            raise ValueError(
                f'horizon must be "visit" or "session", got {self.horizon!r}.'
            )
        check_count("max_rank", self.max_rank, 1)
        check_amount("draws_mb", self.draws_mb, auto=False, zero=False)
        n_threads, table = thread_count(self.n_threads), as_table(ratings, "ratings")
        columns, kind = find_columns(table, "ratings"), kind_of(table, self.feedback)
        who, what = columns.user, columns.item
        times = time_order(table.get(columns.time), len(table))
        if kind == "choices" and self.feedback == "auto":
            refuse_unread_numbers(table, [who, what], UNNAMED_NUMBERS)
        values = values_in(table, kind)
        people, user = roster(table[who], users, "user")
        things, item = roster(table[what], items, "item")
        attributes = [*people.attributes, *things.attributes]
        warn_of_unread(table, columns, attributes, "Recommender")
        titles = things.titles or titles_of(titles_beside(table, columns), things.ids)
        shape = len(people.ids), len(things.ids)
        ranks = ranks_for(shape, len(table), self.max_rank)

        rng = np.random.default_rng(self.random_state)
        latest, values, back = one_row_a_pair(
            user, item, values, times, kind != "ratings", rng
        )
        user, item = user[latest], item[latest]
        scale, seed = Scale.of(kind, values), int(rng.integers(2**63))
        histories = Histories(user, item, scale.strength(values), back, shape)
        is_later_visit = None
        if self.horizon == "visit" and histories.has_times:
            seconds = seconds_in(table[columns.time])[latest]
            is_later_visit = later_visits(user, seconds, HELD_OUT)

        def fit_liking(some: Histories, rows: np.ndarray | slice) -> Liking | None:
            if kind != "ratings":
                return None
            model = liking_model(
                by_position(people.table, "user"),
                by_position(things.table, "item"),
                self.draws_mb,
                self.n_threads,
                seed,
            )
            return Liking.fitted(model, some, values[rows], scale.typical)

        trainer = Trainer(histories, (people.Z, things.Z), ranks, seed, n_threads)
        is_hit = values >= scale.typical if kind == "ratings" else values > 0
        settings, horizon, figures, trials = settle(
            trainer, is_hit, is_later_visit, fit_liking
        )
        if horizon == "random":
            histories = histories.timeless()
        choosing = Choosing(
            histories, people.Z, trainer.item_weights(settings), trainer.taste(settings)
        )
        liking = fit_liking(histories, slice(None))

        self._ranker = Ranker(things.ids, titles, settings, choosing, liking)
        self._scale, self._user_features = scale, people.features
        self.users_, self.horizon_, self.held_out_ndcg_ = people.ids, horizon, figures
        return [(latest[trial.is_held], trial) for trial in trials]

    @property
    def feedback_(self) -> str:
        return self._scale.kind

    @property
    def items_(self) -> Vocabulary:
        return self._ranker.items

    @property
    def settings_(self) -> dict[str, float]:
        return self._ranker.settings._asdict()

    @property
    def is_personal_(self) -> bool:
        return self._ranker.settings.popular_share < ALL_BUT_TIES

    def recommend(
        self,
        user: object,
        n: int = 10,
        items: Ids = None,
        exclude: Ids = None,
        keep_seen: bool = False,
        level: float = 0.9,
    ) -> pd.DataFrame:
        """List the best items for one user.

        Parameters
        ----------
        user : one id
            An unknown user gets the popular items, and an `UnknownUserWarning`.
        n : int
            The greatest length of the list.
        items : ids, or None
            The candidates. By default, the whole catalogue.
        exclude : ids, or None
            Items to keep off the list. Unknown ones get an `UnknownIdWarning`.
        keep_seen : bool
            Whether the user's own items may be listed.
        level : float
            The chance that a rating falls in its interval.

        Returns
        -------
        DataFrame, best first: `item`, any `title`, and `score`
            Scores can be compared only within one user's list. With ratings there are
            also the predicted `rating`, and its interval from `low` to `high`.
        """
        is_barred = self._checked(n, level, items, exclude)
        audience = self._one(user)
        return self._ranker.lists(audience, n, is_barred, keep_seen, level)[1]

    def recommend_all(
        self,
        users: Ids = None,
        n: int = 10,
        items: Ids = None,
        exclude: Ids = None,
        keep_seen: bool = False,
        level: float = 0.9,
    ) -> pd.DataFrame:
        """Make `recommend`'s list for many users, a block at a time.

        Parameters
        ----------
        users : ids, or None
            By default, all of them.
        n, items, exclude, keep_seen, level : as for `recommend`

        Returns
        -------
        DataFrame: `user`, `rank` (from 1), and the columns of `recommend`
        """
        is_barred = self._checked(n, level, items, exclude)
        wanted = distinct(users, self.users_)
        positions, lists = self._positions(wanted.tolist()), []
        size = self._ranker.choosing.histories.users_at_once(n)
        for start in progress(range(0, len(wanted), size), "lists"):
            audience = self._ranker.known(positions[start : start + size])
            who, rows = self._ranker.lists(audience, n, is_barred, keep_seen, level)
            rows.insert(0, "rank", np.arange(len(who)) - np.searchsorted(who, who) + 1)
            rows.insert(0, "user", wanted.iloc[start + who].to_numpy())
            lists.append(rows)
        return pd.concat(
            [rows for rows in lists if len(rows)] or lists[:1], ignore_index=True
        )

    def recommend_for(
        self,
        history: History = None,
        n: int = 10,
        items: Ids = None,
        exclude: Ids = None,
        keep_seen: bool = False,
        level: float = 0.9,
        about: About = None,
    ) -> pd.DataFrame:
        """List the best items for someone new, without refitting.

        Parameters
        ----------
        history : a table like `fit`'s but with no user, a list of liked items, or None
            Unknown items are counted in an `UnknownIdWarning`. If most are unknown,
            that is an error. An item with a blank rating is a typical choice.
        n, items, exclude, keep_seen, level : as for `recommend`
        about : dict or None
            Their attributes, named as in `fit`'s `users`. With neither this nor a
            history, the list holds the popular items.

        Returns
        -------
        DataFrame, as from `recommend`
        """
        is_barred = self._checked(n, level, items, exclude)
        audience = self._new(history, about)
        return self._ranker.lists(audience, n, is_barred, keep_seen, level)[1]

    def similar(self, item: object, n: int = 10) -> pd.DataFrame:
        """List the items that the same people choose, or that have like attributes.

        Parameters
        ----------
        item : one id
        n : int
            The greatest length of the list.

        Returns
        -------
        DataFrame, best first: `item`, any `title`, and `score`, from 0 to 1
        """
        check_count("n", n, 1)
        position = self._item(item)
        return self._ranker.similar(position, n)

    def explain(
        self, user: Any, item: object, n: int = 5, about: About = None
    ) -> pd.DataFrame:
        """List the user's own items that add most to an item's score.

        The shares of all their items add up to the score, but for what popularity and
        the user's attributes give.

        Parameters
        ----------
        user : one id, or a history as for `recommend_for`
        item : one id
        n : int
            The greatest number of reasons.
        about : as for `recommend_for`, with a history

        Returns
        -------
        DataFrame, largest first: `item`, any `title`, and `score`, which is its share
        """
        check_count("n", n, 1)
        position = self._item(item)
        if pd.api.types.is_list_like(user) or about is not None:
            return self._ranker.reasons(self._new(user, about), position, n)
        return self._ranker.reasons(self._one(user), position, n)

    def get_state(self) -> Arrays:
        ranker, features = self._ranker, self._user_features
        names = [self.users_.ids.name, self.items_.ids.name]
        arrays = {
            "names": as_array(names),
            "titles": as_array(ranker.titles),
            "scale": as_array(self._scale._asdict()),
            "settings": as_array(self.settings_),
            "horizon": as_array(self.horizon_),
            "held_out_ndcg": as_array(self.held_out_ndcg_),
        }
        arrays |= self.users_.get_state("users") | self.items_.get_state("items")
        arrays |= under("histories", ranker.choosing.histories.get_state())
        arrays |= under("choosing", ranker.choosing.get_state())
        arrays |= under("liking", ranker.liking.get_state()) if ranker.liking else {}
        return arrays | (features.get_state() if features else {})

    @one_blas_thread()
    def set_state(self, state: State) -> None:
        who, what = state.value("names")
        self.users_ = Vocabulary.from_state(state, "users", who)
        items, titles = (
            Vocabulary.from_state(state, "items", what),
            state.value("titles"),
        )
        self._scale = Scale(**state.value("scale"))
        if self.feedback_ not in KINDS or len(titles or items) != len(items):
            raise ValueError("its scale or its titles are not a Recommender's")
        settings = Settings(**state.value("settings"))
        shape = len(self.users_), len(items)
        histories = Histories.from_state(state.part("histories"), shape)
        choosing = Choosing.from_state(state.part("choosing"), histories, settings)
        liking, self._user_features = None, None
        if self.feedback_ == "ratings":
            liking = Liking.from_state(state.part("liking"), histories)
        if len(choosing.taste.of_attributes):
            self._user_features = Vectorizer.from_state(state)
        self._ranker = Ranker(items, titles, settings, choosing, liking)
        self.horizon_ = state.value("horizon")
        self.held_out_ndcg_ = state.value("held_out_ndcg")

    def _checked(self, n: int, level: float, items: Ids, exclude: Ids) -> np.ndarray:
        check_is_fitted(self)
        check_count("n", n, 1)
        check_level(level)
        return self._ranker.barred(items, exclude)

    def _item(self, item: object) -> int:
        check_is_fitted(self)
        if pd.api.types.is_list_like(item):
            raise ValueError(f"item must be one id, got {item!r}.")
        return int(self._ranker.positions([item], "item")[0])

    def _one(self, user: object) -> Audience:
        if user is None or pd.api.types.is_list_like(user):
            raise ValueError(
                f"user must be one id, got {user!r}. For many, use recommend_all, and "
                "for someone new, recommend_for."
            )
        return self._ranker.known(self._positions([user]))

    def _new(self, history: History, about: About) -> Audience:
        return newcomer(history, about, self._ranker, self._scale, self._user_features)

    def _positions(self, users: list[object]) -> np.ndarray:
        positions = self.users_.positions(users)
        if (positions < 0).any():
            unknown = [users[n] for n in np.flatnonzero(positions < 0)]
            more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
            warn(
                f"The model has not seen user {unknown[0]!r}{more}, so the list holds "
                "the popular items. recommend_for makes a personal one from a few.",
                UnknownUserWarning,
            )
        return positions
