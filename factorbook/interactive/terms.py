"""Chapter 3: one prediction, term by term."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from factorbook.plots import BLUE, GREY, ORANGE, PURPLE, RED
from .figure import Figure, choice, derived, fixed, heading, numbers, rows, wrapped


def prediction_terms(
    w0: float, users: pd.DataFrame, films: pd.DataFrame, user: object, film: str
) -> Figure:
    """Draw the sum w0 + a + b + u·v for a chosen user and film, and their factors.

    Parameters
    ----------
    w0 : float
    users, films : DataFrames
        Each row holds a weight and then the factors. The indexes fill the two menus.
    user, film : where the menus start

    Returns
    -------
    Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from factorbook import interactive
    >>> users = pd.DataFrame([[0.2, 0.5, -0.1]], [7])
    >>> films = pd.DataFrame([[0.4, 0.3, 0.8]], ["Jaws"])
    >>> interactive.prediction_terms(3.5, users, films, 7, "Jaws")
    A figure with controls
    """
    users, films = users.sort_index(), films.sort_index()
    rank = users.shape[1] - 1
    products = [f"u[{f}] * v[{f}]" for f in range(1, rank + 1)]
    terms = [f"{w0:.4f}", "u[0]", "v[0]", *products]
    sums = [" + ".join(terms[:n]) or "0" for n in range(len(terms) + 1)]
    parameters = [
        choice("user", "user", users.index.tolist(), user),
        choice("film", "film", films.index.tolist(), film),
        alt.param("user_names", users.index.astype(str).tolist()),
        alt.param("film_names", films.index.astype(str).tolist()),
        numbers("users", users),
        numbers("films", films),
        *derived(u="users[user]", v="films[film]", sums=f"[{', '.join(sums)}]"),
    ]
    reach = 1.05 * max(np.abs(t.iloc[:, 1:]).max(axis=None) for t in (users, films))
    return Figure([_waterfall(rank), _factors(rank, reach)], parameters)


def _waterfall(rank: int) -> Any:
    factors = [f"factor {f}" for f in range(1, rank + 1)]
    names = ["constant", "user", "film", *factors, "total"]
    last = len(names) - 1
    steps = rows(
        len(names),
        term=f"{names}[datum.i]",
        start=f"datum.i == {last} ? 0 : sums[datum.i]",
        end=f"sums[min(datum.i + 1, {last})]",
        right="max(datum.start, datum.end)",
        label=f"format(datum.end - datum.start, datum.i % {last} ? '+.2f' : '.2f')",
        colour=f"datum.start == 0 ? '{GREY}'"
        f" : datum.end > datum.start ? '{BLUE}' : '{RED}'",
    ).encode(alt.Y("term:N", title=None).scale(domain=names))

    def x(column: str) -> alt.X:
        return alt.X(f"{column}:Q", scale=fixed(0, 6.5), title="stars, added in turn")

    title = heading(
        f"'Prediction ' + format(sums[{last}], '.2f') + ' stars'",
        "'offsets ' + format(sums[3], '.2f')"
        f" + ', taste ' + format(sums[{last}] - sums[3], '+.2f')",
        "'before clipping to the scale'",
    )
    return alt.layer(
        steps.mark_bar().encode(
            x("start"), x2="end:Q", color=alt.Color("colour:N", scale=None)
        ),
        steps.mark_text(align="left", dx=4, fontSize=12).encode(
            x("right"), text="label:N"
        ),
        title,
    )


def _factors(rank: int, reach: float) -> Any:
    film = wrapped("film_names[film]", 44)
    title = heading(
        "'Their factors: user ' + user_names[user]",
        f"{film}[0]",
        f"join(slice({film}, 1), ' ')",
    )
    whose = ["user", "film"]
    return (
        rows(
            2 * rank,
            f="floor(datum.i / 2) + 1",
            factor="'factor ' + datum.f",
            whose=f"{whose}[datum.i % 2]",
            value="(datum.i % 2 ? v : u)[datum.f]",
        )
        .mark_bar()
        .encode(
            alt.X("value:Q", scale=fixed(-reach, reach), title="value"),
            alt.Y("factor:N", title=None),
            alt.YOffset("whose:N").scale(domain=whose),
            alt.Color("whose:N").scale(domain=whose, range=[PURPLE, ORANGE]),
        )
    ) + title
