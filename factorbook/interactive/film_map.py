"""Chapter 12: a map of films, with each one's neighbours and its uncertainty."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
from scipy import stats

from factorbook.arrays import Floats
from factorbook.interactive.figure import (
    WIDTH,
    Figure,
    derived,
    fixed,
    heading,
    numbers,
    rows,
)
from factorbook.plots import BLUE, RED, SKY

# A two-dimensional Normal has 90% of its mass within this many standard deviations.
RADIUS = float(np.sqrt(stats.chi2(2).ppf(0.9)))


def film_map(
    titles: Sequence[str],
    counts: Sequence[int],
    draws: Floats,
    similarity: Floats,
    search: str,
    n_neighbours: int = 6,
) -> Figure:
    """Draw every film, and pick out the first whose title contains the search.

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
        alt.param("spellings", "\n".join(map(_spellings, titles))),
        numbers("counts", counts),
        numbers("places", places, 3),
        numbers("rings", rings[:, [0, 1, 1], [0, 0, 1]], 3),
        numbers("nearest", nearest),
        numbers("likeness", np.take_along_axis(alike, nearest, axis=1), 2),
        *derived(
            found="indexof(spellings, lower(trim(search)))",
            film="length(split(slice(spellings, 0, max(found, 0)), '\\n')) - 1",
        ),
    ]
    neighbours = rows(
        nearest.shape[1],
        other="nearest[film][datum.i]",
        x="places[datum.other][0]",
        y="places[datum.other][1]",
        number="datum.i + 1",
    ).transform_filter("found >= 0")
    return Figure(
        [_map(places, neighbours), _list(neighbours, nearest.shape[1])],
        parameters,
    )


def _spellings(title: str) -> str:
    """So that "amelie" finds Amélie."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "\t".join(dict.fromkeys([title, plain])).lower()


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
    ).transform_filter("found >= 0")
    chosen = films.transform_filter("found >= 0 && datum.i == film")
    title = heading(
        "found < 0 ? 'No title on the map has those letters' : titles[film]",
        f"found < 0 ? 'It has the {len(places):,} most-rated films.'"
        " : counts[film] + ' ratings'",
        "found < 0 ? ' ' : 'ring: where it lies, with 90% probability'",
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
        title,
    )


def _list(neighbours: alt.Chart, n_neighbours: int) -> Any:
    lines = neighbours.transform_calculate(
        title="titles[datum.other]", correlation="likeness[film][datum.i]"
    ).encode(
        alt.Y("number:O", axis=None).scale(domain=list(range(1, n_neighbours + 1)))
    )
    title = heading(
        "'Its neighbours'",
        "'the films that the same people like,'",
        "'judged in all directions (dark dots on the map)'",
    )
    return alt.layer(
        lines.mark_bar(color=BLUE, height=7, yOffset=9).encode(
            alt.X("correlation:Q", scale=fixed(0, 1), title="correlation of tastes")
        ),
        lines.mark_text(
            align="left", x=0, dy=-4, fontSize=12, limit=WIDTH, aria=True
        ).encode(text="title:N", description="title:N"),
        title,
    )
