"""Chapter 15: pick some films, and get a list with reasons.

`book/_static/picker.js` makes the same list in the browser.
"""

from base64 import b64encode
from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import vl_convert

from factorbook.common.arrays import Floats
from factorbook.plots import BLUE, GREY
from .figure import VEGA_LITE

# Only the site's build knows this type, so all else falls back on the PNG.
MIME_TYPE = "application/vnd.factorbook.picker+json"
N_FILMS, N_REASONS = 10, 2
LEAST_SHARE = 0.5  # of the first reason, for a second to be worth naming


def film_picker(weights: pd.DataFrame, liked: Sequence[str] = ()) -> "FilmPicker":
    """List ten films for someone who likes these, and say why each is there.

    A film's score is the sum of the liked films' weights on it. Its reasons are the
    one that added most, and the next if it added over half as much. On the site the
    reader picks the films. Elsewhere, JupyterLab included, it is a still picture.

    Parameters
    ----------
    weights : DataFrame of shape (films, films)
        `weights.loc[j, l]` is what liking j adds to the score of l. Both axes have
        the same titles, the most-rated first, which is also how ties are broken.
    liked : list of str
        The titles that are picked at the start.

    Returns
    -------
    FilmPicker
        Make it a cell's last expression to show it.

    Examples
    --------
    >>> import pandas as pd
    >>> from factorbook import interactive
    >>> titles = ["Up", "Jaws", "Alien"]
    >>> rows = [[0, -0.1, 0.1], [-0.1, 0, 0.4], [0.1, 0.3, 0]]
    >>> interactive.film_picker(pd.DataFrame(rows, titles, titles), liked=["Jaws"])
    1. Alien, because you like Jaws
    2. Up
    """
    if not (weights.index.equals(weights.columns) and weights.index.is_unique):
        raise ValueError(
            "weights must have the same titles on both axes, in the same order, "
            "and none twice."
        )
    values = weights.to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise ValueError("weights has a missing or infinite value.")
    if isinstance(liked, str):
        raise ValueError(f"liked must be a list of titles, such as [{liked!r}].")
    for title in liked:
        if title not in weights.index:
            raise ValueError(f"The liked film {title!r} is not among those given.")
    picks = [weights.index.get_loc(title) for title in dict.fromkeys(liked)]
    return FilmPicker([str(title) for title in weights.index], values, picks)


class FilmPicker:
    """What `film_picker` returns. Inside it, a film is a position in `titles`."""

    def __init__(self, titles: list[str], weights: Floats, picks: list[int]) -> None:
        self.titles, self.weights, self.picks = titles, weights, picks

    def ranking(self) -> list[tuple[int, list[int]]]:
        """Return the listed films, best first, each with its reasons."""
        added = self.weights[self.picks]  # (picks, films)
        order = np.argsort(-added.sum(axis=0), kind="stable")
        ranking = []
        for film in order[~np.isin(order, self.picks)][:N_FILMS]:
            most = np.argsort(-added[:, film], kind="stable")[:N_REASONS]
            least = LEAST_SHARE * added[:, film].max(initial=0)
            reasons = [self.picks[n] for n in most if added[n, film] > least]
            ranking.append((int(film), reasons))
        return ranking

    def still(self) -> bytes:
        """Return a PNG of the list."""
        liked = ", ".join(self.titles[film] for film in self.picks)
        heading = f"If you like {liked}" if liked else "The most-rated films"
        table = pd.DataFrame(self._lines(), columns=["title", "because"])
        rows = alt.Chart(table.reset_index()).encode(alt.Y("index:O", axis=None))
        text: dict[str, Any] = {"align": "left", "fontSize": 13}
        chart = alt.layer(
            rows.mark_text(x=0, dy=-7, **text).encode(text="title:N"),
            rows.mark_text(x=15, dy=8, color=GREY, **text).encode(text="because:N"),
            title=alt.Title(wrap(heading, 80), anchor="start", color=BLUE, fontSize=14),
        ).properties(width=560, height=alt.Step(36), padding=12)
        spec = chart.configure_view(stroke=None).to_dict()
        return vl_convert.vegalite_to_png(spec, VEGA_LITE, scale=1.25)

    def _lines(self) -> list[tuple[str, str]]:
        lines = []
        for place, (film, reasons) in enumerate(self.ranking(), start=1):
            names = " and ".join(self.titles[reason] for reason in reasons)
            because = f"because you like {names}" if reasons else ""
            lines.append((f"{place}. {self.titles[film]}", because))
        return lines

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        picker = {
            "titles": self.titles,
            "picks": self.picks,
            "ranking": self.ranking(),
            # With 16 bits, near ties would reorder about one list in a hundred.
            "weights": b64encode(self.weights.astype("<f4").tobytes()).decode(),
        }
        return {MIME_TYPE: picker, "image/png": b64encode(self.still()).decode()}

    def __repr__(self) -> str:
        return "\n".join(", ".join(filter(None, line)) for line in self._lines())
