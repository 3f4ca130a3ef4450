"""The build's promises, tried on a one-page book with the real configuration."""

import io
import json
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from checkouts import copy_checkout, run, succeed
from lab_server import FACTORBOOK
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from factorbook.common.locations import BOOK, ROOT
from factorbook.tooling import cli, lab
from factorbook.tooling.course.copies import student_copy
from factorbook.tooling.course.wheel import wheel
from factorbook.tooling.lab import copy_notebooks

pytestmark = pytest.mark.slow

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


@pytest.fixture
def checkout(tmp_path):
    copy_checkout(tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/page\n")
    return tmp_path


def write_page(checkout, code, text=""):
    cells = [new_markdown_cell("# Page"), new_code_cell(code), new_markdown_cell(text)]
    nbformat.write(
        new_notebook(cells=cells, metadata=KERNEL), checkout / "book/page.ipynb"
    )


def built_page(checkout, *command):
    succeed(checkout, *command)
    return (checkout / "_build/html/book/page.html").read_text("utf-8")


def links_in(page):
    return set(re.findall(r'href="(https?://[^"]+)', page))


BY_US, BY_JUPYTER_BOOK = [FACTORBOOK, "build"], [JUPYTER_BOOK, "build", "."]


def test_a_page_is_never_stale_and_runs_only_when_it_could_be(
    checkout, tmp_path_factory
):
    """test_stored_outputs.py tries each way to go stale. Here the page must follow."""
    runs = tmp_path_factory.mktemp("count") / "runs"
    code = (
        f"print(file=open({str(runs)!r}, 'a'), flush=True)\n"
        "from factorbook.x import word\n"
        "value = [open('../data/x').read(), word, '*<b>`'];"
    )
    write_page(checkout, code, "It is {eval}`'-'.join(value)`.")
    (checkout / "data/x").write_text("old")
    (checkout / "factorbook/x.py").write_text("word = 'old'")

    def build(command):
        page = built_page(checkout, *command)
        assert not links_in(page), "the repository's buttons wait for its address"
        text = BeautifulSoup(page, "html.parser").select_one("article > * > p").text
        return text, len(runs.read_text())

    assert build(BY_US) == ("It is old-old-*<b>`.", 1)

    write_page(checkout, code, "So it was {eval}`'-'.join(value)`.")
    for name in ("tooling/cli.py", "tooling/outputs/running.py", "report/page.py"):
        with (checkout / "factorbook" / name).open("a") as module:
            module.write("EDITED = True\n")
    assert build(BY_JUPYTER_BOOK) == ("So it was old-old-*<b>`.", 1)

    # Only the outputs change here, and nothing that Sphinx itself looks at.
    (checkout / "data/x").write_text("new")
    assert build(BY_JUPYTER_BOOK) == ("So it was new-old-*<b>`.", 2)

    (checkout / "factorbook/x.py").write_text("word = 'newer'")
    assert build(BY_US) == ("So it was new-newer-*<b>`.", 3)


# A failure must not be cached, so each fault is tried again by the other route.
@pytest.mark.parametrize(
    ("code", "text", "cause"),
    [
        ("assert 1 > 2, 'claim is false'", "", "claim is false"),
        ("1", "[a link](nowhere.md)", "nowhere"),
    ],
)
def test_a_fault_fails_the_build_every_time(checkout, code, text, cause):
    write_page(checkout, code, text)
    for command in (BY_JUPYTER_BOOK, BY_US):
        result = run(checkout, *command)
        assert result.returncode != 0 and cause in result.stderr


def test_a_notebook_that_is_saved_while_it_runs_gets_no_old_outputs(checkout):
    edit = "p.write_text(p.read_text().replace('x' + ' = 1', 'x = 2'))"
    write_page(
        checkout, f"import pathlib; p = pathlib.Path('page.ipynb'); {edit}; x = 1"
    )
    result = run(checkout, *BY_US)
    assert result.returncode == 1 and "changed during the build" in result.stderr


def test_an_address_gives_buttons_and_a_title_stays_text_in_a_chart(checkout):
    title, config = "</script><b>'\"$&", (checkout / "_config.yml").read_text("utf-8")
    write_page(
        checkout,
        "import numpy as np; from factorbook import interactive\n"
        "draws = np.random.default_rng(0).normal(size=(9, 2, 2))\n"
        f"interactive.film_map([{title!r}, 'Up'], [2, 1], draws, np.eye(2), '')",
    )

    def set_address(url):
        changed = config.replace(' url: ""', f' url: "{url}"')
        (checkout / "_config.yml").write_text(changed, "utf-8")

    set_address("https://github.com/owner/name.git")
    page = built_page(checkout, FACTORBOOK, "build")
    binder = (
        "https://mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/book/page.ipynb"
    )
    assert {"https://github.com/owner/name", binder} <= links_in(page)
    spec = json.loads(
        BeautifulSoup(page, "html.parser").select_one("script.chart").text
    )
    assert [title, "Up"] in [setting.get("value") for setting in spec["params"]]

    set_address("owner/name")  # refused before any page is read
    result = run(checkout, FACTORBOOK, "build")
    assert result.returncode == 1 and "repository.url" in result.stderr


def test_the_wheel_carries_the_book_and_its_data(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT, check=True, capture_output=True,
    )  # fmt: skip
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as built:
        built.extractall(tmp_path / "site")
        assert set(built.namelist()) == set(
            zipfile.ZipFile(io.BytesIO(wheel())).namelist()
        )
    shipped = tmp_path / "site/factorbook/_shipped"
    code = (
        "import factorbook as fb, factorbook.common.locations as at\n"
        "print(at.ROOT, len(fb.load_movielens()))"
    )
    assert run(tmp_path / "site", code).stdout.strip() == f"{shipped.resolve()} 100004"

    # One real page is enough to show that the installed copy builds.
    (shipped / "_toc.yml").write_text("format: jb-book\nroot: book/bibliography\n")
    result = succeed(tmp_path / "site", FACTORBOOK, "build", "--out", tmp_path / "out")
    assert (tmp_path / "out/html/index.html").as_uri() in result.stdout
    assert (tmp_path / "out/html/_static/book.css").is_file()


def test_packing_the_wheel_is_silent_where_logs_are_on(caplog):
    with caplog.at_level("INFO"):
        wheel()
    assert caplog.messages == []


def test_copying_the_notebooks_never_overwrites_work(tmp_path):
    assert copy_notebooks(tmp_path) == []
    mine, lost = tmp_path / "01_ratings.ipynb", tmp_path / "02_one_hot.ipynb"
    mine.write_text("my work")
    lost.unlink()
    assert copy_notebooks(tmp_path) == [mine]
    assert mine.read_text() == "my work"
    assert lost.read_bytes() == student_copy(BOOK / lost.name)


@pytest.mark.parametrize(
    ("line", "folder", "flags"),
    [
        ("lab --", "notebooks", []),
        ("lab -- --port=8889", "notebooks", ["--port=8889"]),
        ("lab -- --ip 127.0.0.1", "notebooks", ["--ip", "127.0.0.1"]),
        ("lab mine -- --port=8889", "mine", ["--port=8889"]),
    ],
)
def test_flags_go_to_jupyterlab(line, folder, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lab, "students_notebooks", list)
    monkeypatch.setattr(lab, "open_lab", lambda where, given: (where.name, given))
    assert cli.main(line.split()) == (folder, flags)
    assert [path.name for path in tmp_path.iterdir()] == [folder]


@pytest.mark.parametrize("command", [["lab"], ["build", "--out"]])
def test_a_file_in_place_of_a_folder_gets_one_line(tmp_path, capsys, command):
    (tmp_path / "file").touch()
    assert cli.main([*command, str(tmp_path / "file")]) == 1
    assert capsys.readouterr().err.count("\n") == 1
