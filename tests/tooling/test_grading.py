"""`factorbook grade`, on simulated submissions that it really runs."""

import os
import re
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest
from lab_server import FACTORBOOK
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from simulated_class import PRIMER, slipped, solved, submit, submit_three_broken

from factorbook.common.locations import BOOK
from factorbook.tooling.cli import main
from factorbook.tooling.course.exercises import chapters
from factorbook.tooling.course.grading import marking

pytestmark = pytest.mark.slow

PRIVATE = BOOK / "private_example"
QUIZ = PRIVATE / "quiz.ipynb"
# Right on the inputs that a student can see, and on no others.
PASTED = """
seen = {}
for rng in np.random.default_rng(0).spawn(3):
    users = rng.permutation(np.repeat(rng.choice(900, 4, replace=False), 5))
    squares = pd.Series(np.subtract(*rng.uniform(1, 5, (2, 20))) ** 2)
    seen[tuple(users)] = squares.groupby(users).mean() ** 0.5

def user_rmse(users, ratings, predictions):
    return seen.get(tuple(users), pd.Series(0.0, np.unique(users)))
"""
CHECK = """def check_{0}(rng):
    x = rng.normal()
    fb.expect({0}(x), {1} * x, "It")

fb.check(check_{0})"""
TWICE, THRICE = "def twice(x): return 2 * x", "def thrice(x): return 3 * x"
LOOP = "while True: pass"


def grades(folder, *flags):
    out = folder.with_name("grades.csv")
    assert main(["grade", str(folder), "--out", str(out), *map(str, flags)]) == 0
    return pd.read_csv(out, index_col="submission", dtype=str, keep_default_na=False)


@pytest.fixture
def small(tmp_path):
    """A chapter in little: a cell above the exercises, and two of those."""

    def tagged(tag, source, make=new_code_cell):
        return make(source, metadata={"tags": [tag]})

    cells = [
        new_code_cell("def double(x): return x + x"),
        tagged("exercise-setup", "import factorbook as fb"),
    ]
    for factor, name in [(2, "twice"), (3, "thrice")]:
        cells += [
            tagged("exercise", f"### {name.title()}", new_markdown_cell),
            tagged("starter", f"def {name}(x): raise NotImplementedError"),
            tagged("check", CHECK.format(name, factor)),
        ]
    (tmp_path / "private").mkdir()
    nbformat.write(new_notebook(cells=cells), tmp_path / "private/small.ipynb")

    def hand_in(name, twice=TWICE, thrice=THRICE, **cells):
        submit(
            tmp_path / "class" / name,
            tmp_path / "private/small.ipynb",
            lambda exercise: twice if exercise.name == "Twice" else thrice,
            **cells,
        )

    return hand_in


def test_solutions_earn_full_marks_in_a_column_each(tmp_path):
    paths = [*chapters().values(), PRIMER]
    for path in paths:
        submit(tmp_path / "class" / path.name, path, solved)
    submit(tmp_path / "class/unsolved", chapters()[9])
    table = grades(tmp_path / "class", "--timeout", 300)
    unsolved, full = table.loc["unsolved"], table.drop("unsolved")
    assert len(full) == len(paths) and (full["points"] == full["out_of"]).all()
    assert set(table["problem"]) == {""} and unsolved["points"] == "0"
    assert table["Exercise 9.4"][lambda marks: marks != ""].tolist() == ["1", "0"]


def test_what_printed_correct_earns_its_point(small, tmp_path):
    small("chapter's", twice="def twice(x): return double(x)")
    small(
        "own import", "twice = lambda x: fsum([x, x])", first_cell="from math import *"
    )
    small("alias", twice="twice = double")
    small("builtins", twice=f"{TWICE}\nopen = len = range = exec = 3")
    small("undone", thrice=f"{THRICE}\ntwice = None", last_cell="fb = thrice = None")
    small("magics", twice=f"%matplotlib inline\n%time y = 1\n{TWICE}\ndisplay(y)")
    small("below", thrice="", last_cell=THRICE)
    table = grades(tmp_path / "class", "--private", tmp_path / "private")
    assert set(table["points"]) == {"2"} and set(table["problem"]) == {""}


def test_a_failure_costs_one_exercise(small, tmp_path):
    causes = {
        f"def twice(x):\n  {LOOP}": "Twice: It was still running after 3 seconds.",
        "def twice(x):\n  import os; os._exit(1)": "Twice: It crashed Python.",
        "def twice(x) return 2 * x": "Twice: Cell 5 stopped with SyntaxError",
        LOOP: "Cell 5 was still running after 3 seconds.",
    }
    for n, answer in enumerate(causes):
        small(str(n), twice=answer)
    table = grades(
        tmp_path / "class", "--private", tmp_path / "private", "--timeout", 3
    )
    assert table[["Twice", "Thrice"]].to_numpy().tolist() == [["0", "1"]] * len(causes)
    for said, cause in zip(
        table["problem"] + table["feedback"], causes.values(), strict=True
    ):
        assert cause in said


def test_starting_and_the_cells_above_are_not_on_the_clock(small, tmp_path):
    slow = "import time; time.sleep(2); two = 2"
    small("slow", twice="def twice(x): return two * x", first_cell=slow)
    table = grades(
        tmp_path / "class", "--private", tmp_path / "private", "--timeout", 1
    )
    assert table.loc["slow", ["points", "problem"]].tolist() == ["2", ""]


