"""Finding a film by what a reader types, in Vega's expressions.

They have no loops, so the titles are one text, a line each, which patterns sift.
`search` in `book/_static/picker.js` has the same rule. Change both together.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import altair as alt

from .figure import derived, replaced

NUMERALS = [
    "2 ii two", "3 iii three", "4 iv four", "5 v five", "6 vi six", "7 vii seven",
    "8 viii eight", "9 ix nine", "10 ten", "11 eleven", "12 twelve", "13 thirteen",
]  # fmt: skip
LATIN = "".join(map(chr, range(0xA0, 0x180)))
YEAR_AND_END = r"' (\\d{4} )?[|]'"


def title_search(titles: Sequence[str]) -> list[alt.Parameter]:
    """Values that follow `titles` and `search`.

    `matches` holds the best first, as lines. `indexof(lines, line)` is a line's film.
    """
    # One pass makes both plain, so that the page holds the table of accents once.
    both = f"{replaced('search', r'\s', ' ')} + '\\n' + join(titles, '\\n')"
    text = replaced("join(slice(plain, 1), '\\n')", "^.*$", " $& |")
    for spellings in NUMERALS:
        any_of_them = spellings.replace(" ", "|")
        text = replaced(text, f"^.* ({any_of_them}) .*", f"$& {spellings} ")
    fits = _ways_to_fit()
    sifted = [
        f"replace(text, regexp('^(?!' + {_first_to_fit(n)} + ').*\\\\n', 'gm'), '')"
        for n in range(len(fits))
    ]
    return derived(
        plain=f"split({_plain(both, ''.join(titles))}, '\\n')",
        text=f"{text} + '\\n'",
        lines="split(text, '\\n')",
        letters=_with_gaps(replaced("plain[0]", " ", "")),
        words=replaced("plain[0]", "^the ", ""),
        fits=f"[{', '.join(fits)}]",
        matches=f"plain[0] ? slice(split({' + '.join(sifted)}, '\\n'), 0, -1) : []",
    )


def _plain(text: str, alphabet: str) -> str:
    """Lower-case words with no accents, and single spaces between them."""
    accented = defaultdict(list)
    for letter in sorted(set((LATIN + alphabet).lower())):
        parts = unicodedata.normalize("NFKD", letter)
        base = "".join(part for part in parts if not unicodedata.combining(part))
        if letter.isalnum() and base != letter:
            accented[base].append(letter)
    text = f"lower({text})"
    for base, letters in accented.items():
        text = replaced(text, f"[{''.join(letters)}]", base)
    for pattern, replacement in [
        (r"[\p{M}'\u2018\u2019\u02bc`\u00b4]", ""),
        ("&", " and "),
        (r"[^\p{L}\p{N}\n]+", " "),
        ("^ | $", ""),
    ]:
        text = replaced(text, pattern, replacement)
    return text


def _with_gaps(text: str) -> str:
    """A pattern that lets a title break a word, as "spider man" does "spiderman"."""
    return replaced(text, r"[^ ](?=[^ ])", r"$&\s?")


def _ways_to_fit() -> list[str]:
    """Patterns for a line, from the best fit to the worst."""

    def each_word(words: str, pattern: str) -> str:
        return f"replace({words}, regexp('([^ ]+) ?', 'g'), {json.dumps(pattern)})"

    return [
        f"' ' + letters + {YEAR_AND_END}",
        f"' (the|an?) ' + letters + {YEAR_AND_END}",
        each_word(_with_gaps("words"), "(?=.* $1 )"),
        each_word(_with_gaps("words"), "(?=.* $1)"),
        each_word("words", "(?=.*$1)"),
    ]


def _first_to_fit(n: int) -> str:
    return " + ".join([*(f"'(?!' + fits[{k}] + ')'" for k in range(n)), f"fits[{n}]"])
