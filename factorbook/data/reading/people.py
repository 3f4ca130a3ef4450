"""Telling people's email addresses from the names that they chose to be shown by."""

import re

import pandas as pd

from factorbook.features.columns import is_named, plain

# Looser than the standard, since a mistyped address gives its owner away too.
_LETTER = r"""[^\s@＠<>()\[\],;:"]"""
ADDRESS = re.compile(rf"(?!'){_LETTER}{{1,256}}+[@＠]{_LETTER}*\w")
PSEUDONYM = re.compile("madeupname|nickname|pseudonym|fakename|displayname|^alias$")


def has_address(text: str) -> bool:
    return ("@" in text or "＠" in text) and ADDRESS.search(text) is not None


def are_addresses(text: pd.Series) -> bool:
    """Say whether most of a column's filled cells hold an address."""
    return bool(text.dropna().map(has_address).astype(bool).mean() > 0.5)


def is_pseudonym(header: str) -> bool:
    """Say whether a header, such as "Choose a nickname", asks for a made-up name."""
    return PSEUDONYM.search(plain(header)) is not None


def asks_for_name(header: str) -> bool:
    """Say whether a header asks for any name of a person."""
    is_name = is_named("user", header) or plain(header).endswith("name")
    return is_name and not is_named("item", header)


def told_apart(names: pd.Series, owners: pd.Series) -> pd.Series:
    """Write "owl (2)" for the second owner of a name. A blank owner is the first."""
    owners = owners.fillna(owners.groupby(names).transform("first")).fillna("")
    rank = owners.groupby(names).transform(lambda own: pd.factorize(own)[0] + 1)
    return names.mask(rank > 1, names + " (" + rank.astype("str") + ")")
