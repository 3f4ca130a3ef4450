"""What the factorization machines have in common."""

from abc import abstractmethod
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats
from factorbook.common.state import Arrays, State, named_arrays
from factorbook.features.encoders import IdField
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, as_table, remember_inputs
from factorbook.features.unknown_ids import warn_if_unknown
from factorbook.features.vectorizer import Vectorizer
from factorbook.features.vocabulary import Vocabulary
from .base import RatingModel, ScoringModel
from .baseline import baseline_biases
from .fm_input import Encoded, Encoding, TrainingSet
from .parts import Parts, UserPrior
from .solvers.fm import fm_predict
from .tuning import Setting


class FeatureModel(ScoringModel):
    """A model whose X is a table, or a design matrix that is already encoded."""

    features_: Vectorizer | None

    def factors(self, column: Hashable) -> pd.DataFrame:
        """Return the factors of one column of ids.

        Parameters
        ----------
        column : the name of a column of ids or sets, such as "item"

        Returns
        -------
        DataFrame indexed by id, with a column for each factor
        """
        check_is_fitted(self)
        fields = {} if self.features_ is None else self.features_.fields_
        of_ids = {name: f for name, f in fields.items() if isinstance(f, IdField)}
        if self.features_ is None or column not in of_ids:
            raise ValueError(f"{column!r} is not among the id columns {list(of_ids)}.")
        rows = self._all_factors()[self.features_.slices_[column]]
        return pd.DataFrame(rows, of_ids[column].vocabulary.ids)

    def vocabularies(self) -> dict[Hashable, Vocabulary]:
        fields = {} if self.features_ is None else self.features_.fields_
        return {name: f.vocabulary for name, f in fields.items() if type(f) is IdField}

    def _encoding_state(self) -> Arrays:
        arrays: Arrays = {}
        for part in (self.features_, self.roles_):
            arrays |= {} if part is None else part.get_state()
        return arrays

    def _restore_encoding(self, state: State) -> None:
        self.features_ = self.roles_ = None
        if "features.kinds" in state:
            self.features_ = Vectorizer.from_state(state)
            if len(self.vocabularies()) > 1:
                self.roles_ = Roles.from_state(state, self.features_.fields_)

    @abstractmethod
    def _all_factors(self) -> Floats:
        """Return V, in the units of the original ratings and columns."""

    @property
    def _n_columns(self) -> int:
        if self.features_ is None:
            return self.n_features_in_
        return sum(map(len, self.features_.fields_.values()))

    @property
    def _encoding(self) -> Encoding:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return Encoding(self.features_, self.roles_, self.n_features_in_, names)

    def _encode(self, X: Table) -> Encoded:
        """Return the matrix of rows to predict, and the table that it came from."""
        encoding = self._encoding
        if encoding.vectorizer is None:
            matrix = encoding.matrix(X)
            return Encoded(matrix, pd.DataFrame(index=range(matrix.shape[0])))
        table = as_table(X).reset_index(drop=True)
        matrix = encoding.matrix(table)
        warn_if_unknown(table, self.vocabularies())
        return Encoded(matrix, table)

    def _encode_only(self, rows: pd.DataFrame, fields: Collection[Hashable]) -> Encoded:
        assert self.features_ is not None  # only a table's model has roles
        return Encoded(self.features_.encode(rows, fields), rows)

    def _remember_encoding(self, encoding: Encoding) -> None:
        self.features_, self.roles_ = encoding.vectorizer, encoding.roles
        remember_inputs(self, encoding.n_inputs, encoding.input_names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


class FactorizationMachine(RatingModel, FeatureModel):
    """A `FeatureModel` of ratings."""

    @abstractmethod
    def get_state(self) -> Arrays:
        return super().get_state() | self._encoding_state()

    @abstractmethod
    def set_state(self, state: State) -> None:
        super().set_state(state)
        self._restore_encoding(state)

    def _remember_training(self, data: TrainingSet) -> None:
        self.rating_range_ = (float(data.ratings.min()), float(data.ratings.max()))
        self._remember_encoding(data.encoding)


class PenalisedFM(FactorizationMachine):
    """An FM with one value for each parameter: the minimum of a penalised loss."""

    weight_penalty: Setting
    weight_penalty_: float

    def predict_unclipped(self, X: Table) -> Floats:
        return fm_predict(self._encode(X).X, self.w0_, self.w_, self.V_)

    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        X = self._encode_only(rows, fields).X
        used = np.unique(X.indices)  # so that a few rows cost little in a large model
        X, w, V = X[:, used], self.w_[used], self.V_[used]
        return Parts(fm_predict(X, self.w0_, w, V)[:, None], (X @ V)[:, None])

    def user_prior(self) -> UserPrior:
        # The fit's ratings were divided by sd, and each factor by its root.
        on_factors = [self.sd_ * self._user_factor_penalty()] * self.V_.shape[1]
        penalties = np.array([[self.weight_penalty_, *on_factors]])
        return UserPrior(np.zeros(penalties.shape), penalties)

    def get_state(self) -> Arrays:
        own = named_arrays(self, "mean sd w0 w V weight_penalty", "_")
        return super().get_state() | own

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.mean_, self.sd_, self.w0_ = (
            float(state.floats(name)) for name in ("mean", "sd", "w0")
        )
        self.w_ = state.floats("w", self._n_columns)
        self.V_ = state.floats("V", self._n_columns, "rank")
        self.weight_penalty_ = float(state.amounts("weight_penalty"))

    @abstractmethod
    def _user_factor_penalty(self) -> float: ...

    def _all_factors(self) -> Floats:
        return self.V_

    def _remember_fit(self, data: TrainingSet, w0: float, w: Floats, V: Floats) -> None:
        """Store the parameters, in the units of the original ratings and columns."""
        if self.weight_penalty == "auto" and (items := item_columns(data)):
            # Moving a constant from the items' weights to w0 changes no known item.
            level, shares = unrated_level(data, items)
            shift, w = float(level - w0 - shares @ w), w.copy()
            w0, w[items] = w0 + shift, w[items] - shift
        self.mean_, self.sd_ = data.mean, data.sd
        self.w0_ = data.mean + data.sd * float(w0)
        p, scales = len(data.scales), data.scales[data.columns]
        self.w_, self.V_ = np.zeros(p), np.zeros((p, V.shape[1]))
        self.w_[data.columns] = data.sd * w * scales
        self.V_[data.columns] = data.sd**0.5 * V * scales[:, None]
        self._remember_training(data)


def item_columns(data: TrainingSet) -> slice | None:
    """Return the items' columns, if each row is a user and an item and nothing more."""
    features, roles = data.encoding.vectorizer, data.encoding.roles
    if features is None or roles is None or roles.attributes:
        return None
    return features.slices_[roles.item]


def unrated_level(data: TrainingSet, items: slice) -> tuple[float, Floats]:
    """Return `Baseline`'s mean y for an unrated item over the training rows, and the
    share of those rows that each column of the users has."""
    pairs = data.X.indices.reshape(-1, 2)
    item, user = pairs.T if items.start == 0 else pairs.T[::-1]
    shares = np.bincount(user, minlength=data.X.shape[1]) / len(user)
    first = user.min()
    mu, a = baseline_biases(user - first, item - items.start, data.y)
    return float(mu + shares[first : first + len(a)] @ a), shares
