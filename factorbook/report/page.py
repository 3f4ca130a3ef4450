"""Filling in the report's page."""

from typing import Any

from factorbook.common.templates import TEMPLATES
from . import findings
from .findings import N_SHOWN, Finding, Unit
from .lists import LENGTH, ShownLists, try_lists
from .predictions import FAILURES, Comparison, comparing
from .privacy import Aliases
from .study import Study


def render_report(study: Study, name: str) -> str:
    """Return one self-contained HTML page."""
    rows, aliases = study.rows, Aliases(study.table)
    with comparing(study) as compared:
        try:
            trial = try_lists(study)
            lists = ShownLists(study, trial, compared(), aliases)
            of_lists = findings.of_lists(study, trial)
        except FAILURES as error:
            lists, trial = None, None
            of_lists = Finding("No lists could be made.", str(error))
        has_ratings = study.kind == "ratings"
        about_ratings, found = _ratings(study, compared()) if has_ratings else ({}, [])
    popular = findings.most_chosen(rows)
    if study.kind != "ratings" and len(popular):
        title, n_users = study.names_of(popular.index)[0], rows["user"].nunique()
        detail = f"{popular.iloc[0]:,} of the {n_users:,} people chose it."
        found.append(Finding(f"Most chosen: {title}", detail))
    found.append(of_lists)

    # Every value passes through `finalize`, so no part of the page can miss the rule.
    template = TEMPLATES.overlay(finalize=aliases.hide).get_template("report/page.html")
    numbered = aliases.numbered & {*(lists.of_user if lists else ())}
    return template.render(
        name=name,
        study=study,
        rows=rows,
        findings=found,
        rated=about_ratings,
        popular=popular,
        per_user=findings.size_bars(rows["user"]),
        per_item=findings.size_bars(rows["item"]),
        outliers=study.table[study.is_outlier],
        trial=trial,
        shown=lists,
        favourites=findings.favourites(rows, numbered),
        length=LENGTH,
    )


def _ratings(
    study: Study, comparison: Comparison | None
) -> tuple[dict[str, Any], list[Finding]]:
    """Return what the page shows only for ratings, and the findings from it."""
    unit = Unit(study.rows["rating"])
    items, least = findings.item_table(study.rows)
    parts = {
        "unit": unit,
        "comparison": comparison,
        "least": least,
        "best": items.nlargest(N_SHOWN, "mean"),
        "divisive": items[items["spread"] > 0].nlargest(N_SHOWN, "spread"),
        "bars": findings.rating_bars(study.rows["rating"]),
    }
    return parts, [
        *findings.of_items(study, items, unit),
        findings.of_predictions(study, comparison, unit),
    ]
