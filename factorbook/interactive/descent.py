"""Chapter 4: learning curves, for each learning rate and penalty."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from factorbook.plots import BLUE, GREY, ORANGE, RED
from .figure import Figure, choice, derived, fixed, heading, numbers, rows

CURVES = ["training", "validation"]


def learning_curves(
    runs: Mapping[tuple[float, float], pd.DataFrame | None],
    baseline: float,
    rate: float,
    penalty: float,
) -> Figure:
    """Draw one run's curves beside the last validation RMSE of every run.

    Parameters
    ----------
    runs : dict from (rate, penalty) to a DataFrame, or to None if it diverged
        Each has the columns `training` and `validation`, and a row for each epoch.
    baseline : float
        The RMSE to beat.
    rate, penalty : float
        Where the controls start.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from factorbook import interactive
    >>> run = pd.DataFrame({"training": [1.0, 0.8], "validation": [1.0, 0.9]})
    >>> interactive.learning_curves({(0.1, 5): run, (1, 5): None}, 0.95, 0.1, 5)
    A figure with controls
    """
    rates, penalties = (sorted(set(values)) for values in zip(*runs, strict=True))
    n_epochs = max(len(run) for run in runs.values() if run is not None)
    curves = np.full((len(rates), len(penalties), len(CURVES), n_epochs), np.nan)
    for (its_rate, its_penalty), run in runs.items():
        if run is not None:
            curves[rates.index(its_rate), penalties.index(its_penalty)] = run[CURVES].T
    rate_names, penalty_names = ([f"{x:g}" for x in xs] for xs in (rates, penalties))
    parameters = [
        choice("rate", "learning rate η", rate_names, f"{rate:g}"),
        choice("penalty", "penalty on the factors", penalty_names, f"{penalty:g}"),
        alt.param("rates", rate_names),
        alt.param("penalties", penalty_names),
        numbers("curves", curves),
        *derived(run="curves[rate][penalty]", score="peek(run[1])"),
    ]
    return Figure(
        [_curves(curves, baseline), _scores(rate_names, penalty_names, baseline)],
        parameters,
    )


def _curves(curves: np.ndarray, baseline: float) -> Any:
    n_epochs = curves.shape[-1]
    ends = curves[..., -1]
    y = alt.Y("RMSE:Q", scale=fixed(np.nanmin(ends) - 0.02, np.nanmax(ends) + 0.05))
    lines = rows(
        2 * n_epochs,
        curve=f"{CURVES}[datum.i % 2]",
        epoch="floor(datum.i / 2) + 1",
        RMSE="run[datum.i % 2][datum.epoch - 1]",
    )
    title = heading(
        "isValid(score) ? 'Validation RMSE ' + format(score, '.3f') : 'Diverged'",
        "'rate ' + rates[rate] + ', penalty ' + penalties[penalty]",
        f"'dotted: the baseline, {baseline:.3f}'",
    )
    return alt.layer(
        lines.mark_line(clip=True).encode(
            alt.X("epoch:Q", scale=fixed(1, n_epochs)),
            y,
            alt.Color("curve:N").scale(domain=CURVES, range=[BLUE, ORANGE]),
            alt.StrokeDash("curve:N").scale(domain=CURVES, range=[[6, 3], [1, 0]]),
        ),
        rows(1, RMSE=baseline).mark_rule(color=GREY, strokeDash=[2, 2]).encode(y),
        title,
    )


def _scores(rates: list[str], penalties: list[str], baseline: float) -> Any:
    cells = rows(
        len(rates) * len(penalties),
        r=f"datum.i % {len(rates)}",
        p=f"floor(datum.i / {len(rates)})",
        rate="rates[datum.r]",
        penalty="penalties[datum.p]",
        score="peek(curves[datum.r][datum.p][1])",
        gain=f"isValid(datum.score) ? {baseline} - datum.score : -1",
        label="isValid(datum.score) ? format(datum.score, '.3f') : '×'",
    ).encode(
        alt.X("rate:O", title="learning rate η").scale(domain=rates).axis(labelAngle=0),
        alt.Y("penalty:O", title="penalty on the factors").scale(
            domain=penalties[::-1]
        ),
    )
    shades = alt.Scale(
        domain=[-0.08, 0, 0.04],
        range=["#f3c26b", "white", "#7cc0ea"],
        clamp=True,
        interpolate="rgb",
    )
    title = heading(
        "'Where every run ends'",
        "'blue beats the baseline, and orange loses'",
        "'× diverged'",
    )
    return alt.layer(
        cells.mark_rect().encode(color=alt.Color("gain:Q", scale=shades, legend=None)),
        cells.mark_text(fontSize=11).encode(text="label:N"),
        cells.transform_filter("datum.r == rate && datum.p == penalty").mark_rect(
            filled=False, stroke=RED, strokeWidth=3
        ),
        title,
    )
