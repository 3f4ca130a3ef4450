"""What a reader gets who has only the site's address."""

import subprocess
import sys
from zipfile import ZipFile

import pytest
from browsing import SITE

from factorbook.common.locations import BOOK
from factorbook.tooling.course.copies import student_copy, students_notebooks


def download(page, button):
    with page.expect_download() as started:
        button.dispatch_event("click")
    return started.value


@pytest.mark.parametrize("from_a_folder", [False, True])
def test_a_chapters_button_saves_the_students_copy(visit, site_url, from_a_folder):
    site = SITE.as_uri() if from_a_folder else site_url
    page = visit(f"{site}/book/02_one_hot.html").page
    saved = download(page, page.locator("a.btn-download-source-button"))
    assert saved.suggested_filename == "02_one_hot.ipynb"
    assert saved.path().read_bytes() == student_copy(BOOK / "02_one_hot.ipynb")


def test_the_site_hands_out_the_notebooks_and_a_wheel_that_installs(
    visit, site_url, tmp_path
):
    page = visit(f"{site_url}/book/running.html").page
    for name in ("notebooks", "factorbook"):
        saved = download(page, page.locator(f"article a[href$='{name}.zip']").first)
        with ZipFile(saved.path()) as archive:
            archive.extractall(tmp_path / name)
    notebooks = {p.name: p.read_bytes() for p in (tmp_path / "notebooks").iterdir()}
    assert notebooks == dict(students_notebooks())

    # The libraries are here already, so pip needs no network.
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps"]
    line = [*pip, "--target", tmp_path / "site", "-r", "requirements.txt"]
    subprocess.run(line, cwd=tmp_path / "factorbook", check=True)
    code = "import factorbook as fb; print(len(fb.load_movielens()), fb.__file__)"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site")
    assert said.startswith(b"100004") and tmp_path.name.encode() in said
