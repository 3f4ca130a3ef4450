"""What a check tells a student."""

import linecache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import factorbook as fb
from factorbook.exercises import self_check
from factorbook.exercises.self_check import complaint

CHECK = """
def check_half(rng):
    fb.forbid(half, ["divide"], "Use a slash.")
    fb.expect(half(3), 1.5, "Half of 3")
"""


def verdict(answer):
    """Run an answer as IPython does, which keeps each cell's lines in linecache."""
    notebook = {"__name__": "__main__", "fb": fb, "np": np}
    linecache.cache["<cell>"] = (0, None, answer.splitlines(True), "<cell>")
    exec(compile(answer, "<cell>", "exec"), notebook)
    exec(CHECK, notebook)
    before = dict(notebook)
    found = complaint(notebook["check_half"], seed=0)
    assert notebook == before
    return found and found.removeprefix("Not right yet. ")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("def half(x):\n  return x / 2", None),
        ("def half(x):\n  return half(x / 2) * 2 if x > 1 else x / 2", None),
        ("def half(x):\n  raise NotImplementedError", "Not solved yet."),
        ("def half(x):\n  return x // 2", "Half of 3: got 1, expected 1.5."),
        ("def half(x):\n  x / 2", "`half` gave None. Is a `return` missing?"),
        (
            "def half(x):\n  if x < 0:\n    return x / 2",
            "`half` gave None. Is a `return` missing?",
        ),
        (
            "def half(x):\n  y = 0\n  return x / y",
            "In `half`, line 3 of its cell, `return x / y`, raised ZeroDivisionError: "
            "division by zero",
        ),
        (
            "def two():\n  assert False\ndef half(x):\n  return x / two()",
            "In `two`, line 2 of its cell, `assert False`, raised AssertionError",
        ),
        (
            "def half(x):\n  return np.linalg.inv([[0]])",
            "In `half`, line 2 of its cell, `return np.linalg.inv([[0]])`, raised "
            "LinAlgError: Singular matrix",
        ),
        (
            "def cut(x):\n  return np.divide(x, 2)\nhalf = lambda x: cut(x)",
            "Your answer uses `divide`. Use a slash.",
        ),
        ("def half(x):\n  # no np.divide\n  divide = 2\n  return x / divide", None),
    ],
)
def test_the_verdict(answer, expected):
    assert verdict(answer) == expected


@pytest.mark.parametrize(
    ("got", "expected", "message"),
    [
        ([[1], [2]], [1, 2], "X: got the shape (2, 1), expected the shape (2,)."),
        (1, [1, 1], "X: got one number, expected the shape (2,)."),
        ([[1, np.nan]], [[1, 2]], "X, at [0, 1]: got nan, expected 2."),
        (1.00003, 1, "X: got 1.00003, expected 1."),
        ("one", 1, "X: got a str that is not an array of numbers."),
        (
            sparse.csr_array(np.eye(2)),
            np.eye(2),
            "X: got a csr_array that is not an array of numbers.",
        ),
    ],
)
def test_a_wrong_value_is_shown_beside_the_right_one(got, expected, message):
    with pytest.raises(AssertionError) as raised:
        fb.expect(got, expected, "X")
    assert str(raised.value) == message


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_two_values_that_differ_never_print_alike(got, expected):
    found = complaint(lambda rng: fb.expect(got, expected, "X"), seed=0)
    assert (found is None) == np.isclose(got, expected)
    if found:
        shown = found.removesuffix(".").partition("got ")[2].split(", expected ")
        assert float(shown[0]) != float(shown[1])


def test_a_check_reports_a_crash_and_lets_the_notebook_go_on(capsys):
    fb.check(lambda rng: np.ones(2) @ np.ones(3))
    fb.check(lambda rng: None)
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("The check stopped with ValueError")
    assert second == "Correct."


def test_an_answer_that_knows_the_usual_inputs_is_refused(capsys):
    usual = {rng.random() for rng in np.random.default_rng(0).spawn(3)}
    fb.check(lambda rng: fb.expect(rng.random() in usual, True, "It"))
    assert "on no others" in capsys.readouterr().out


def test_a_verdict_does_not_hang_on_new_inputs():
    """This answer is right on the usual inputs, and on nine in ten of the others."""
    low = min(rng.random() for rng in np.random.default_rng(0).spawn(3))

    def test(rng):
        assert rng.random() >= min(low, 0.1)

    assert {self_check.verdict(test) for _ in range(100)} == {None}


@pytest.mark.parametrize(
    ("cell", "lacking"),
    [
        ("import math, pandas; from scipy import stats; from tqdm import tqdm", None),
        ("import my_helpers as h", "my_helpers"),
        ("from my_helpers import two", "my_helpers"),
        ("def half(x):\n  import my_helpers\n  return x / 2", "my_helpers"),
        ("exec(compile(path.read_text(), path, 'exec'))", "my_helpers.py"),
        ("import hypothesis", "hypothesis"),
    ],
)
def test_a_check_names_what_a_grader_will_lack(
    cell, lacking, tmp_path, monkeypatch, capsys
):
    path = tmp_path / "my_helpers.py"
    path.write_text("def two(): return 2")
    monkeypatch.syspath_prepend(tmp_path)
    notebook = {"__name__": "__main__", "fb": fb, "path": path}
    exec(f"def half(x): return x / 2\n{cell}\n{CHECK}\nfb.check(check_half)", notebook)
    first, *rest = capsys.readouterr().out.splitlines()
    assert first == "Correct." and len(rest) == bool(lacking)
    assert all(f"uses {lacking}, which a grader" in line for line in rest)


def test_a_check_says_that_an_answer_is_too_slow(monkeypatch, capsys):
    monkeypatch.setattr(self_check, "SLOW_SECONDS", -1)
    fb.check(lambda rng: None)
    assert "Speed it up" in capsys.readouterr().out
