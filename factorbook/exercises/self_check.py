"""Trying an answer to an exercise."""

import linecache
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .portability import outside_the_book

N_TRIES, N_NEW_TRIES = 3, 20
UNSOLVED = "Not solved yet."
SLOW_SECONDS = 20  # a third of what the grader allows, whose machine may be slower

type Test = Callable[[np.random.Generator], None]
type Answers = dict[str, FunctionType]


def check(test: Test) -> None:
    """Run an exercise's check, and print the verdict. The notebook always goes on.

    An answer that returns nothing is named, and an error in it is given its line.
    The verdict is the one that `factorbook grade` gives. If a right answer might not
    run there, a second line says why.

    Parameters
    ----------
    test : function of a NumPy Generator
        It tries the answer on random inputs, and raises if that is wrong.

    Examples
    --------
    >>> def check_double(rng):
    ...     x = rng.normal()
    ...     assert x + x == 2 * x, "That is not twice x."
    >>> fb.check(check_double)
    Correct.
    """
    started = time.monotonic()
    if found := verdict(test):
        print(found)
        return
    print("Correct.")
    if (seconds := time.monotonic() - started) > SLOW_SECONDS:
        print(f"It took {seconds:.0f} s. Speed it up before you hand it in for marks.")
    if isinstance(test, FunctionType) and test.__module__ == "__main__":
        names = [n for one in _answers(test).values() for n in _names_reached(one)]
        if lacking := outside_the_book(test, names):
            print(
                f"But this notebook uses {', '.join(lacking)}, which a grader will not "
                "have. Do without that before you hand it in for marks."
            )


def expect(
    got: Any,
    expected: ArrayLike,
    what: str,
    hint: str = "",
    *,
    rtol: float = 1e-5,
    atol: float = 1e-8,
) -> None:
    """In a check, require a value, and otherwise show the one got beside it.

    Parameters
    ----------
    got, expected : numbers, or arrays of one shape
    what : str
        Opens the message, as in "The mean of [1, 3]".
    hint : str
        A sentence to close it.
    rtol, atol : float
        The tolerances of `numpy.isclose`.

    Examples
    --------
    >>> fb.check(lambda rng: fb.expect([2, 5], [2, 6], "Twice [1, 3]"))
    Not right yet. Twice [1, 3], at [1]: got 5, expected 6.
    """
    if difference := _difference(got, np.asarray(expected, float), rtol, atol):
        raise AssertionError(f"{what}{difference}. {hint}".strip())


def forbid(answer: Callable[..., Any], names: Iterable[str], why: str) -> None:
    """In a check, refuse an answer that uses one of some functions or modules.

    It reads the names in the answer and in the student's functions that it calls.
    That catches a misread task, and not a disguise.

    Parameters
    ----------
    answer : function
    names : strings, such as ["inv", "solve"]
    why : str
        A sentence that says what the exercise asks for.

    Examples
    --------
    >>> def total(x):
    ...     return sum(x)
    >>> fb.check(lambda rng: fb.forbid(total, ["sum"], "Write the loop."))
    Not right yet. Your answer uses `sum`. Write the loop.
    """
    if used := sorted(_names_reached(answer).intersection(names)):
        raise AssertionError(f"Your answer uses `{used[0]}`. {why}")


def verdict(test: Test) -> str | None:
    """Say what is wrong with an answer, in the same way to a student and to a grader.

    Both try the same inputs. New ones then catch an answer that knows those by heart.
    To pass on one of them is enough, so that a mark does not hang on their luck.
    """
    if found := complaint(test, seed=0):
        return found
    if all(complaint(test, seed=None, n_tries=1) for _ in range(N_NEW_TRIES)):
        return "Not right yet. It passes on the usual inputs, and on no others."
    return None


