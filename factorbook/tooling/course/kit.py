"""`factorbook course`."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from factorbook.common.locations import DATA
from factorbook.tooling.site import build_site
from .copies import student_copy, students_notebooks
from .downloads import students_site
from .exercises import chapters, private_notebooks
from .folder import CourseFolder
from .printing import print_book
from .slides.deck import assets, deck


def course(options: Namespace) -> int:
    """Write the kit. If the PDF cannot be made, say why, and write the rest."""
    chosen, private = _choose(options.chapters), private_notebooks(options.private)
    if private and options.private.resolve().is_relative_to(options.out.resolve()):
        raise ValueError("The private folder holds solutions, so keep it outside OUT.")
    with CourseFolder(options.out) as folder:
        left_out = {path.name for path in chapters().values() if path not in chosen}
        for name, content in students_notebooks():
            if name not in left_out:
                folder.write(f"notebooks/{name}", content)
        for path in private:
            folder.write(f"notebooks/{path.name}", student_copy(path))
        # The figures and lists are made from the ratings, whose terms go with them.
        folder.write("data-terms.md", (DATA / "README.md").read_bytes())

        site = build_site(options.build).parent
        for name, content in assets(site):
            folder.write(f"slides/assets/{name}", content)
        for path in chosen:
            folder.write(f"slides/{path.stem}.html", deck(path, site))
        if options.site:
            folder.mirror("site", students_site(site))
        try:
            folder.write("factorbook.pdf", print_book(site))
        except RuntimeError as error:
            print(f"The PDF was not written, because {error}", file=sys.stderr)

    for path in folder.kept:
        print(f"Kept {path}, which has been changed. Delete it for a new copy.")
    print(f"The course is in {options.out.resolve()}")
    return 0


def _choose(words: list[str] | None) -> list[Path]:
    """Read chapter numbers such as 1 3 6-9, or 1,3."""
    every, numbers = chapters(), set[int]()
    for word in re.findall(r"[^,\s]+", " ".join(words or [])):
        found = re.fullmatch(r"([0-9]+)(?:[-–]([0-9]+))?", word)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if first not in every or last not in every or first > last:
            raise ValueError(f"The chapters are 1 to {len(every)}, got {word!r}.")
        numbers.update(range(first, last + 1))
    return [every[number] for number in sorted(numbers or every)]
