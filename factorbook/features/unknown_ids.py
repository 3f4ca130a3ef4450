"""Saying so when ids are unknown in a way that looks like a mistake."""

import warnings
from collections.abc import Hashable, Mapping

import pandas as pd

from factorbook.common.arrays import Positions
from factorbook.common.locations import PACKAGE
from .vocabulary import Vocabulary

IDS_TO_TRY = 100


class UnknownIdWarning(UserWarning):
    """Ids that the model has never seen make a result less personal than it looks.

    `predict` gives it if no id is known, or if a column's ids are spelled in another
    way than in the fit. `fold_in` gives it with the number of unknown items.

    Examples
    --------
    >>> import warnings
    >>> model = fb.Baseline(1).fit({"user": [15, 16], "item": [1, 1]}, [3, 5])
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = model.predict({"user": ["15.0"], "item": ["1.0"]})
    >>> caught[0].category is fb.UnknownIdWarning
    True
    """


def warn(message: str, category: type[Warning] = UnknownIdWarning) -> None:
    """Warn at the line that called the package."""
    warnings.warn(message, category, skip_file_prefixes=(str(PACKAGE),))


def warn_if_unknown(
    table: pd.DataFrame, vocabularies: Mapping[Hashable, Vocabulary]
) -> None:
    """Pass over new users of known items, which are ordinary, but not a misspelling."""
    unknown = [
        name
        for name, vocabulary in vocabularies.items()
        if not _any_known(table[name], vocabulary)
    ]
    for name in unknown:
        column, known = table[name], vocabularies[name].ids
        is_all = len(unknown) == len(vocabularies)
        if is_all or loosely(column[:IDS_TO_TRY]).isin(loosely(known)).all():
            where = "the table" if is_all else f"the column {name!r}"
            warn(
                f"No id in {where} is known to the model, so each is taken for a new "
                f"one. In {name!r}, the table has ids like {column[:1].tolist()[0]!r}, "
                f"and the fit had ids like {known[:1].tolist()[0]!r}."
            )
            return


def _any_known(column: pd.Series, vocabulary: Vocabulary) -> bool:
    samples = (column[:IDS_TO_TRY], column)  # the first few nearly always settle it
    return any(vocabulary.positions(ids).max() >= 0 for ids in samples)


def loosely(ids: pd.Series | pd.Index) -> pd.Series:
    """Ignore case, outer spaces, leading zeros and a trailing ".0"."""
    text = pd.Series([str(one).strip().casefold() for one in ids], dtype=object)
    return text.str.replace(r"^0+(?=\d)|\.0*$", "", regex=True)


def typed_items(
    items: pd.Series, known: Vocabulary, is_described: bool = False
) -> Positions:
    """Return each item's position, or -1, with a warning that counts the unknown.

    If most are unknown, and no attributes describe them, that is an error.
    """
    positions = known.positions(items)
    if unknown := items[positions < 0].tolist():
        message = (
            f"The model does not know {len(unknown):,} of these {len(items):,} items, "
            f"such as {unknown[:3]}. Its own ids are like {known.ids[:3].tolist()}."
        )
        if 2 * len(unknown) > len(items) and not is_described:
            raise ValueError(message)
        warn(message)
    return positions
