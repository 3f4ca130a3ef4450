"""Chapter 6: prior, likelihood and posterior, as the votes come in."""

from collections.abc import Callable
from typing import Any

import altair as alt
import numpy as np

from factorbook.common.arrays import Floats
from factorbook.plots import BLUE, GREEN, GREY, ORANGE
from .figure import Figure, derived, fixed, heading, numbers, rows, slider, source

BELLS = ["prior", "likelihood", "posterior"]
Z_90 = 1.645  # standard deviations to either end of a 90% interval


def belief_after_votes(
    update: Callable[[Any, Any, Any], tuple[Any, Any]], votes: Floats, tau_0: float
) -> Figure:
    """Draw the three bells after some of a film's votes, and the way there.

    Parameters
    ----------
    update : function of (total, n, tau_0)
        It returns the posterior's mean and precision. It is called with the sliders
        in place of numbers, so it may use only + − × and ÷.
    votes : array
    tau_0 : float
        The prior's precision, where its slider starts.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from factorbook import interactive
    >>> def update(total, n, tau_0):
    ...     return (3.5 * tau_0 + total) / (tau_0 + n), tau_0 + n
    >>> interactive.belief_after_votes(update, [5, 4, 4.5], tau_0=4)
    A figure with controls
    """
    seen = slider("seen", "votes seen", min(3, len(votes)), 0, len(votes))
    firmness = slider("firmness", "prior precision τ₀", tau_0, 1, 40)
    totals = numbers("totals", np.append(0, np.cumsum(votes)))
    (total,) = derived(total="totals[seen]")

    # With no votes the posterior is the prior, and with no prior it is the likelihood.
    bells = (
        update(0, 0, firmness),
        update(total, seen, 0),
        update(total, seen, firmness),
    )
    values = derived(
        means=f"[{', '.join(source(mean) for mean, _ in bells)}]",
        precisions=f"[{', '.join(source(precision) for _, precision in bells)}]",
        reach=f"{Z_90} / sqrt(precisions[2])",
    )
    mean, precision = update(alt.datum.total, alt.datum.i, firmness)
    history = rows(
        len(votes) + 1,
        total="totals[datum.i]",
        vote="datum.i ? datum.total - totals[datum.i - 1] : null",
        mean=mean,
        low=mean - Z_90 / alt.expr.sqrt(precision),
        high=mean + Z_90 / alt.expr.sqrt(precision),
    ).transform_filter("datum.i <= seen")
    return Figure(
        [_bells(), _history(history, len(votes))],
        [seen, firmness, totals, total, *values],
    )


def _bells() -> Any:
    title = heading(
        "'Posterior mean ' + format(means[2], '.2f')",
        "'90% interval ' + format(means[2] - reach, '.2f')"
        " + ' to ' + format(means[2] + reach, '.2f')",
        "'precision ' + precisions[0] + ' + ' + precisions[1] + ' = ' + precisions[2]",
    )
    return (
        rows(
            3 * 251,
            which="datum.i % 3",
            bell=f"{BELLS}[datum.which]",
            theta="1.5 + floor(datum.i / 3) / 50",
            density="densityNormal(datum.theta, means[datum.which],"
            " 1 / sqrt(precisions[datum.which]))",
        )
        .transform_filter("precisions[datum.which] > 0")
        .mark_line()
        .encode(
            alt.X("theta:Q", scale=fixed(1.5, 6.5), title="θ, the true mean rating"),
            alt.Y("density:Q").axis(format=".1f"),
            alt.Color("bell:N").scale(domain=BELLS, range=[BLUE, ORANGE, GREEN]),
            alt.StrokeDash("bell:N").scale(
                domain=BELLS, range=[[6, 3], [2, 2], [1, 0]]
            ),
        )
    ) + title


def _history(history: alt.Chart, n_votes: int) -> Any:
    x = alt.X("i:Q", scale=fixed(0, n_votes), title="votes seen")

    def y(column: str) -> alt.Y:
        return alt.Y(f"{column}:Q", scale=fixed(0.5, 5.5), title="stars")

    title = heading(
        "seen + (seen == 1 ? ' vote' : ' votes')"
        " + (seen ? ', averaging ' + format(means[1], '.2f') : '')",
        "'dots: the votes'",
        "'line and band: posterior mean and 90% interval'",
    )
    return alt.layer(
        history.mark_area(color=GREEN, opacity=0.25).encode(x, y("low"), y2="high:Q"),
        history.mark_line(color=GREEN).encode(x, y("mean")),
        history.mark_circle(color=GREY, opacity=1).encode(x, y("vote")),
        title,
    )
