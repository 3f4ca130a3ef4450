"""Errors that name an option, so that Python and the command line can each spell it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """A keyword argument, with the value to give it, or None to leave that open."""

    name: str
    value: object = None

    def __str__(self) -> str:
        if isinstance(self.value, str | list):
            return f"{self.name}={json.dumps(self.value, ensure_ascii=False)}"
        return f"{self.name}={'' if self.value is None else self.value}"


class OptionError(ValueError):
    """Its arguments are the pieces of its message: text, and `Option`s."""

    def __str__(self) -> str:
        return self.spelled(str)

    def spelled(self, spell: Callable[[Option], str]) -> str:
        """Return the message, with each option as `spell` writes it."""
        return spelled(self.args, spell)


type Piece = str | Option


def spelled(pieces: Iterable[Piece], spell: Callable[[Option], str]) -> str:
    """Join a message, with each option as `spell` writes it."""
    return "".join(spell(p) if isinstance(p, Option) else p for p in pieces)


def pieces_of(error: ValueError) -> tuple[Piece, ...]:
    """Return an error's message in a form that a longer one can include."""
    return error.args if isinstance(error, OptionError) else (str(error),)


def listed(options: Iterable[Option]) -> list[Piece]:
    """Put commas between options."""
    return [piece for option in options for piece in (", ", option)][1:]
