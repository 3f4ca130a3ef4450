"""The page is for everyone in the file, so it never shows an email address."""

import re

import pandas as pd

from factorbook.data.reading.people import (
    ADDRESS,
    are_addresses,
    has_address,
    is_pseudonym,
    told_apart,
)

HIDDEN = "[address hidden]"


class Aliases:
    """What the page writes for each id that holds an address.

    Attributes
    ----------
    numbered : the users who have no other name, and so go by their place in the file
    """

    def __init__(self, table: pd.DataFrame) -> None:
        users, items = (pd.Series(table[role].unique()) for role in ("user", "item"))
        numbers = "person no. " + pd.Series(users.index + 1).astype("str")
        chosen = users.map(_pseudonyms(table)).astype("str")
        is_hidden = users.map(has_address).astype(bool)
        # Anyone whose id is shown as it is has the first claim to that name.
        names = pd.concat([users[~is_hidden], chosen.fillna(numbers)[is_hidden]])
        if names.duplicated().any():
            names = told_apart(names, users[names.index])
        self.numbered = set(users[is_hidden & chosen.isna()])
        are_people = are_addresses(items)
        self._names = {
            item: f"item no. {n}"
            for n, item in enumerate(items, 1)
            if any(are_people or _is_whole(one) for one in ADDRESS.findall(item))
        } | dict(zip(users[is_hidden], names[users.index[is_hidden]], strict=True))

    def hide(self, value: object) -> object:
        """Rewrite one value on its way into the page. Markup is the page's own."""
        if not isinstance(value, str) or hasattr(value, "__html__"):
            return value
        if value in self._names or not has_address(value):
            return self._names.get(value, value)
        for one, name in self._names.items():
            if " " in one:  # as in "Ada Lee <ada@example.org>"
                value = value.replace(one, name)
        return ADDRESS.sub(self._replacement, value)

    def _replacement(self, found: re.Match[str]) -> str:
        return self._names.get(found[0], HIDDEN if _is_whole(found[0]) else found[0])


def _is_whole(address: str) -> bool:
    """With no dot after the @, it may be a title, such as Young@Heart."""
    return re.search(r"[@＠].*\.", address) is not None


def _pseudonyms(table: pd.DataFrame) -> pd.Series:
    """Return the made-up name that a column gives each user, if there is one."""
    for name in filter(is_pseudonym, table.columns):
        names = table.groupby("user")[name].last().dropna().astype("str")
        return names[~names.map(has_address).astype(bool)]
    return pd.Series(dtype="str")
