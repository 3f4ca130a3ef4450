"""What every model answers for. Nothing outside a model asks which class it is."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

import factorbook
from factorbook.common.arrays import Floats
from factorbook.common.state import Arrays, State
from factorbook.features.roles import Roles
from factorbook.features.tables import Table, inputs_state, restore_inputs
from factorbook.features.vocabulary import Vocabulary
from .parts import Parts, Person, Predictive, UserPrior, ridge_fold_in


class Model(BaseEstimator, ABC):
    """Whatever can be fitted and saved.

    It stores nothing until a fit has succeeded, so a refit that fails or is
    interrupted leaves the earlier model whole.
    """

    # Every subclass, by the name that its saved files carry.
    registry: ClassVar[dict[str, type["Model"]]] = {}

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        Model.registry[cls.saved_name()] = cls

    @classmethod
    def saved_name(cls) -> str:
        """Ours may move between modules. Another's must not be taken for ours."""
        is_ours = cls.__module__.startswith("factorbook.")
        return cls.__name__ if is_ours else f"{cls.__module__}.{cls.__qualname__}"

    @abstractmethod
    def get_state(self) -> Arrays:
        """Return all that `fit` learned, as named arrays. Extend your parent's."""

    @abstractmethod
    def set_state(self, state: State) -> None:
        """Undo `get_state`, and say what shape each array must have."""


def model_named(name: str) -> type[Model]:
    """A file can name only our models and those already defined, so it runs nothing."""
    if name in dir(factorbook):
        getattr(factorbook, name)  # loads its module, and so registers it
    kind = Model.registry.get(name)
    if kind is None or inspect.isabstract(kind):
        raise ValueError(f"it needs the model {name}, which is not defined here")
    return kind


class ScoringModel(Model):
    """A model whose score for a pair is two biases and a dot product. It makes lists.

    Attributes
    ----------
    roles_ : Roles, or None if X had no column of users and of items
    rating_range_ : the limits of a prediction
    """

    roles_: Roles | None
    rating_range_: tuple[float, float] = (-np.inf, np.inf)

    @property
    def is_additive(self) -> bool:
        """Whether the parts add up to the prediction, and not to a hidden score."""
        return True

    @abstractmethod
    def vocabularies(self) -> dict[Hashable, Vocabulary]:
        """Return the ids that the fit saw, for each column of ids."""

    @abstractmethod
    def parts(
        self, rows: pd.DataFrame, fields: Collection[Hashable], drawn: bool = False
    ) -> Parts:
        """Return what the named columns contribute to each row's prediction.

        An unknown id is an average one. If `drawn`, a Bayesian model draws it instead.
        """


class RatingModel(RegressorMixin, ScoringModel):
    """A regressor on ids, whose predictions stay within the training ratings' range.

    A subclass that has the abstract methods can recommend, fold in and be saved.

    Attributes
    ----------
    posterior_ : the kept draws, or None if the model is not Bayesian
    """

    posterior_: Predictive | None = None

    @abstractmethod
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the ratings `y` of the rows of `X`."""

    def predict(self, X: Table) -> Floats:
        """Predict a rating for each row, within the range of the training ratings.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read

        Returns
        -------
        array of shape (n,)
        """
        return np.clip(self.predict_unclipped(X), *self.rating_range_)

    @abstractmethod
    def predict_unclipped(self, X: Table) -> Floats:
        """Predict without keeping to the scale, so that the best items do not tie.

        Parameters
        ----------
        X : n rows, with the columns that `fit` read

        Returns
        -------
        array of shape (n,)
        """

    @abstractmethod
    def user_prior(self) -> UserPrior:
        """Return the prior, or the penalty, that the fit put on a user."""

    def new_user(
        self, rows: pd.DataFrame, r: Floats, rng: np.random.Generator
    ) -> Person:
        """Learn one person from their ratings `r`, with the rest held still."""
        assert self.roles_ is not None
        items = self.parts(rows, [self.roles_.item, *self.roles_.attributes])
        noise_sd = None if self.posterior_ is None else self.posterior_.noise_sd
        return ridge_fold_in(items, r, self.user_prior(), noise_sd, rng)

    def describes_items(self, rows: pd.DataFrame) -> bool:
        """Say whether these rows can tell the model anything of an unknown item."""
        assert self.roles_ is not None
        return any(of in ("item", None) for of in self.roles_.attributes.values())

    @abstractmethod
    def get_state(self) -> Arrays:
        return {"inputs": inputs_state(self), "range": np.array(self.rating_range_)}

    @abstractmethod
    def set_state(self, state: State) -> None:
        restore_inputs(self, state, "inputs")
        low, high = state.floats("range", 2).tolist()
        self.rating_range_ = (low, high)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        return tags
