"""Chapter 8: a Metropolis chain, one proposal at a time."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from factorbook.plots import BLUE, GREEN, RED, SKY
from .figure import Figure, choice, derived, fixed, heading, numbers, rows, slider

COLUMNS = ["before", "proposal", "chance", "after"]
N_BINS = 30


def metropolis_walk(
    walks: Mapping[float, pd.DataFrame], density: pd.Series, size: float, step: int
) -> Figure:
    """Draw one step on the hill, the histogram so far, and the trace so far.

    Parameters
    ----------
    walks : dict from a step size to a DataFrame
        It has a row for each step, with the position `before` it, the `proposal`, its
        `chance` of being accepted and the position `after`.
    density : Series
        The exact posterior, indexed by an even grid.
    size, step : where the controls start

    Returns
    -------
    Figure

    References
    ----------
    Metropolis and others (1953), *Equation of state calculations by fast computing
    machines*.

    Examples
    --------
    >>> import pandas as pd
    >>> from factorbook import interactive
    >>> step = {"before": [3], "proposal": [4], "chance": [1], "after": [4]}
    >>> density = pd.Series([0.2, 0.6, 0.2], [3, 4, 5])
    >>> interactive.metropolis_walk({1: pd.DataFrame(step)}, density, size=1, step=1)
    A figure with controls
    """
    table = np.array([walk[COLUMNS] for walk in walks.values()], dtype=float)
    accepted = table[..., 3] != table[..., 0]
    low, high = density.index[[0, -1]]
    parameters = [
        choice("size", "step size", [f"{s:g}" for s in walks], f"{size:g}"),
        slider("step", "step", step, 1, table.shape[1]),
        numbers("sizes", list(walks)),
        numbers("walks", table, 3),
        numbers("moves", accepted.cumsum(axis=1)),
        numbers("heights", density),
        *derived(
            walk="walks[size]",
            now="walk[step - 1]",
            moved="moves[size][step - 1] > (step > 1 ? moves[size][step - 2] : 0)",
        ),
    ]
    return Figure([_hill(density), _trace(table.shape[1], low, high)], parameters)


def _steps_so_far(n_steps: int, **columns: str) -> alt.Chart:
    return rows(n_steps, **columns).transform_filter("datum.i < step")


def _hill(density: pd.Series) -> Any:
    low, high = density.index[[0, -1]]
    spacing, width = (high - low) / (len(density) - 1), (high - low) / N_BINS
    x = alt.X("theta:Q", scale=fixed(low, high), title="θ (stars)")
    y = alt.Y("density:Q", scale=fixed(0, 1.5 * density.max()))
    bars = (
        rows(
            N_BINS,
            theta=f"{low} + datum.i * {width}",
            end=f"datum.theta + {width}",
            after="pluck(slice(walk, 0, step), '3')",
        )
        .transform_flatten(["after"])
        .transform_filter("datum.theta <= datum.after && datum.after < datum.end")
        .transform_aggregate(n="count()", groupby=["theta", "end"])
        .transform_calculate(density=f"datum.n / step / {width}")
    )
    hill = rows(
        len(density), theta=f"{low} + datum.i * {spacing}", density="heights[datum.i]"
    )
    kinds = ["from here", "accepted", "rejected"]
    ends = rows(
        2,
        theta=f"clamp(now[datum.i], {low}, {high})",
        density=f"heights[round((datum.theta - {low}) / {spacing})]",
        kind=f"{kinds}[datum.i ? (moved ? 1 : 2) : 0]",
    )
    title = heading(
        "'Step ' + step + (moved ? ': accepted' : ': rejected')",
        "'from ' + format(now[0], '.2f') + ', proposing ' + format(now[1], '.2f')"
        f" + (inrange(now[1], [{low}, {high}]) ? '' : ', off the chart')",
        "'chance of accepting ' + format(now[2], '.2f')",
    )
    return alt.layer(
        bars.mark_rect(color=SKY, opacity=0.6, clip=True).encode(
            x, y, x2="end:Q", y2=alt.datum(0)
        ),
        hill.mark_line(color="black", strokeWidth=1.5).encode(x, y),
        ends.mark_point(filled=True, size=130, opacity=1).encode(
            x,
            y,
            alt.Color("kind:N").scale(domain=kinds, range=["black", GREEN, RED]),
            alt.Shape("kind:N").scale(
                domain=kinds, range=["circle", "triangle-up", "cross"]
            ),
        ),
        title,
    )


def _trace(n_steps: int, low: float, high: float) -> Any:
    steps = _steps_so_far(
        n_steps,
        step="datum.i + 1",
        proposal="walk[datum.i][1]",
        after="walk[datum.i][3]",
    ).encode(alt.X("step:Q", scale=fixed(0, n_steps)))

    def y(column: str) -> alt.Y:
        return alt.Y(f"{column}:Q", scale=fixed(low, high), title="θ (stars)")

    rejected = steps.transform_filter("datum.proposal != datum.after")
    title = heading(
        "format(moves[size][step - 1] / step, '.0%') + ' accepted so far'",
        "'step size ' + sizes[size]",
        "'crosses: rejected proposals'",
    )
    return alt.layer(
        rejected.mark_point(
            shape="cross", color=RED, filled=True, size=22, clip=True
        ).encode(y("proposal")),
        steps.mark_line(color=BLUE, strokeWidth=1.3, clip=True).encode(y("after")),
        title,
    )
