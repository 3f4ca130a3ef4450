"""Filling in the report's page."""

import matplotlib as mpl
import pandas as pd

from factorbook.models.gibbs_fm import GibbsFM
from factorbook.plots import STYLE
from factorbook.recommending.lists import recommend
from factorbook.report import figures
from factorbook.report.analysis import (
    IDS,
    compare_models,
    find_outliers,
    fit_or_explain,
    verdict,
)
from factorbook.report.titles import with_titles
from factorbook.web_pages import TEMPLATES


def render_report(ratings: pd.DataFrame, name: str, drop_outliers: bool = False) -> str:
    """Return one self-contained HTML page about what `read_ratings` read."""
    is_outlier = find_outliers(ratings)
    left_out = is_outlier & drop_outliers
    comparison, kept = compare_models(ratings, left_out), ratings[~left_out]
    with mpl.rc_context(STYLE):
        histograms = figures.histograms(kept)
        differences = comparison and figures.differences(comparison.scores)
    model = GibbsFM()
    if kept["rating"].nunique() == 1:
        why_no_lists: str | None = "Every rating is the same, so no item is better."
    else:
        why_no_lists = fit_or_explain(model, kept)
    lists = [] if why_no_lists else _sample_lists(model, kept, ratings)
    most_rated = kept.groupby("item", as_index=False)["rating"].agg(["size", "mean"])

    return TEMPLATES.get_template("report/page.html").render(
        name=name,
        ratings=ratings,
        notes=ratings.attrs.get("notes", []),
        outliers=with_titles(ratings.loc[is_outlier, [*IDS, "rating"]], ratings),
        drop_outliers=drop_outliers,
        most_rated=with_titles(
            most_rated.nlargest(5, "size").rename(columns={"size": "ratings"}), ratings
        ),
        comparison=comparison,
        verdict=verdict(comparison),
        histograms=histograms,
        differences=differences,
        lists=lists,
        why_no_lists=why_no_lists,
    )


def _sample_lists(
    model: GibbsFM, kept: pd.DataFrame, ratings: pd.DataFrame
) -> list[tuple[str, int, pd.DataFrame]]:
    """Return the id, count and list of a busy, a typical and a quiet user."""
    counts = kept["user"].value_counts()
    chosen = counts.iloc[
        sorted({int(len(counts) * share) for share in (0.1, 0.5, 0.9)})
    ]
    return [
        (user, n, with_titles(recommend(model, ratings, user, 5, level=0.9), ratings))
        for user, n in chosen.items()
    ]
