"""The course kit, made from the site that `make test` has built."""

import re
from zipfile import ZipFile

import pytest
from browsing import SITE
from leaks import letters, marks_of_solutions, solutions_and_the_rest

from factorbook.common.locations import BOOK
from factorbook.tooling.cli import main
from factorbook.tooling.course import kit

pytestmark = pytest.mark.skipif(
    not SITE.is_dir(), reason="needs the site built by `make test`"
)


def write_course(out, *flags):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kit, "build_site", lambda _: SITE / "index.html")
        assert main(["course", str(out), *map(str, flags)]) == 0
    return out


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    out = tmp_path_factory.mktemp("course")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kit, "print_book", lambda _: b"tested in test_pdf.py")
        write_course(out, "--site", "--private", BOOK / "private_example")
    for path in list(out.glob("site/get/*")):
        with ZipFile(path) as archive:
            archive.extractall(out / "unpacked" / path.name)
    return out


def test_no_solution_is_in_anything_for_students(course):
    (solutions, _), marks = solutions_and_the_rest(), marks_of_solutions()

    def found_in(folder):
        paths = [
            p
            for p in folder.rglob("*")
            if p.suffix in (".html", ".ipynb", ".md", ".js")
        ]
        texts = [re.sub(r'"data:[^"]+"', "", p.read_text("utf-8")) for p in paths]
        text = letters(" ".join(texts))
        return [mark for mark in marks if mark in text]

    assert len(found_in(SITE / "book")) > 0.9 * len(marks)
    assert found_in(course / "site") == []
    assert found_in(course / "notebooks") == found_in(course / "unpacked") == []
    # The slides reveal the answers to the concept questions, and no exercise's.
    answers = letters("".join(s for s in solutions if "**Right.**" in s))
    on_slides = found_in(course / "slides")
    assert len(on_slides) > 30 and all(mark in answers for mark in on_slides)


def test_nothing_for_students_holds_or_links_to_the_instructors_guide(course):
    paths = [p for p in course.rglob("*") if p.suffix in (".html", ".md", ".ipynb")]
    assert len(paths) > 100
    for path in [*paths, course / "site" / "_static" / "passages.js"]:
        text = path.read_text("utf-8")
        assert "teaching.html" not in text and "Likely misconceptions" not in text, path


def test_the_ratings_terms_go_with_every_part_of_the_kit(course):
    terms = (course / "data-terms.md").read_text("utf-8")
    landing = (course / "site" / "book" / "index.html").read_text("utf-8")
    for text in (terms, landing):
        assert letters("only under these same conditions") in letters(text)


def test_a_changed_file_is_kept_and_no_browser_loses_only_the_pdf(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("factorbook.tooling.browser.BROWSERS", [])
    write_course(tmp_path, "--chapters", "1-2")
    assert "needs Chromium" in capsys.readouterr().err
    assert sorted(p.name[:2] for p in tmp_path.glob("*/0*")) == ["01", "01", "02", "02"]

    mine, theirs = (
        tmp_path / "slides/01_ratings.html",
        tmp_path / "slides/02_one_hot.html",
    )
    mine.write_text("my own slides")
    monkeypatch.setattr(kit, "deck", lambda *_: b"a new edition")
    write_course(tmp_path, "--chapters", "1", "2")
    assert (mine.read_text(), theirs.read_text()) == ("my own slides", "a new edition")
    assert f"Kept {mine}" in capsys.readouterr().out
