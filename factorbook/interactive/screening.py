"""Chapter 6: who reacts to a screen, and what a reaction means."""

from collections.abc import Callable
from typing import Any

import altair as alt

from factorbook.plots import BLUE, RED
from .figure import (
    HEIGHT,
    WIDTH,
    Figure,
    derived,
    fixed,
    heading,
    numbers,
    rows,
    slider,
)

SCREENED = 100_000
MOST_DOTS = 3000  # with more people than this, a dot stands for ten
# The prevalences on the slider, per 10,000. Even steps could not span them.
STOPS = [
    0.1, 0.2, 0.5, *range(1, 30), *range(30, 100, 5), *range(100, 500, 50),
    *range(500, 1001, 100),
]  # fmt: skip


def screening(
    posterior: Callable[[Any, Any, Any], Any],
    prevalence: float,
    sensitivity: float,
    false_positive_rate: float,
) -> Figure:
    """Draw the people with a reactive screen, and the posterior against prevalence.

    Parameters
    ----------
    posterior : function of the three chances below
        It is called with the sliders in place of numbers, so it may use only + − ×
        and ÷.
    prevalence, sensitivity, false_positive_rate : float
        Where the sliders start.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from factorbook import interactive
    >>> def posterior(prior, hit, false_alarm):
    ...     return prior * hit / (prior * hit + (1 - prior) * false_alarm)
    >>> interactive.screening(posterior, 0.0003, 0.99, 0.001)
    A figure with controls
    """
    start = round(prevalence * 1e4, 6)
    stops = sorted({*STOPS, start})
    sliders = [
        slider("stop", "prevalence, per 10,000", stops.index(start), 0, len(stops) - 1),
        slider("caught", "sensitivity, %", round(sensitivity * 100, 1), 40, 100, 0.5),
        slider(
            "cleared",
            "specificity, %",
            round(100 - false_positive_rate * 100, 2),
            99,
            100,
            0.01,
        ),
    ]
    (cases,) = derived(cases="stops[stop]")
    prior, hit, false_hit = cases / 1e4, sliders[1] / 100, 1 - sliders[2] / 100
    values = derived(
        answer=posterior(prior, hit, false_hit),
        n_true=alt.expr.round(SCREENED * prior * hit),
        n_false=alt.expr.round(SCREENED * (1 - prior) * false_hit),
        per_dot=f"n_true + n_false > {MOST_DOTS} ? 10 : 1",
        n_dots="round((n_true + n_false) / per_dot)",
        across=f"ceil(sqrt(max(n_dots, 150) * {WIDTH / HEIGHT})) + 1",
        gap=f"{WIDTH} / across",
    )
    curve = rows(
        101,
        prevalence="pow(10, datum.i / 25 - 5)",
        posterior=posterior(alt.datum.prevalence, hit, false_hit),
    )
    figure = Figure(
        [_people(), _posterior(curve, prior)],
        [*sliders, numbers("stops", stops, 6), cases, *values],
    )
    figure.spec["params"][0]["bind"]["data-reading"] = "cases"
    return figure


def _people() -> Any:
    kinds = ["infected", "not infected"]
    title = heading(
        "format(n_true + n_false, ',') + ' reactive screens'",
        f"'among {SCREENED:,} people tested' + (per_dot > 1 ? ', ten to a dot:' : ':')",
        "format(n_true, ',') + ' infected and ' + format(n_false, ',') + ' not'",
    )
    return (
        rows(
            MOST_DOTS,
            x="(datum.i % across + 0.5) * gap",
            y="(floor(datum.i / across) + 0.5) * gap",
            kind=f"{kinds}[datum.i < round(n_true / per_dot) ? 0 : 1]",
        )
        .transform_filter("datum.i < n_dots")
        .mark_point(size=alt.expr("0.45 * gap * gap"), opacity=1, strokeWidth=1)
        .encode(
            alt.X("x:Q", scale=None, axis=None),
            alt.Y("y:Q", scale=None, axis=None),
            color=alt.Color("kind:N").scale(domain=kinds, range=[RED, BLUE]),
            fill=alt.Fill("kind:N").scale(domain=kinds, range=[RED, "white"]),
        )
    ) + title


def _posterior(curve: alt.Chart, prior: object) -> Any:
    axes = (
        alt.X("prevalence:Q", scale=fixed(1e-5, 0.1, type="log")).axis(
            values=[1e-5, 1e-4, 1e-3, 0.01, 0.1], format="~f"
        ),
        alt.Y("posterior:Q", scale=fixed(0, 1)),
    )
    here = rows(1, prevalence=prior, posterior="answer")
    title = heading(
        "'P(infected | reactive screen) = ' + format(answer, '.3f')",
        "'prevalence ' + format(cases, ',') + ' in 10,000,'"
        " + ' or 1 in ' + format(1e4 / cases, ',.0f') + ','",
        "'sensitivity ' + caught + '%, specificity ' + cleared + '%'",
    )
    return alt.layer(
        curve.mark_line(color=BLUE).encode(*axes),
        here.mark_circle(color=RED, size=120, opacity=1).encode(*axes),
        title,
    )
