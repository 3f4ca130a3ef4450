"""Trying an answer to an exercise."""

from collections.abc import Callable

import numpy as np

N_TRIES = 3


def complaint(test: Callable[[np.random.Generator], None], seed: int) -> str | None:
    """Say what is wrong with an answer, or return None if it passes on a few inputs."""
    try:
        for rng in np.random.default_rng(seed).spawn(N_TRIES):
            test(rng)
    except NotImplementedError:
        return "Not solved yet."
    except AssertionError as error:
        return f"Not right yet. {error}"
    except Exception as error:
        return f"The check stopped with {type(error).__name__}: {error}"
    return None


def check(test: Callable[[np.random.Generator], None]) -> None:
    """Run an exercise's check, and print the verdict. The notebook always goes on.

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
    print(complaint(test, seed=0) or "Correct.")
