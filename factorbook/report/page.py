"""Filling in the report's page."""

from typing import Any

import pandas as pd

from factorbook.progress_bars import progress
from factorbook.report import findings, standouts
from factorbook.report.findings import Finding, Unit
from factorbook.report.list_trial import LENGTH, try_lists
from factorbook.report.lists import FileLists
from factorbook.report.predictions import FAILURES, compare_models
from factorbook.report.standouts import N_SHOWN
from factorbook.report.study import Study
from factorbook.web_pages import TEMPLATES

MOST_LISTS = 300


def render_report(study: Study, name: str) -> str:
    """Return one self-contained HTML page."""
    rows = study.rows
    about_ratings, found = _ratings(study) if study.kind == "ratings" else ({}, [])
    popular = standouts.most_chosen(rows)
    if study.kind != "ratings" and len(popular):
        headline = f"Most chosen: {study.names_of(popular.index)[0]}."
        detail = (
            f"{popular.iloc[0]:,} of the {rows['user'].nunique():,} people chose it."
        )
        found.append(Finding(headline, detail))
    try:
        lists, trial = FileLists(study), try_lists(study)
    except FAILURES as error:
        shown, trial = {}, None
        found.append(Finding("No lists could be made.", str(error)))
    else:
        users = progress(_listed_users(rows), "lists")
        shown = {user: lists.for_user(user, LENGTH) for user in users}
        found.append(findings.of_lists(trial, lists.club.is_personal_))

    return TEMPLATES.get_template("report/page.html").render(
        name=name,
        study=study,
        rows=rows,
        findings=found,
        rated=about_ratings,
        popular=popular,
        per_user=standouts.size_bars(rows["user"]),
        per_item=standouts.size_bars(rows["item"]),
        outliers=study.table[study.is_outlier],
        trial=trial,
        lists=shown,
        length=LENGTH,
    )


def _ratings(study: Study) -> tuple[dict[str, Any], list[Finding]]:
    """Return what the page shows only for ratings, and the findings from it."""
    unit, comparison = Unit(study.rows["rating"]), compare_models(study)
    items, least = standouts.item_table(study.rows)
    parts = {
        "unit": unit,
        "comparison": comparison,
        "least": least,
        "best": items.nlargest(N_SHOWN, "mean"),
        "divisive": items[items["spread"] > 0].nlargest(N_SHOWN, "spread"),
        "bars": standouts.rating_bars(study.rows["rating"]),
    }
    return parts, [
        *findings.of_items(study, items, unit),
        findings.of_predictions(study, comparison, unit),
    ]


def _listed_users(rows: pd.DataFrame) -> list[str]:
    """Return everyone or, if they are many, a busy, a typical and a quiet user."""
    counts = rows["user"].value_counts()
    if len(counts) > MOST_LISTS:
        return [counts.index[int(len(counts) * share)] for share in (0.1, 0.5, 0.9)]
    return sorted(
        counts.index, key=lambda u: u.zfill(20) if u.isdecimal() else u.casefold()
    )
