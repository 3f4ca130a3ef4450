"""Chapter 12: a map of films, with each one's neighbours and its uncertainty."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
from scipy import stats

from factorbook.common.arrays import Floats
from factorbook.plots import BLUE, RED, SKY
from .figure import (
    HEIGHT,
    LINE_HEIGHT,
    Figure,
    derived,
    fixed,
    heading,
    numbers,
    rows,
    wrapped,
)
from .title_search import title_search

# A two-dimensional Normal has 90% of its mass within this many standard deviations.
RADIUS = float(np.sqrt(stats.chi2(2).ppf(0.9)))
N_OFFERS = 3
LINE, BOLD_LINE = 46, 34  # the letters that fit across a panel


def film_map(
    titles: Sequence[str],
    counts: Sequence[int],
    draws: Floats,
    similarity: Floats,
    search: str,
    n_neighbours: int = 6,
) -> Figure:
    """Draw every film, and pick out the one whose title best fits the search.

    Case, accents, punctuation, spacing and the order of words do not matter. A whole
    title comes first, and a tie goes to the earlier film. A click on another match, a
    neighbour or a dot picks that film.

    The ring round a film holds 90% of a Normal that has the mean and the covariance
    of its draws.

    Parameters
    ----------
    titles, counts : each film's title, and its number of ratings
    draws : array of shape (draws, films, 2)
        The films' places on the map.
    similarity : array of shape (films, films)
    search : str
        What the search box starts with.
    n_neighbours : int

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> from factorbook import interactive
    >>> draws = np.random.default_rng(0).normal(size=(9, 2, 2))
    >>> interactive.film_map(["Jaws", "Up"], [20, 10], draws, np.eye(2), "up")
    A figure with controls
    """
    alike = similarity - np.diag(np.full(len(titles), np.inf))
    nearest = np.argsort(-alike, axis=1, kind="stable")[:, :-1][:, :n_neighbours]
    rings = RADIUS * np.linalg.cholesky([np.cov(d.T) for d in draws.swapaxes(0, 1)])
    places = draws.mean(axis=0)
    box = alt.binding(input="search", name="search the titles ")
    parameters = [
        alt.param("search", search, bind=box),
        alt.param("titles", list(titles)),
        numbers("counts", counts),
        numbers("places", places, 3),
        numbers("rings", rings[:, [0, 1, 1], [0, 0, 1]], 3),
        numbers("nearest", nearest),
        numbers("likeness", np.take_along_axis(alike, nearest, axis=1), 2),
        *title_search(titles),
        *derived(
            found="length(matches) > 0 || !trim(search)",
            film="max(indexof(lines, matches[0]), 0)",
        ),
    ]
    neighbours = rows(
        nearest.shape[1],
        other="nearest[film][datum.i]",
        x="places[datum.other][0]",
        y="places[datum.other][1]",
        number="datum.i + 1",
        title="titles[datum.other]",
    ).transform_filter("found")
    figure = Figure(
        [_map(places, neighbours), _list(neighbours, nearest.shape[1])],
        parameters,
    )
    # Altair has no word for these two, but Vega-Lite hands them on to Vega.
    typed = figure.spec["params"][0]
    typed["on"] = [{"events": "click", "update": "datum && datum.title || search"}]
    typed["bind"]["style"] = "width: 420px"
    return figure


def _map(places: Floats, neighbours: alt.Chart) -> Any:
    reach = 1.2 * np.abs(places).max(axis=0)
    axes = (
        alt.X("x:Q", scale=fixed(-reach[0], reach[0]), title="first direction (stars)"),
        alt.Y("y:Q", scale=fixed(-reach[1], reach[1]), title="second direction"),
    )
    films = rows(
        len(places), x="places[datum.i][0]", y="places[datum.i][1]"
    ).transform_calculate(title="titles[datum.i]")
    ring = rows(
        49,
        angle="datum.i * PI / 24",
        x="places[film][0] + rings[film][0] * cos(datum.angle)",
        y="places[film][1] + rings[film][1] * cos(datum.angle)"
        " + rings[film][2] * sin(datum.angle)",
    ).transform_filter("found")
    chosen = films.transform_filter("found && datum.i == film")
    details = heading(
        "' '",
        "found ? counts[film] + ' ratings'"
        f" : 'It has the {len(places):,} most-rated films.'",
        "found ? 'ring: where it lies, with 90% probability' : ' '",
    )
    return alt.layer(
        films.mark_circle(color=SKY, size=16, opacity=0.6).encode(
            *axes, tooltip="title:N"
        ),
        ring.mark_line(color=RED, clip=True).encode(*axes, order="i:Q"),
        neighbours.mark_circle(color=BLUE, size=45, opacity=1).encode(*axes),
        chosen.mark_point(
            color=RED, shape="diamond", filled=True, size=130, opacity=1
        ).encode(*axes),
        _name(),
        details,
        _offers(),
    )


def _name() -> Any:
    """The chosen title. A long one grows upwards, into a line that is kept for it."""
    name = rows(
        1,
        name="found ? titles[film] : 'No title on the map has those letters'",
        lines=wrapped("datum.name", BOLD_LINE),
    ).mark_text(
        align="left",
        x=0,
        y=alt.expr(f"-{LINE_HEIGHT} * (2 + length(datum.lines))"),
        lineHeight=LINE_HEIGHT,
        fontSize=14,
        fontWeight="bold",
        aria=True,
    )
    return name.encode(text="lines:N", description="name:N") + _room(-4 * LINE_HEIGHT)


def _offers() -> Any:
    """The next best matches, under the map."""
    top, spacing = HEIGHT + 56, 28
    label = rows(
        1,
        label=f"length(matches) > {N_OFFERS + 1}"
        f" ? 'Other matches ({N_OFFERS} of ' + (length(matches) - 1) + '):'"
        " : 'Other matches:'",
    ).transform_filter("length(matches) > 1")
    offers = (
        rows(N_OFFERS)
        .transform_filter("datum.i + 1 < length(matches)")
        .transform_calculate(
            title="titles[indexof(lines, matches[datum.i + 1])]",
            lines=wrapped("datum.title", LINE),
        )
    )
    return alt.layer(
        label.mark_text(align="left", x=0, y=top, aria=True).encode(
            text="label:N", description="label:N"
        ),
        offers.mark_text(
            align="left",
            x=0,
            y=alt.expr(f"{top + 20} + {spacing} * datum.i"),
            lineHeight=12,
            color=BLUE,
            cursor="pointer",
            aria=True,
        ).encode(text="lines:N", description="title:N"),
        _room(top + 4 + spacing * N_OFFERS),
    )


def _room(y: int) -> Any:
    """Nothing to see. It keeps the figure's height steady as the reader types."""
    return rows(1).mark_text(x=0, y=y, text=".", opacity=0)


def _list(neighbours: alt.Chart, n_neighbours: int) -> Any:
    lines = neighbours.transform_calculate(
        lines=wrapped("datum.title", LINE), correlation="likeness[film][datum.i]"
    ).encode(
        alt.Y("number:O", axis=None).scale(domain=list(range(1, n_neighbours + 1)))
    )
    title = heading(
        "'Its neighbours'",
        "'the films that the same people like,'",
        "'judged in all directions (dark dots on the map)'",
    )
    return alt.layer(
        lines.mark_bar(color=BLUE, height=6, yOffset=12).encode(
            alt.X("correlation:Q", scale=fixed(0, 1), title="correlation of tastes")
        ),
        lines.mark_text(
            align="left",
            x=0,
            dy=alt.expr("14 - 12 * length(datum.lines)"),
            lineHeight=12,
            cursor="pointer",
            aria=True,
        ).encode(text="lines:N", description="title:N"),
        title,
    )
