"""Chapter 6: who reacts to a screen, and what a reaction means."""

from collections.abc import Callable
from typing import Any

import altair as alt

from factorbook.interactive.figure import (
    HEIGHT,
    WIDTH,
    Figure,
    derived,
    fixed,
    heading,
    rows,
    slider,
)
from factorbook.plots import BLUE, RED

SCREENED = 100_000
MOST_REACTIVE = 3000  # at the ends of the sliders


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
    sliders = [
        slider("cases", "prevalence, per 10,000", round(prevalence * 1e4), 1, 200),
        slider("caught", "sensitivity, %", round(sensitivity * 100), 50, 100),
        slider(
            "cleared",
            "specificity, %",
            round(100 - false_positive_rate * 100, 2),
            99,
            100,
            0.01,
        ),
    ]
    prior, hit, false_hit = sliders[0] / 1e4, sliders[1] / 100, 1 - sliders[2] / 100
    values = derived(
        answer=posterior(prior, hit, false_hit),
        n_true=alt.expr.round(SCREENED * prior * hit),
        n_false=alt.expr.round(SCREENED * (1 - prior) * false_hit),
        across=f"ceil(sqrt(max(n_true + n_false, 150) * {WIDTH / HEIGHT})) + 1",
        gap=f"{WIDTH} / across",
    )
    curve = rows(
        101,
        prevalence="pow(10, datum.i / 25 - 5)",
        posterior=posterior(alt.datum.prevalence, hit, false_hit),
    )
    return Figure([_people(), _posterior(curve, prior)], [*sliders, *values])


def _people() -> Any:
    kinds = ["infected", "not infected"]
    title = heading(
        "format(n_true + n_false, ',') + ' reactive screens'",
        f"'among {SCREENED:,} people tested:'",
        "format(n_true, ',') + ' infected and ' + format(n_false, ',') + ' not'",
    )
    return (
        rows(
            MOST_REACTIVE,
            x="(datum.i % across + 0.5) * gap",
            y="(floor(datum.i / across) + 0.5) * gap",
            kind=f"{kinds}[datum.i < n_true ? 0 : 1]",
        )
        .transform_filter("datum.i < n_true + n_false")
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
        "'prevalence ' + cases + ' in 10,000,'",
        "'sensitivity ' + caught + '%, specificity ' + cleared + '%'",
    )
    return alt.layer(
        curve.mark_line(color=BLUE).encode(*axes),
        here.mark_circle(color=RED, size=120, opacity=1).encode(*axes),
        title,
    )
