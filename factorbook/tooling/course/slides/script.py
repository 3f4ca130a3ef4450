"""The lecture's script, which is a chapter's cell tagged "slides"."""

import re
from dataclasses import dataclass

from nbformat import NotebookNode

from factorbook.tooling.course.exercises import SLIDES, tags_of

HEADING = re.compile(r"^##? (.+)\n", re.MULTILINE)
NOTES = re.compile(r"^Notes:", re.MULTILINE)
PAUSE = re.compile(r"^\. \. \.$", re.MULTILINE)
BESIDE = "<!-- beside -->"


@dataclass(frozen=True)
class Slide:
    """All its parts are Markdown."""

    title: str
    body: str
    notes: str

    @property
    def columns(self) -> list[list[str]]:
        """Each column's pieces. All but its first wait for a key."""
        return [PAUSE.split(column) for column in self.body.split(BESIDE)]


def slides_in(notebook: NotebookNode) -> list[Slide]:
    """Each heading starts a slide. The first is the title slide."""
    script = "\n".join(c.source for c in notebook.cells if SLIDES in tags_of(c))
    _, *parts = HEADING.split(script)
    slides = []
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        body, *notes = NOTES.split(text)
        slides.append(Slide(title.strip(), body.strip(), "".join(notes).strip()))
    return slides
