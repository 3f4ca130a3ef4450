"""A paragraph of the book, with the numbers of the reader's own run."""

import re
from dataclasses import dataclass

GAP = "[…]"
VALUES = "factorbook_values"


@dataclass(frozen=True, repr=False)
class Prose:
    """Text that a notebook shows as Markdown, with a value in each `[…]`.

    The students' notebooks use it for each paragraph that reports a result. A cell
    runs in its turn, so the numbers are those of the cells above it, in any editor.

    Parameters
    ----------
    text : str
        Markdown.
    values : list
        One for each gap. They are shown as they are, and never read as Markdown.

    Examples
    --------
    >>> fb.Prose("The mean is […] stars.", [3.5])
    The mean is 3.5 stars.
    """

    text: str
    values: list[object]

    def __post_init__(self) -> None:
        if (n_gaps := self.text.count(GAP)) != len(self.values):
            raise ValueError(f"The text has {n_gaps} of {GAP}, for {len(self.values)}.")

    def __repr__(self) -> str:
        return self._filled([str(value) for value in self.values])

    def _repr_markdown_(self) -> str:
        return self._filled([as_plain_markdown(str(value)) for value in self.values])

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        """Put the values in the output's metadata, from which the site takes them."""
        return {}, {VALUES: [str(value) for value in self.values]}

    def _filled(self, words: list[str]) -> str:
        pieces = self.text.strip().split(GAP)
        return "".join(a + b for a, b in zip(pieces, [*words, ""], strict=True))


def as_plain_markdown(text: str) -> str:
    """Write text so that Markdown shows it letter for letter, on one line."""
    entities = re.sub(r"[\\`*_[\]<>&|~#!]", lambda c: f"&#{ord(c[0])};", text)
    # MathJax reads the page's text, and pairs no dollar that has an element to itself.
    return " ".join(entities.replace("$", "<span>&#36;</span>").split())
