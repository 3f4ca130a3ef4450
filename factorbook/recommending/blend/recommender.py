"""Lists from any table of choices, with nothing to tune (chapter 15)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Positions
from factorbook.common.checks import check_amount, check_count, check_level
from factorbook.common.resources import check_memory, one_blas_thread, thread_count
from factorbook.common.state import Arrays, State, as_array, under
from factorbook.features.attributes import (
    id_table,
    titles_beside,
    titles_of,
    warn_of_unread,
)
from factorbook.features.choices import refuse_unread_numbers
from factorbook.features.columns import find_columns
from factorbook.features.tables import Table, as_table
from factorbook.features.times import later_visits, seconds_in, time_order
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from factorbook.models.base import Model
from factorbook.models.hierarchical.fm import HierarchicalFM
from factorbook.models.solvers.implicit import choice_bytes
from factorbook.recommending.top_n import Lists, all_lists, distinct, user_positions
from .choice_model import ALL_BUT_TIES, ChoiceModel, Settings, Trainer
from .feedback import KINDS, Scale, kind_of, values_in
from .histories import Histories, one_row_a_pair
from .like_model import LikeModel, by_position
from .new_user import About, History, new_user
from .ranker import Ranker, UserBatch
from .tuning import HELD_OUT, HeldOutLists, tune

type Ids = Iterable[object] | None
POPULAR = (
    "the list holds the popular items. recommend_for makes a personal one from a few."
)
UNNAMED_NUMBERS = (
    'Rename it "rating" or "count". If every row is a choice, leave it out, or say '
    'feedback="choices".'
)
USUAL_RANK, ROWS_FOR_A_FACTOR = 64, 3000
ROW_BYTES = 250  # the histories, the trial's copy of them, and their matrices
LIKE_MODEL_SWEEPS = 72  # few, since every list multiplies every item by every draw


@dataclass(repr=False, eq=False)
class Recommender(Model):
    """Lists of what each person will choose and like, from ratings, counts or clicks.

    Score: a blend of four signals of a choice, times a power of the probability of a
    like. The signals are a weight for each pair of items (EASE), `ImplicitFM`'s
    factors, what others chose next, and popularity. The probability of a like is
    `HierarchicalFM`'s, and a rating is liked if it is at least the median.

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
        The most megabytes that the draws of that `HierarchicalFM` may fill.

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

    feedback: str = "auto"
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = 0
    horizon: str = "visit"
    max_rank: int = 256
    draws_mb: float = 500

    def fit(
        self,
        ratings: Table,
        users: pd.DataFrame | None = None,
        items: pd.DataFrame | None = None,
    ) -> Self:
        """Tune the settings, and fit.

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
        if (horizon := self.horizon) not in ("visit", "session"):
            raise ValueError(f'horizon must be "visit" or "session", got {horizon!r}.')
        check_count("max_rank", self.max_rank, 1)
        check_amount("draws_mb", self.draws_mb, auto=False, zero=False)
        n_threads, table = thread_count(self.n_threads), as_table(ratings, "ratings")
        columns, kind = find_columns(table, "ratings"), kind_of(table, self.feedback)
        who, what = columns.user, columns.item
        times = time_order(table.get(columns.time), len(table))
        if kind == "choices" and self.feedback == "auto":
            refuse_unread_numbers(table, [who, what], UNNAMED_NUMBERS)
        values = values_in(table, kind)
        of_users, user = id_table(table[who], users, "user")
        of_items, item = id_table(table[what], items, "item")
        attributes = [*of_users.attributes, *of_items.attributes]
        warn_of_unread(table, columns, attributes, "Recommender")
        ids = of_items.ids
        titles = of_items.titles or titles_of(titles_beside(table, columns), ids)
        shape = len(of_users.ids), len(of_items.ids)
        ranks = ranks_for(shape, len(table), self.max_rank)

        rng = np.random.default_rng(self.random_state)
        latest, values, n_later = one_row_a_pair(
            user, item, values, times, kind != "ratings", rng
        )
        user, item = user[latest], item[latest]
        scale, seed = Scale.of(kind, values), int(rng.integers(2**63))
        histories = Histories(user, item, scale.strength(values), n_later, shape)
        is_later_visit = None
        if self.horizon == "visit" and histories.has_times:
            seconds = seconds_in(table[columns.time])[latest]
            is_later_visit = later_visits(user, seconds, HELD_OUT)

        def fit_like_model(
            some: Histories, rows: np.ndarray | slice
        ) -> LikeModel | None:
            if kind != "ratings":
                return None
            model = HierarchicalFM(
                by_position(of_users.table, "user"),
                by_position(of_items.table, "item"),
                n_iter=LIKE_MODEL_SWEEPS, draws_mb=self.draws_mb,
                n_threads=self.n_threads, random_state=seed,
            )  # fmt: skip
            return LikeModel.fitted(model, some, values[rows], scale.typical)

        trainer = Trainer(histories, (of_users.Z, of_items.Z), ranks, seed, n_threads)
        is_hit = values >= scale.typical if kind == "ratings" else values > 0
        settings, horizon, ndcg, trials = tune(
            trainer, is_hit, is_later_visit, fit_like_model
        )
        if horizon == "random":
            histories = histories.without_times()
        signals = trainer.item_weights(settings), trainer.factors(settings)
        choices = ChoiceModel(histories, of_users.Z, *signals)
        likes = fit_like_model(histories, slice(None))

        self._ranker = Ranker(of_items.ids, titles, settings, choices, likes)
        self._scale, self._user_features = scale, of_users.features
        self.users_, self.horizon_, self.held_out_ndcg_ = of_users.ids, horizon, ndcg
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
            The probability that a rating falls in its interval.

        Returns
        -------
        DataFrame, best first: `item`, any `title`, and `score`
            Scores can be compared only within one user's list. With ratings there are
            also the predicted `rating`, and its interval from `low` to `high`.
        """
        is_barred = self._checked(n, level, items, exclude)
        batch = self._one(user)
        return self._ranker.lists(batch, n, is_barred, keep_seen, level)[1]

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
        positions = user_positions(self.users_, wanted.tolist(), POPULAR)
        ranker = self._ranker

        def lists_for(block: slice) -> Lists:
            batch = ranker.known(positions[block])
            return ranker.lists(batch, n, is_barred, keep_seen, level)

        return all_lists(wanted, ranker.choices.histories.users_at_once(n), lists_for)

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
        batch = self._new(history, about)
        return self._ranker.lists(batch, n, is_barred, keep_seen, level)[1]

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
        values: dict[str, Any] = {"names": names, "titles": ranker.titles}
        values |= {"scale": self._scale._asdict(), "settings": self.settings_}
        values |= {"horizon": self.horizon_, "held_out_ndcg": self.held_out_ndcg_}
        arrays = {name: as_array(value) for name, value in values.items()}
        arrays |= self.users_.get_state("users") | self.items_.get_state("items")
        arrays |= under("histories", ranker.choices.histories.get_state())
        arrays |= under("choosing", ranker.choices.get_state())
        arrays |= under("liking", ranker.likes.get_state()) if ranker.likes else {}
        return arrays | (features.get_state() if features else {})

    @one_blas_thread()
    def set_state(self, state: State) -> None:
        who, what = state.value("names")
        self.users_ = Vocabulary.from_state(state, "users", who)
        items = Vocabulary.from_state(state, "items", what)
        titles = state.value("titles")
        self._scale = Scale(**state.value("scale"))
        if self.feedback_ not in KINDS or len(titles or items) != len(items):
            raise ValueError("its scale or its titles are not a Recommender's")
        settings = Settings(**state.value("settings"))
        shape = len(self.users_), len(items)
        histories = Histories.from_state(state.part("histories"), shape)
        choices = ChoiceModel.from_state(state.part("choosing"), histories, settings)
        likes, self._user_features = None, None
        if self.feedback_ == "ratings":
            likes = LikeModel.from_state(state.part("liking"), histories)
        if len(choices.factors.of_attributes):
            self._user_features = Vectorizer.from_state(state)
        self._ranker = Ranker(items, titles, settings, choices, likes)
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

    def _one(self, user: object) -> UserBatch:
        if user is None or pd.api.types.is_list_like(user):
            raise ValueError(
                f"user must be one id, got {user!r}. For many, use recommend_all, and "
                "for someone new, recommend_for."
            )
        return self._ranker.known(user_positions(self.users_, [user], POPULAR))

    def _new(self, history: History, about: About) -> UserBatch:
        return new_user(history, about, self._ranker, self._scale, self._user_features)


def ranks_for(shape: tuple[int, int], n_rows: int, max_rank: int) -> tuple[int, int]:
    """Size EASE and the factors to the data, never to the machine, or refuse."""
    earned = 2 ** int(np.log2(max(n_rows / ROWS_FOR_A_FACTOR, USUAL_RANK)))
    ranks = min(2 * earned, max_rank), min(earned, max_rank, *shape)
    check_memory(
        ROW_BYTES * n_rows + sum(choice_bytes(shape, n_rows, rank) for rank in ranks),
        f"a max_rank below {ranks[0]}, fewer rows, or leaving out the rarest items",
    )
    return ranks
