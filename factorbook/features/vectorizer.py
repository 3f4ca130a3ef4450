"""From a table of ids, sets and numbers to a sparse design matrix (chapter 2)."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import holds_fractions
from factorbook.common.state import Arrays, State, as_array
from .columns import named_pair
from .encoders import KINDS, Encoder
from .roles import SUBJECTS
from .tables import (
    Table,
    as_table,
    column_names,
    inputs_state,
    remember_inputs,
    require_columns,
    restore_inputs,
)


@dataclass(repr=False, eq=False)
class Vectorizer(TransformerMixin, BaseEstimator):
    """Encode a DataFrame or a dict of lists as a CSR matrix, never a dense one.

    With no columns named, every column holds ids, except that one with fractions
    holds numbers. Otherwise only the named columns are used, laid out in the order
    ids, sets, numbers. Each column of the table becomes one *field* of the matrix.

    Parameters
    ----------
    ids : list of column names
        One id a row. Each id seen by `fit` gets a column, and a row has a 1 in
        the column of its id. An unknown id leaves the field empty.
    sets : list of column names
        Several ids a row, as a list or as text like "Comedy|Drama". The m known
        members get 1/m each.
    numbers : list of column names
        Numbers or dates, standardised by their mean and standard deviation in
        `fit`. A missing one counts as the mean.
    describes : dict from a column name to "user", "item" or "rating"
        What a column describes, for making lists. A model's `fit` infers any that
        are left out, by whether the value stays the same for an item or for a user.

    Attributes
    ----------
    fields_ : dict
        The encoder of each column of the table.
    slices_ : dict
        The columns of the matrix that each column of the table fills.

    References
    ----------
    Rendle (2010), *Factorization machines*.

    Examples
    --------
    >>> rows = {"user": ["Ada", "Bo"], "genres": ["Comedy|Drama", "Drama"]}
    >>> features = fb.Vectorizer(ids=["user"], sets=["genres"])
    >>> features.fit_transform(rows).toarray().tolist()
    [[1.0, 0.0, 0.5, 0.5], [0.0, 1.0, 0.0, 1.0]]
    """

    ids: Sequence[Hashable] | None = None
    sets: Sequence[Hashable] | None = None
    numbers: Sequence[Hashable] | None = None
    describes: Mapping[Hashable, str] | None = None

    def fit(self, X: Table, y: object = None) -> Self:
        """Learn the ids, and the mean and spread of the numbers.

        Parameters
        ----------
        X : DataFrame, dict of lists or 2-D array
        y : ignored

        Returns
        -------
        This Vectorizer.
        """
        table = as_table(X)
        kinds = self.kinds(table)
        self._lay_out({name: KINDS[kind](table[name]) for name, kind in kinds.items()})
        remember_inputs(self, table.shape[1], column_names(table))
        return self

    def transform(self, X: Table) -> sparse.csr_array:
        """Encode rows with the columns learned by `fit`.

        Parameters
        ----------
        X : table of n rows

        Returns
        -------
        scipy.sparse.csr_array of shape (n, p)
        """
        check_is_fitted(self)
        return self.encode(as_table(X))

    def encode(
        self, table: pd.DataFrame, names: Collection[Hashable] | None = None
    ) -> sparse.csr_array:
        """Encode the fields, or only those named, and leave the others' columns empty.

        The models call this, since scikit-learn's settings may wrap `transform`.
        """
        names = self.fields_ if names is None else names
        require_columns(table, list(names))
        blocks = [
            self.fields_[name].encode(table[name])
            if name in names
            else sparse.csr_array((len(table), part.stop - part.start))
            for name, part in self.slices_.items()
        ]
        matrix = sparse.hstack(blocks, format="csr")
        if max(matrix.nnz, *matrix.shape) < 2**31:
            # Half the memory, and the only index type that scikit-learn always takes.
            matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
        return matrix

    def get_feature_names_out(
        self, input_features: object = None
    ) -> NDArray[np.object_]:
        """Name each column of the matrix, as in "user=196" or "year".

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        array of p strings
        """
        check_is_fitted(self)
        names = [n for name, f in self.fields_.items() for n in f.names(str(name))]
        return np.array(names, dtype=object)

    def kinds(self, table: pd.DataFrame) -> dict[Hashable, str]:
        """Say of each column to be used whether it holds ids, sets or numbers."""
        kinds: dict[Hashable, str] = {}
        for kind in KINDS:
            names = getattr(self, kind)
            if isinstance(names, str):
                raise TypeError(f"Give column names in a list: [{names!r}].")
            for name in () if names is None else names:
                if name in kinds:
                    raise ValueError(f"The column {name!r} is named twice.")
                kinds[name] = kind
        if not kinds:
            pair = named_pair(table.columns).values()
            for name, column in table.items():
                is_number = name not in pair and holds_fractions(column)
                kinds[name] = "numbers" if is_number else "ids"
        require_columns(table, list(kinds))
        for name, subject in (self.describes or {}).items():
            if name not in kinds or subject not in SUBJECTS:
                raise ValueError(
                    f"describes must map some of {list(kinds)} to one of {SUBJECTS}, "
                    f"got {name!r}: {subject!r}."
                )
        return kinds

    def get_state(self) -> Arrays:
        kind_of = {encoder: kind for kind, encoder in KINDS.items()}
        kinds = {name: kind_of[type(field)] for name, field in self.fields_.items()}
        arrays = {
            "features.settings": as_array(self.get_params()),
            "features.inputs": inputs_state(self),
            "features.kinds": as_array(kinds),
        }
        for i, field in enumerate(self.fields_.values()):
            arrays |= field.get_state(f"features.{i}")
        return arrays

    @classmethod
    def from_state(cls, state: State) -> Self:
        found = cls(**state.value("features.settings"))
        restore_inputs(found, state, "features.inputs")
        fields: dict[Hashable, Encoder] = {}
        for i, (name, kind) in enumerate(state.value("features.kinds").items()):
            fields[name] = KINDS[kind].from_state(state, f"features.{i}", name)
        found._lay_out(fields)
        return found

    def _lay_out(self, fields: dict[Hashable, Encoder]) -> None:
        self.fields_, start = fields, 0
        self.slices_: dict[Hashable, slice] = {}
        for name, field in fields.items():
            self.slices_[name] = slice(start, start + len(field))
            start += len(field)