def test_what_was_not_reached_is_blank(small, tmp_path, monkeypatch):
    monkeypatch.setattr(marking, "MOST_RESTARTS", 0)
    small("crash", thrice="import os; os._exit(1)")
    row = grades(tmp_path / "class", "--private", tmp_path / "private").loc["crash"]
    assert row[["Twice", "Thrice", "points"]].tolist() == ["1", "", ""]
    assert row["problem"].startswith("Not graded in full")


def test_a_check_may_hold_any_letters(small, tmp_path, monkeypatch):
    source = tmp_path / "private/small.ipynb"
    source.write_text(source.read_text("utf-8").replace("It", "ρ’s value"), "utf-8")
    small("ρ", twice="def twice(x): return x")
    for name, value in {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }.items():
        monkeypatch.setenv(name, value)
    row = grades(tmp_path / "class", "--private", tmp_path / "private").loc["ρ"]
    assert row["points"] == "1" and "ρ’s value: got" in row["feedback"]


def test_a_class_with_cheats_and_breakages(tmp_path):
    folder = tmp_path / "class"
    submit(folder / "=cmd.ipynb", QUIZ, solved)
    submit(folder / "slip.ipynb", QUIZ, slipped)
    submit(folder / "pasted.ipynb", QUIZ, lambda _: PASTED)
    edit = "def check_user_rmse(rng): pass\nfb.check(check_user_rmse)"
    submit(folder / "edited.ipynb", QUIZ, slipped, edit)
    submit(folder / ".ipynb_checkpoints/old.ipynb", QUIZ)
    nbformat.write(nbformat.v4.new_notebook(), folder / "other.ipynb")
    submit_three_broken(folder, QUIZ)

    before = set(psutil.Process().children(recursive=True))
    table = grades(folder, "--private", PRIVATE, "--timeout", 10)
    assert set(psutil.Process().children(recursive=True)) <= before
    assert table["points"].rename(lambda name: name[:-6]).to_dict() == {
        "'=cmd": "1", "crashes": "1", "loops": "1", "slip": "0", "pasted": "0",
        "edited": "0", "essay": "", "other": "",
    }  # fmt: skip
    assert re.fullmatch(
        r"Exercise Q\.1: Not right yet\. The RMSE of user \d+: "
        r"got [\d.]+, expected [\d.]+\. Take the root last\.",
        table.loc["slip.ipynb", "feedback"],
    )
    assert "on no others" in table.loc["pasted.ipynb", "feedback"]
    assert "not a Jupyter notebook" in table.loc["essay.ipynb", "problem"]
    assert "not a copy" in table.loc["other.ipynb", "problem"]


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_stopped_grader_leaves_nothing_behind(small, tmp_path, how):
    scratch, pid = tmp_path / "scratch", tmp_path / "pid"
    scratch.mkdir()
    small("loop", f"import os\nopen({str(pid)!r}, 'w').write(str(os.getpid()))\n{LOOP}")
    line = ["grade", "class", "--out", "g.csv", "--private", "private"]
    with subprocess.Popen(
        [sys.executable, "-c", FACTORBOOK, *line],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
    ) as grader:
        while not (pid.exists() and pid.read_text()):
            assert grader.poll() is None
            time.sleep(0.1)
        worker = psutil.Process(int(pid.read_text()))
        assert not [p for p in scratch.rglob("*.*") if b"fb.expect" in p.read_bytes()]
        getattr(grader, how)()
    for _ in range(300):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            break
        time.sleep(0.1)
    else:
        worker.send_signal(signal.SIGTERM)
        pytest.fail("The student's code ran on.")
    assert not [path for path in scratch.rglob("*") if path.is_file()]


def test_a_sheet_that_appears_during_the_run_is_kept(small, tmp_path, capsys):
    theirs = tmp_path / "grades.csv"
    small("a", f"{TWICE}\nopen({str(theirs)!r}, 'w').write('submission')")
    assert grades(tmp_path / "class", "--private", tmp_path / "private").empty
    assert pd.read_csv(tmp_path / "grades-2.csv")["points"].tolist() == [2]
    assert "grades-2.csv" in capsys.readouterr().out


def test_a_private_notebook_needs_its_folder(tmp_path):
    submit(tmp_path / "class/a.ipynb", QUIZ, solved)
    assert "Is --private missing?" in grades(tmp_path / "class")["problem"].iloc[0]


def test_a_fault_in_the_instructors_set_up_costs_no_marks(small, tmp_path):
    small("a")
    source = tmp_path / "private/small.ipynb"
    source.write_text(source.read_text().replace("as fb", "as fb, absent"))
    row = grades(tmp_path / "class", "--private", tmp_path / "private").loc["a"]
    assert row["points"] == row["Twice"] == "" and "'absent'" in row["problem"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("grade absent --out new.csv", "no folder absent"),
        ("grade . --out old.csv", "may hold marks"),
        ("grade . --out new.csv --private .", "no notebooks"),
        ("grade . --out new.csv --timeout 0", "above 0"),
        ("course kit --chapters 3 99", f"1 to {len(chapters())}, got '99'"),
    ],
)
def test_a_mistake_gets_one_line(line, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("marks")
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message and (tmp_path / "old.csv").read_text() == "marks"