def complaint(test: Test, seed: int | None, n_tries: int = N_TRIES) -> str | None:
    """Say what is wrong with an answer, or return None if it passes on a few inputs."""
    answers = _answers(test)
    with _noting_empty_returns(test, answers) as returned_none:
        try:
            for rng in np.random.default_rng(seed).spawn(n_tries):
                test(rng)
        except NotImplementedError:
            return UNSOLVED
        except Exception as error:
            if place := _place_in_answer(error, test, answers):
                return f"Not right yet. {place} raised {_named(error)}"
            if returned_none:
                name = returned_none[0]
                return f"Not right yet. `{name}` gave None. Is a `return` missing?"
            if isinstance(error, AssertionError):
                return f"Not right yet. {error}"
            return f"The check stopped with {_named(error)}"
    return None


def _difference(got: Any, expected: np.ndarray, rtol: float, atol: float) -> str:
    try:
        values = np.asarray(got, float)
    except (TypeError, ValueError):
        return f": got a {type(got).__name__} that is not an array of numbers"
    if values.shape != expected.shape:
        return f": got {_shaped(values)}, expected {_shaped(expected)}"
    wrong = np.argwhere(~np.isclose(values, expected, rtol, atol, equal_nan=True))
    if not len(wrong):
        return ""
    at = tuple(wrong[0])
    # Enough digits to tell the two apart.
    digits = next(
        (n for n in range(4, 17) if f"{values[at]:.{n}g}" != f"{expected[at]:.{n}g}"),
        17,
    )
    where = f", at {wrong[0].tolist()}" if at else ""
    return f"{where}: got {values[at]:.{digits}g}, expected {expected[at]:.{digits}g}"


def _shaped(values: np.ndarray) -> str:
    return f"the shape {values.shape}" if values.ndim else "one number"


def _named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names_in(code: CodeType) -> set[str]:
    return {name for inner in _codes(code) for name in inner.co_names}


def _names_reached(answer: Callable[..., Any]) -> set[str]:
    names: set[str] = set()
    waiting = [getattr(answer, "__wrapped__", answer)]
    while waiting:
        function = waiting.pop()
        if isinstance(function, FunctionType):
            new = _names_in(function.__code__) - names
            names |= new
            found = [function.__globals__.get(name) for name in new]
            waiting += [
                getattr(one, "__wrapped__", one)
                for one in found
                if getattr(one, "__module__", "") == function.__module__
            ]
    return names


def _answers(test: Test) -> Answers:
    """The notebook's own functions that a check calls by name."""
    return {
        name: one
        for name in _names_in(test.__code__)
        if isinstance(one := test.__globals__.get(name), FunctionType)
        and one.__module__ in ("__main__", test.__module__)
    }


@contextmanager
def _noting_empty_returns(test: Test, answers: Answers) -> Iterator[list[str]]:
    """Watch the answers while a check runs, and list those that return None."""
    returned_none: list[str] = []

    def watched(name: str, answer: FunctionType) -> Callable[..., Any]:
        @wraps(answer)
        def call(*arguments: Any, **options: Any) -> Any:
            if (result := answer(*arguments, **options)) is None:
                returned_none.append(name)
            return result

        return call

    test.__globals__.update({n: watched(n, one) for n, one in answers.items()})
    try:
        yield returned_none
    finally:
        test.__globals__.update(answers)


def _place_in_answer(error: Exception, test: Test, answers: Answers) -> str | None:
    """The last line of the student's that ran before an error, if it arose there."""
    frames = list(traceback.walk_tb(error.__traceback__))
    entered = [
        one
        for one in answers.values()
        if any(f.f_code is one.__code__ for f, _ in frames)
    ]
    if not entered:
        return None
    checking = set(_codes(test.__code__))
    frame, line = [
        (frame, line)
        for frame, line in frames
        if frame.f_globals is entered[0].__globals__ and frame.f_code not in checking
    ][-1]
    source = linecache.getline(frame.f_code.co_filename, line).strip()
    quoted = f", `{source}`," if source else ""
    return f"In `{frame.f_code.co_name}`, line {line} of its cell{quoted}"
