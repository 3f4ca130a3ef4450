"""The lectures' scripts, which must agree with the chapters that hold them."""

import re
from collections import Counter

import pytest
from simulated_class import PRIMER

from factorbook.common.locations import BOOK
from factorbook.tooling.course.contents import with_chapters
from factorbook.tooling.course.exercises import (
    GUIDE,
    SLIDES,
    chapters,
    read_notebook,
    tags_of,
)
from factorbook.tooling.course.slides.script import slides_in

pytestmark = pytest.mark.parametrize("number", chapters())

LABEL = re.compile(r"\\(?:underbrace|overbrace)|[_^]\{\\text\{[^{}]*\}\}")
LAYOUT = re.compile(
    r"\\(?:begin|end)\{(?:aligned|gathered)\}|\\(?:[bB]igg?[lr]?|left|right)\b"
    r"|\\[,;! ]|%.*|[\s&{}.,]"
)
BREAK = re.compile(r"=|\\\\|\\q?quad|\\approx|\\propto|\\sim\b|\\text\{[^{}]*\}")


def script(number):
    return slides_in(read_notebook(chapters()[number]))


def sources(path, kind):
    cells = read_notebook(path).cells
    return [c.source for c in cells if c.cell_type == kind and SLIDES not in tags_of(c)]


def bare(tex):
    return LAYOUT.sub("", LABEL.sub("", tex))


def test_a_lecture_has_all_its_parts(number):
    slides = script(number)
    text = "\n".join(slide.body for slide in slides)
    for part in ("$$", "```python", "<!-- figure:", "<!-- output:", "\n. . .\n"):
        assert part in text, part
    assert Counter(slide.title for slide in slides).most_common(1)[0][1] == 1
    prose = "".join(sources(chapters()[number], "markdown"))
    assert sorted(re.findall(r"<!-- question: (\S+)", text)) == re.findall(
        r"\*\*Question (\S+)\.\*\*", prose
    )


def test_the_notes_can_be_spoken(number):
    for slide in script(number):
        spoken = re.sub(r"\{eval\}`.+?`", "", slide.notes)
        assert len(spoken.split()) >= 25, slide.title
        assert not re.search(r"[$\\`]|(next|this|that) cell", spoken), slide.title


def test_each_line_of_code_is_one_that_the_chapter_runs(number):
    """A comment may differ, and "..." stands for what is left out."""

    def squeezed(code):
        return re.sub(r"(?m)(^|\s)#.*|[\s,;]", "", code)

    run = squeezed("\n".join(sources(chapters()[number], "code")))
    for slide in script(number):
        for code in re.findall(r"```python\n(.*?)```", slide.body, re.DOTALL):
            for piece in re.split(r"\n|\.\.\.", code):
                assert squeezed(piece) in run, (slide.title, piece)


def test_each_side_of_a_formula_is_in_the_book_so_far(number):
    """It may be broken over other lines, and have its parts labelled."""
    paths = [PRIMER, *(chapters()[n] for n in range(1, number + 1))]
    text = "\n".join(s for path in paths for s in sources(path, "markdown"))
    book = bare(re.sub(r"\\\\|\\q?quad|(?<=\d)%", "", text))
    for slide in script(number):
        for formula in re.findall(r"\$\$(.+?)\$\$", slide.body, re.DOTALL):
            for side in BREAK.split(LABEL.sub("", formula)):
                assert bare(side) in book, (slide.title, side)


def test_a_chapter_gives_the_contents_its_line_and_the_guide_its_notes(number):
    path = chapters()[number]
    index, guide = (
        with_chapters(p.read_text("utf-8")) for p in (BOOK / "index.md", GUIDE)
    )
    assert re.search(rf"\| \[{number}\. .+\]\({path.name}\) \| \w.+ \|", index)
    notes = guide.partition(f"\n### {number}. ")[2].partition("\n### ")[0]
    parts = re.findall(r"^\*\*(.+?)\.\*\*", notes, re.MULTILINE)
    assert parts == ["Goals", "Needs", "Likely misconceptions", "Activity"]
