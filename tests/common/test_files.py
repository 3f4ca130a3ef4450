"""A command writes a whole file or none, and refuses before its work if it cannot."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from factorbook.common.files import check_destination, write_new
from factorbook.tooling import lab, site
from factorbook.tooling.cli import main
from factorbook.tooling.course import kit
from factorbook.tooling.course.grading import command

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's limits")


@contextmanager
def full_disk(room):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def read_only_folder():
    """Root may write anywhere, so it acts as another user, who cannot see tmp_path."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        (folder := Path(name, "html").resolve()).mkdir(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            yield folder
        finally:
            os.seteuid(user)


@pytest.fixture
def essays(tmp_path, monkeypatch):
    """Submissions that need no kernel to be marked."""
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    for n in range(40):
        Path("class", f"essay-{n}").touch()


@pytest.fixture
def no_work(monkeypatch):
    def work(*_, **__):
        pytest.fail("The work began.")

    monkeypatch.setattr(command.Grader, "mark", work)
    monkeypatch.setattr(kit, "students_notebooks", work)
    monkeypatch.setattr(site, "build_sphinx", work)


def test_a_new_file_replaces_nothing_and_no_draft_stays(tmp_path):
    check_destination(path := tmp_path / "marks")
    write_new(path, b"first")
    with pytest.raises(FileExistsError):
        write_new(path, b"second")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"first"


@posix
@pytest.mark.parametrize("name", ["lab", "course"])
def test_a_full_disk_leaves_no_cut_notebook(name, tmp_path, monkeypatch, capsys):
    notebooks = [("short.ipynb", b"{}"), ("long.ipynb", b" " * 2000)]
    for module in (lab, kit):
        monkeypatch.setattr(module, "students_notebooks", lambda: notebooks)
    with full_disk(1000):
        assert main([name, str(tmp_path)]) == 1
    assert "long.ipynb" in capsys.readouterr().err
    left = {path.name for path in tmp_path.rglob("*.*")}
    assert left - {".factorbook-course.json"} == {"short.ipynb"}


@posix
def test_a_full_disk_leaves_no_cut_sheet_and_loses_no_marks(essays, capsys):
    line = ["grade", "class", "--out", "grades.csv"]
    with full_disk(1000):
        assert main(line) == 1
    printed = capsys.readouterr()
    assert os.listdir() == ["class"] and "printed above" in printed.err
    assert main(line) == 0
    assert Path("grades.csv").read_text("utf-8-sig") == printed.out


@posix
@pytest.mark.parametrize(
    "line", ["grade class --out {}/grades.csv", "course {}", "build --out {}/.."]
)
def test_a_read_only_folder_is_refused_before_the_work(line, essays, no_work, capsys):
    with read_only_folder() as folder:
        assert main(line.format(folder).split()) == 1
    assert f"cannot be written in {folder}" in capsys.readouterr().err


def test_a_sheet_is_never_given_another_formats_name(essays, no_work, capsys):
    assert main(["grade", "class", "--out", "grades.xlsx"]) == 1
    assert "must end in .csv" in capsys.readouterr().err
