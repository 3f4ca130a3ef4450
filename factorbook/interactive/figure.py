"""Two panels and their controls, shown as a chart with a still picture behind it."""

import json
from base64 import b64encode
from typing import Any

import altair as alt
import numpy as np
import vl_convert
from numpy.typing import ArrayLike

# JupyterLab draws Vega-Lite 5 by itself, with no network, but not version 6.
MIME_TYPE = "application/vnd.vegalite.v5+json"
SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
VEGA_LITE = "5.21"
WIDTH, HEIGHT = 270, 220  # of one panel, which must fit a phone
LINE_HEIGHT = 16  # of a heading
STILL_IN_A_NOTEBOOK = "*This is a still picture. Run this cell again for its controls.*"
OWN_LEGENDS: Any = dict.fromkeys(
    ["color", "fill", "shape", "strokeDash"], "independent"
)

CONFIG = {
    "view": {"stroke": None},
    "axis": {"grid": False, "labelFontSize": 11, "titleFontSize": 12},
    "axisX": {"titleFontWeight": "normal"},
    "axisY": {"titleFontWeight": "normal"},
    "legend": {"orient": "bottom", "title": None, "labelFontSize": 12, "offset": 8},
    "text": {"fontSize": 12},
    # A screen reader gets the headings. A label on every dot would bury them.
    "mark": {"aria": False},
}


class Figure:
    """A chart with controls. Make it a cell's last expression to show it.

    Parameters
    ----------
    panels : Altair charts, shown two abreast
    parameters : the controls, and any values that the panels read

    Attributes
    ----------
    spec : dict
        Its Vega-Lite.

    Examples
    --------
    >>> import altair as alt
    >>> from factorbook import interactive
    >>> dots = alt.Chart(alt.sequence(0, 5, as_="i")).mark_point().encode(x="i:Q")
    >>> interactive.Figure([dots], []).spec["columns"]
    2
    """

    def __init__(self, panels: list[Any], parameters: list[alt.Parameter]) -> None:
        sized = [panel.properties(width=WIDTH, height=HEIGHT) for panel in panels]
        chart = alt.concat(*sized, columns=2, spacing=24).resolve_scale(**OWN_LEGENDS)
        # `add_params` would take seconds, copying the large arrays again and again.
        chart.params = [parameter.param for parameter in parameters]
        self.spec: dict[str, Any] = chart.to_dict() | {
            "$schema": SCHEMA,
            "config": CONFIG,
            "usermeta": {
                "factorbook": True,
                # JupyterLab's dark theme would put our black words on dark grey.
                "embedOptions": {"renderer": "svg", "actions": False, "theme": None},
            },
        }
        if parameters:
            self.spec["params"] = [
                part for whole in self.spec["params"] for part in _for_jupyterlab(whole)
            ]

    def still(self) -> bytes:
        """Return a PNG of the figure, with its controls at their defaults.

        Returns
        -------
        bytes
        """
        return vl_convert.vegalite_to_png(self.spec, VEGA_LITE, scale=1.25)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        still = b64encode(self.still()).decode()
        # In a notebook that it does not trust, JupyterLab falls back on the Markdown.
        picture = f"![{self!r}](data:image/png;base64,{still})"
        return {
            MIME_TYPE: self.spec,
            "image/png": still,
            "text/markdown": f"{picture}\n\n{STILL_IN_A_NOTEBOOK}",
        }

    def __repr__(self) -> str:
        return "A figure with controls"


def _for_jupyterlab(parameter: dict[str, Any]) -> list[dict[str, Any]]:
    """Widen a slider, which at a browser's 129 pixels would skip values.

    JupyterLab takes no style sheet from a chart. Vega does pass attributes on to an
    input of a type that it does not know, and to a browser "Range" is "range".
    Such an input gives text, and shows no number: `charts.js` adds the `data-reading`.
    """
    name, control = parameter["name"], parameter.get("bind", {})
    if control.get("input") != "range" or not {"min", "max", "step"} <= set(control):
        return [parameter]
    n_steps = round((control["max"] - control["min"]) / control["step"])
    attributes = {
        "input": "Range",
        "style": f"width: {max(n_steps + 20, 420)}px; vertical-align: middle",
        "data-reading": name,
        "data-lm-suppress-shortcuts": "true",  # or the arrow keys would change cell
    }
    return [
        parameter | {"name": f"{name}_slider", "bind": control | attributes},
        {"name": name, "expr": f"toNumber({name}_slider)"},
    ]


def slider(
    name: str, label: str, value: float, low: float, high: float, step: float = 1
) -> alt.Parameter:
    control = alt.binding_range(min=low, max=high, step=step, name=f"{label} ")
    return alt.param(name, value, bind=control)


def choice(name: str, label: str, options: list[Any], value: Any) -> alt.Parameter:
    """Buttons or a menu, whose value is the chosen option's position."""
    if value not in options:
        raise ValueError(f"The {label} {value!r} is not among those given.")
    kind = alt.binding_radio if len(options) < 8 else alt.binding_select
    control = kind(
        options=list(range(len(options))),
        labels=[str(option) for option in options],
        name=f"{label} ",
    )
    return alt.param(name, options.index(value), bind=control)


def numbers(name: str, values: ArrayLike, decimals: int = 4) -> alt.Parameter:
    """An array that expressions can index. NaN becomes null."""
    rounded = np.round(np.asarray(values, dtype=float), decimals)
    return alt.param(name, np.where(np.isnan(rounded), None, rounded).tolist())  # type: ignore[call-overload]


def source(expression: object) -> str:
    """The text of an expression, which may have been made by sums on controls."""
    if isinstance(expression, alt.ParameterExpression):
        return expression.to_dict()["expr"]
    return str(expression)


def replaced(text: str, pattern: str, replacement: str) -> str:
    """An expression for `text` with every match of a JavaScript pattern replaced."""
    quoted = [json.dumps(part, ensure_ascii=False) for part in (pattern, replacement)]
    return f"replace({text}, regexp({quoted[0]}, 'gmu'), {quoted[1]})"


def wrapped(text: str, n_letters: int) -> str:
    """An expression for `text` as an array of lines, broken between words."""
    lines = replaced(text, f"(.{{1,{n_letters}}})( |$)", "$1\n")
    return f"split(trim({lines}), '\\n')"


def derived(**expressions: object) -> list[alt.Parameter]:
    """Values that follow the controls."""
    return [alt.param(name, expr=source(e)) for name, e in expressions.items()]


def rows(count: int, **columns: object) -> alt.Chart:
    """A table of `count` rows, whose columns are expressions in `datum.i`."""
    return alt.Chart(alt.sequence(0, count, as_="i")).transform_calculate(
        **{name: source(e) for name, e in columns.items()}
    )


def heading(headline: str, *details: str) -> Any:
    """The lines above a panel, each an expression. The first is bold."""
    lines = [
        rows(1, line=line)
        .transform_filter("trim(datum.line)")  # a screen reader would stop at a blank
        .mark_text(align="left", x=0, y=LINE_HEIGHT * (n - 3), aria=True)
        .encode(text="line:N", description="line:N")
        for n, line in enumerate([headline, *details])
    ]
    lines[0].mark.fontSize, lines[0].mark.fontWeight = 14, "bold"
    return alt.layer(*lines)


def fixed(low: float, high: float, **settings: Any) -> alt.Scale:
    """A scale that stays still while the controls move."""
    return alt.Scale(domain=[float(low), float(high)], nice=False, **settings)
