"""Every solution runs, and every check tells right from wrong."""

import ast
import re
import subprocess
import sys

import pytest
from simulated_class import PRIMER, slipped, solved

from factorbook.common.locations import BOOK, ROOT
from factorbook.exercises.self_check import complaint
from factorbook.tooling.course.exercises import (
    chapters,
    exercises_in,
    read_notebook,
    tags_of,
)

pytestmark = pytest.mark.slow

NOTEBOOKS = [*chapters().values(), PRIMER, BOOK / "private_example" / "quiz.ipynb"]
EXERCISES = [exercise for path in NOTEBOOKS for exercise in exercises_in(path)]
CHECKED = [exercise for exercise in EXERCISES if exercise.check]

# A file such as 6_2_odds_upside_down.py holds one answer to exercise 6.2.
ANSWERS = sorted((ROOT / "tests" / "answers").glob("*/*.py"))


def run(exercise, *code):
    namespace = {"__name__": "__main__"}
    for source in (exercise.setup, exercise.starter, *code):
        exec(source, namespace)
    return namespace


def complaints(exercise, answer):
    code, name = exercise.check_parts
    check = run(exercise, answer, code)[name]
    return [complaint(check, seed) for seed in range(3)]


@pytest.mark.parametrize("number", chapters())
def test_a_chapter_has_its_share(number):
    exercises, cells = (
        exercises_in(chapters()[number]),
        read_notebook(chapters()[number]).cells,
    )
    names = [f"Exercise {number}.{n + 1}" for n in range(len(exercises))]
    assert len(exercises) >= 5 and [e.name for e in exercises] == names
    assert sum(bool(e.check) for e in exercises) >= 2
    assert all(e.hint and solved(e) for e in exercises)
    headings = "".join(c.source for c in cells if "exercise" in tags_of(c))
    assert set(re.findall(r"\d \((\w+)\):", headings)) == {"easy", "medium", "hard"}
    answers = [
        cells[i + 1].source for i, c in enumerate(cells) if "question" in tags_of(c)
    ]
    assert len(answers) >= 3 and all(a.count("**Right.**") == 1 for a in answers)


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda e: e.name)
def test_the_solution_holds(exercise):
    if exercise.check:
        assert complaints(exercise, solved(exercise)) == [None] * 3
    else:
        assert "assert" in solved(exercise)
        run(exercise, solved(exercise))


@pytest.mark.parametrize("exercise", CHECKED, ids=lambda e: e.name)
def test_no_answer_and_a_plausible_wrong_one_both_fail(exercise):
    assert complaints(exercise, "") == ["Not solved yet."] * 3
    assert slipped(exercise)
    for found in complaints(exercise, slipped(exercise)):
        assert re.match(r"Not right yet\. \S+ \S", found or "")
        assert re.search(r"\bgot\b.*\bexpected\b|uses `", found, re.I), found


@pytest.mark.parametrize("path", ANSWERS, ids=lambda p: f"{p.parent.name} {p.stem}")
def test_other_answers_are_told_apart(path):
    name = "Exercise {}.{}".format(*path.stem.split("_")[:2])
    (exercise,) = [e for e in CHECKED if e.name == name]
    for found in complaints(exercise, path.read_text("utf-8")):
        if path.parent.name == "right":
            assert found is None
        else:
            assert (found or "").startswith("Not right yet.") and "raised" not in found


@pytest.mark.parametrize("exercise", CHECKED, ids=lambda e: e.name)
def test_a_forgotten_return_is_named(exercise):
    stubs = [
        f"def {node.name}(*arguments, **options): pass"
        for node in ast.parse(exercise.starter).body
        if isinstance(node, ast.FunctionDef) and node.name in exercise.check
    ]
    code, name = exercise.check_parts
    found = complaint(run(exercise, *stubs, code)[name], seed=0)
    assert found.endswith("gave None. Is a `return` missing?")


def test_the_solutions_pass_ruff(tmp_path):
    for n, e in enumerate(EXERCISES):
        (tmp_path / f"e{n}.py").write_text(
            f"{e.setup}\n{e.starter}\n{solved(e)}\n{slipped(e)}", "utf-8"
        )
    # Joining cells repeats names and imports, which only a single file would mind.
    options = [
        "--config",
        ROOT / "pyproject.toml",
        "--ignore",
        "F401,F811,E402,I001,E741,W",
    ]
    result = subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--no-cache", *options, tmp_path],
        capture_output=True, text=True,
    )  # fmt: skip
    assert result.returncode == 0, result.stdout
