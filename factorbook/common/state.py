"""A fitted model as named arrays, and reading them back with checks."""

import datetime
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from .arrays import in_plain_type

type Arrays = dict[str, np.ndarray]

BIT_GENERATORS = {
    name: getattr(np.random, name)
    for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}
# Types that an id may have, and that their text gives back whole.
FROM_TEXT: dict[type, Callable[[str], object]] = {
    datetime.date: datetime.date.fromisoformat,
    datetime.time: datetime.time.fromisoformat,
    pd.Timedelta: pd.Timedelta,
    Decimal: Decimal,
    UUID: UUID,
}
PARSERS = {kind.__name__: parse for kind, parse in FROM_TEXT.items()}


class State:
    """Hands out each array once, if it is what the model says that it should be.

    An axis is given as a length, or as a name, which must then have the same length
    wherever it is used.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._unread = dict(arrays)
        self._lengths: dict[str, int] = {}
        self._parts: list[State] = []

    def __contains__(self, name: str) -> bool:
        return name in self._unread

    def array(self, name: str, kinds: str, *axes: int | str) -> np.ndarray:
        """Return an array whose type is among NumPy's `kinds`, such as "iu"."""
        if name not in self:
            raise ValueError(f"the array {name!r} is missing")
        found = self._unread.pop(name)
        if found.dtype.kind not in kinds:
            raise ValueError(f"the array {name!r} has the type {found.dtype}")
        if found.ndim != len(axes) or found.shape != tuple(
            self._lengths.setdefault(axis, n) if isinstance(axis, str) else axis
            for axis, n in zip(axes, found.shape, strict=True)
        ):
            raise ValueError(f"the array {name!r} has the wrong shape, {found.shape}")
        return found

    def floats(self, name: str, *axes: int | str) -> np.ndarray:
        """Return finite numbers."""
        found = self.array(name, "iuf", *axes)
        if not np.isfinite([found.min(initial=0), found.max(initial=0)]).all():
            raise ValueError(f"the array {name!r} holds a number that is not finite")
        return found

    def amounts(self, name: str, *axes: int | str) -> np.ndarray:
        """Return numbers from zero to infinity, such as penalties or precisions."""
        found = self.array(name, "iuf", *axes)
        if not (found >= 0).all():
            raise ValueError(f"the array {name!r} holds NaN or a negative number")
        return found

    def positions(self, name: str, length: int, *axes: int | str) -> np.ndarray:
        """Return positions in something of that `length`."""
        found = self.array(name, "iu", *axes)
        if not ((found >= 0) & (found < length)).all():
            raise ValueError(f"the array {name!r} points outside its {length} places")
        return found.astype(np.intp)

    def value(self, name: str) -> Any:
        """Return what `as_array` stored."""
        return from_json(json.loads(self.array(name, "S").item()))

    def part(self, prefix: str) -> "State":
        """Return the arrays that `under` gave this prefix."""
        names = [name for name in self._unread if name.startswith(f"{prefix}/")]
        found = {name[len(prefix) + 1 :]: self._unread.pop(name) for name in names}
        self._parts.append(State(found))
        return self._parts[-1]

    def finish(self) -> None:
        """Refuse arrays that nothing has asked for."""
        for part in self._parts:
            part.finish()
        if self._unread:
            raise ValueError(f"the arrays {sorted(self._unread)} are not this model's")


def named_arrays(owner: object, names: str, suffix: str = "") -> Arrays:
    """Return the attributes with these names, and this suffix, as arrays."""
    return {name: np.asarray(getattr(owner, name + suffix)) for name in names.split()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Keep the names of one part of a model apart from those of the others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def as_array(value: Any) -> np.ndarray:
    """Store names, and other values that are not numbers, as one string of JSON."""
    return np.array(json.dumps(to_json(value)).encode())


def to_json(value: Any) -> Any:
    """Return `value` in JSON's types. Each JSON object has one key, its kind."""
    match value:
        case np.number() | np.bool_() | np.str_():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list() | range() | np.ndarray() | pd.Index() | pd.Series():
            return [to_json(one) for one in value]
        case pd.DataFrame():
            index = [to_json(value.index.name), "ids", ids_to_json(value.index)]
            return {"table": [index, *(_column_to_json(c) for _, c in value.items())]}
        case tuple():
            return {"tuple": to_json(list(value))}
        case Mapping():
            return {"dict": [to_json(list(pair)) for pair in value.items()]}
        case np.random.Generator() | np.random.RandomState():
            state = np.random.default_rng(value).bit_generator.state
            return {"generator": to_json(state)}
        case datetime.datetime():
            zone = value.tzinfo and getattr(value.tzinfo, "key", None)
            return {"datetime": [value.isoformat(), zone]}
        case pd.Period():
            return {"period": [value.ordinal, value.freqstr]}
        case _ if type(value) in FROM_TEXT:
            return {"parsed": [type(value).__name__, str(value)]}
    raise TypeError(f"The model holds a {type(value).__name__}, which cannot be saved.")


def from_json(node: Any) -> Any:
    """Undo `to_json`."""
    match node:
        case list():
            return [from_json(one) for one in node]
        case {"tuple": content}:
            return tuple(from_json(content))
        case {"dict": content}:
            return dict(from_json(content))
        case {"table": content}:
            index, *columns = map(_column_from_json, content)
            table = pd.DataFrame({one.name: one for one in columns}, index.index)
            return table.set_axis(pd.Index(index))
        case {"generator": content}:
            return generator_at(from_json(content))
        case {"datetime": [text, zone]}:
            return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)
        case {"period": [ordinal, frequency]}:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case {"parsed": [kind, text]}:
            return PARSERS[kind](text)
        case dict():
            raise ValueError(f"{list(node)} is not a kind of value")
    return node


def ids_to_json(ids: pd.Index) -> list[Any]:
    """Ids are compared as written, so one of a type that JSON lacks is kept as text."""

    def one_to_json(one: object) -> Any:
        try:
            return to_json(one)
        except TypeError:
            return str(one)

    return [*map(one_to_json, ids.tolist())]


def ids_of(labels: list[Any]) -> pd.Index:
    """Give dates and periods their own type back, which a merge needs."""
    ids = pd.Index(labels, object, tupleize_cols=False)
    is_dated = ids.inferred_type in ("datetime", "period", "timedelta")
    return ids.infer_objects() if is_dated else ids


def _column_to_json(column: pd.Series) -> list[Any]:
    """A cell of an unusual type is kept as its text, which is how it was fitted."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, set | frozenset):
            cell = sorted(cell, key=str)
        if pd.api.types.is_list_like(cell):
            return [plain(one) for one in cell]
        if pd.isna(cell):
            return None
        is_number = isinstance(cell, int | float | np.number | np.bool_)
        return cell if is_number else str(cell)

    column = in_plain_type(column)
    kind = str(column.dtype) if column.dtype.kind in "biufM" else "object"
    return [to_json(column.name), kind, to_json([*map(plain, column.tolist())])]


def _column_from_json(node: list[Any]) -> pd.Series:
    name, kind, cells = node
    if kind == "ids":
        return pd.Series(ids_of(from_json(cells)).infer_objects(), name=from_json(name))
    return pd.Series(cells, dtype=kind, name=from_json(name))


def generator_at(state: dict[str, Any]) -> np.random.Generator:
    """Return a generator that carries on from its bit generator's `state`."""
    bits = BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)
