"""Only the book's own files leave the checkout, by any route."""

import io
import re
import subprocess
import tarfile
from zipfile import ZipFile

import nbformat
import pytest
import yaml
from checkouts import copy_checkout, succeed
from lab_server import FACTORBOOK
from nbformat.v4 import new_markdown_cell, new_notebook

from factorbook.common.locations import PACKAGE, ROOT
from factorbook.tooling import manifest
from factorbook.tooling.course.folder import CourseFolder

SECRET = "TheFinalExam"
STRAYS = [
    "exam.txt",
    "private/exam.ipynb",
    "book/final-exam.md",
    "book/exam.ipynb",
    "book/01_z_exam.ipynb",
    "book/private/exam.ipynb",
    "book/private_example/quiz.ipynb",
    "book/_static/exam.js",
    "book/_static/charts.exam.txt",
    "data/class-ratings.csv",
    "data/movielens/class-ratings.csv",
    "docs/exam.md",
    "factorbook/marks.csv",
    "factorbook/answers copy.py",
    "factorbook/private/answers.py",
    "factorbook/report/class.html",
    "tests/exam.py",
]
CONTENTS = """\
format: jb-book
root: book/index
chapters:
  - file: book/01_first
  - file: book/teaching
  # - file: book/exam
"""
HATCH = "from hatchling.cli import hatchling; hatchling()"
# The PDF is printed from the same pages, and needs a browser.
NO_BROWSER = f"import factorbook.tooling.browser as b; b.BROWSERS = []\n{FACTORBOOK}"
NO_JUPYTER = (
    f"import factorbook.tooling.lab as lab; lab.open_lab = lambda *_: 0\n{FACTORBOOK}"
)


def write(path, text):
    if path.suffix == ".ipynb":
        lecture = new_markdown_cell(
            "## Opening\nWelcome.", metadata={"tags": ["slides"]}
        )
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [new_markdown_cell(text), lecture]
        text = nbformat.writes(new_notebook(cells=cells, metadata=kernel))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


@pytest.fixture
def checkout(tmp_path):
    """A book of three pages, among an instructor's files."""
    root = copy_checkout(tmp_path / "checkout")
    write(root / "_toc.yml", CONTENTS)
    for name in ("index.md", "01_first.ipynb", "teaching.md"):
        write(root / "book" / name, "# A page")
    for name in STRAYS:
        write(root / name, f"# {SECRET}")
    return root


def unpacked(name, content):
    """Yield a file, and whatever is packed in it, to any depth."""
    yield name, content
    if name.endswith((".zip", ".whl")):
        with ZipFile(io.BytesIO(content)) as archive:
            for inner in archive.namelist():
                yield from unpacked(f"{name}/{inner}", archive.read(inner))
    elif name.endswith(".tar.gz"):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            for inner in archive:
                yield f"{name}/{inner.name}", archive.extractfile(inner).read()


def leaks_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    files = dict(f for p in paths for f in unpacked(p.as_posix(), p.read_bytes()))
    assert any(name.endswith("01_first.ipynb") for name in files)
    return [name for name, content in files.items() if SECRET.encode() in content]


def test_no_stray_file_is_listed(checkout):
    listed = manifest.wheel_files(checkout, checkout / "factorbook")
    assert "factorbook/_shipped/book/01_first.ipynb" in listed
    assert [
        n for n, path in listed.items() if SECRET.encode() in path.read_bytes()
    ] == []


def test_every_committed_file_is_listed():
    if not (ROOT / ".git").exists():
        pytest.skip("needs git to say which files are committed")
    line = ["git", "ls-files", "book", "data", "factorbook"]
    names = subprocess.check_output(line, cwd=ROOT, text=True).splitlines()
    listed = set(manifest.wheel_files(ROOT, PACKAGE).values())
    # An instructor may write a real exam over the example.
    assert [name for name in names if ROOT / name not in listed] == [
        "book/private_example/quiz.ipynb"
    ], "List a new file in _toc.yml or factorbook/tooling/manifest.py."


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("glob: book/*", "would publish any file"),
        ("file: book/absent", "book/absent.md, and has neither"),
        ("file: book/twice", "book/twice.md, and has both"),
        ("file: [", "not valid YAML"),
    ],
)
def test_contents_that_do_not_name_one_file_are_refused(tmp_path, entry, cause):
    for name in ("twice.md", "twice.ipynb"):
        write(tmp_path / "book" / name, "")
    write(tmp_path / "_toc.yml", f"chapters:\n- {entry}")
    with pytest.raises(ValueError, match=cause):
        manifest.pages(tmp_path)


@pytest.mark.slow
def test_hatchs_archives_hold_no_stray_and_the_sdist_gives_the_same_wheel(
    checkout, tmp_path
):
    succeed(checkout, HATCH, "build", "-d", tmp_path / "dist")
    assert leaks_in(tmp_path / "dist") == []
    (sdist,), (wheel,) = (tmp_path.glob(f"dist/*.{end}") for end in ("gz", "whl"))
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    succeed(source, HATCH, "build", "-t", "wheel")
    assert (source / "dist" / wheel.name).read_bytes() == wheel.read_bytes()


@pytest.mark.slow
def test_the_site_the_kit_and_the_copies_hold_no_stray(checkout, tmp_path):
    """Nor what an earlier build published, when the exam was in the contents."""
    site, kit = checkout / "_build/html", tmp_path / "kit"
    write(checkout / "_toc.yml", CONTENTS.replace("# - ", "- "))
    succeed(checkout, NO_BROWSER, "course", kit, "--site")
    assert (kit / "site/book/exam.html").as_posix() in leaks_in(kit)
    (kit / "notebooks/exam.ipynb").unlink()
    for name in (
        "_static/exam.js",
        "get/factorbook-0.0.1-py3-none-any.whl",
        "mine.txt",
    ):
        write(site / name, SECRET)

    write(checkout / "_toc.yml", CONTENTS)
    succeed(checkout, NO_BROWSER, "course", kit, "--site")
    assert leaks_in(site) == [(site / "mine.txt").as_posix()]
    assert leaks_in(kit) == []
    assert [path.name for path in kit.glob("slides/*.html")] == ["01_first.html"]

    for page in ("site/search.html", "site/book/index.html", "slides/01_first.html"):
        (link,) = re.findall(
            r'href="([^"]*licences.txt)"', (kit / page).read_text("utf-8")
        )
        assert b"Apache License" in ((kit / page).parent / link).read_bytes()

    succeed(checkout, NO_JUPYTER, "lab", tmp_path / "copies")
    assert leaks_in(tmp_path / "copies") == []


def test_the_kit_takes_back_no_file_that_was_edited_or_added(tmp_path):
    with CourseFolder(tmp_path) as folder:
        folder.write("notes", b"ours")
        folder.mirror("site", [(name, b"ours") for name in ("old", "edited", "gone")])
    for name in ("edited", "added"):
        (tmp_path / "site" / name).write_text("theirs")
    (tmp_path / "site/gone").unlink()
    with CourseFolder(tmp_path) as folder:
        folder.mirror("site", [("new", b"ours")])
    left = {path.name for path in tmp_path.rglob("[!.]*")}
    assert left == {"notes", "site", "edited", "added", "new"}


def test_publishing_waits_for_linux_alone():
    workflow = (ROOT / ".github/workflows/book.yml").read_text("utf-8")
    jobs = yaml.safe_load(workflow)["jobs"]
    needed = jobs[jobs["publish"]["needs"]]
    assert needed["runs-on"] == "ubuntu-latest" and "continue-on-error" not in needed
    assert {"run": "make test"} in needed["steps"]
