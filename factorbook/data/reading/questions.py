"""The items that a form's questions are about."""

import re
from collections import Counter
from itertools import takewhile

GRID_QUESTION = re.compile(r"(.*?) ?\[(.+)\]")
# After the asking word, a capital starts a title, even one that all the items share.
ASKING = re.compile(r"(?i:.*\b(?:rate|rating|score|you \w+)\b)[^A-Z]*")


def without_wording(questions: list[str]) -> list[str]:
    """Take Up from "Rate these [Up]" or "Did you like Up?", if no two end up alike."""
    for shorten in (_in_brackets, _without_shared_words):
        short = shorten(questions)
        if short != questions and all(short) and len(set(short)) == len(short):
            return short
    return questions


def _in_brackets(questions: list[str]) -> list[str]:
    found = [GRID_QUESTION.fullmatch(question) for question in questions]
    n_asking = Counter(one[1] for one in found if one)
    return [
        one[2] if one and n_asking[one[1]] > 1 else question
        for one, question in zip(found, questions, strict=True)
    ]


def _without_shared_words(questions: list[str]) -> list[str]:
    """Words that ask nothing, as in "Toy Story 2" and "Toy Story 3", are kept."""
    asked = [re.sub(r"^Q?\d+[.)] ", "", question) for question in questions]
    start = re.sub(r"""(?s)(.*\s["“«']?)?.*""", r"\1", _shared_start(asked))
    if asking := ASKING.match(start):
        start = asking[0]
    rest = [question.removeprefix(start) for question in asked]
    end = _shared_start([text[::-1] for text in rest])[::-1]
    end = "".join(re.findall(r"""["”»']?[\s?？].*|["”»']$""", end)[:1])
    # One shared word, such as "How", is left when the questions differ.
    is_question = re.search("[?？]", end) and len(start.split()) != 1
    if len(questions) < 2 or not (asking or is_question or ASKING.match(end)):
        return questions
    return [text.removesuffix(end).strip(" -–:") for text in rest]


def _shared_start(texts: list[str]) -> str:
    places = map(set, zip(*texts, strict=False))
    return "".join(same.pop() for same in takewhile(lambda s: len(s) == 1, places))
