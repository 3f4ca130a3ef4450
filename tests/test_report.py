"""The report says what the data supports, and uses only what its tests bear out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from files import FILES
from simulated import club_labels, clubs, planted

import factorbook as fb
from factorbook.report import findings, predictions
from factorbook.report.findings import Unit
from factorbook.report.list_trial import ListTrial, popular_lists
from factorbook.report.predictions import Comparison, compare_models
from factorbook.report.standouts import item_table
from factorbook.report.study import Study
from factorbook.tooling.cli import main

TITLE = "<b>$5 & $x^</b><script>alert(1)</script>\x1b[2J"


def study_of(rows, **options):
    rows = rows.drop(columns="truth", errors="ignore")
    return Study(rows.astype({"user": "str", "item": "str"}), **options)


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(rows, *flags):
        file = rows if isinstance(rows, Path) else Path("mine.csv")
        if file is not rows:
            rows.drop(columns="truth", errors="ignore").to_csv(file, index=False)
        before = file.read_bytes()
        assert main(["report", str(file), "--out", "page.html", *flags]) == 0
        assert file.read_bytes() == before
        return BeautifulSoup(Path("page.html").read_bytes(), "html.parser")

    return report


def headlines(page):
    return [one.text for one in page.select(".verdict strong")]


def lists_on(page):
    return {
        one.h3.text.removeprefix("For ").removeprefix("person "): [
            s.text for s in one.select("span")
        ]
        for one in page.select(".lists section")
    }


def compared(gain, margin, n_test=1000, name="HierarchicalFM"):
    scores = [
        [1.2, -0.2, -0.3, -0.1],
        [1, 0, 0, 0],
        [1 - gain, gain, gain - margin, gain + margin],
    ]
    table = pd.DataFrame(
        scores, ["the mean", "Baseline", name], ["rmse", "gain", "low", "high"]
    )
    return Comparison(n_test, table, None, None, {})


FEW, MANY, THIN = planted(30, 30), planted(120, 90), planted(2000, 1000, 0.003)


@pytest.mark.parametrize(
    ("rows", "comparison", "words", "predictor"),
    [
        (FEW, compared(0.1, 0.02), "clearly better", "HierarchicalFM"),
        (FEW, compared(0.03, 0.02), "Too few", "Baseline"),
        (MANY, compared(0.03, 0.02, 5000, "SgdFM"), "a little better", "SgdFM"),
        (FEW, compared(0, 0.001), "Too few", "Baseline"),
        (THIN, compared(0, 0.001), "Too few", "Baseline"),
        (MANY, compared(0.02, 0.03), "Too few", "Baseline"),
        (MANY, compared(0.0005, 0.0001, 5000), "no better", "Baseline"),
    ],
    ids=range(7),
)
def test_the_verdict_on_predictions(rows, comparison, words, predictor):
    finding = findings.of_predictions(study_of(rows), comparison, Unit(rows["rating"]))
    assert words in finding.headline and comparison.predictor == predictor


@pytest.mark.parametrize(
    ("trial", "words"),
    [
        (None, "Too few"),
        (ListTrial(22, 20, -3, 7, 30, False), "Too few"),
        (ListTrial(20, 20, 0, 0, 30, False), "Too few"),
        (ListTrial(20, 20, -1, 1, 900, False), "no better"),
        (ListTrial(25, 20, 1, 9, 30, False), "Personal lists beat"),
    ],
)
def test_the_verdict_on_lists(trial, words):
    assert words in findings.of_lists(study_of(FEW), trial).headline


def test_a_small_file_has_every_pair_held_out_once_and_a_large_one_a_fifth():
    study = study_of(pd.concat([clubs()] * 2, ignore_index=True))
    folds = list(study.folds())
    assert sorted(np.concatenate([test.index for _, test in folds])) == [
        *study.rows.index
    ]
    assert all(train.merge(test).empty for train, test in folds)
    assert study_of(planted(250, 200)).n_folds == 1


def test_one_rave_is_not_the_best_liked_and_a_lead_by_luck_is_called_one():
    stars = {
        "rave": [5],
        "good": [4, 5] * 6,
        "close": [4, 5] * 5 + [4, 4],
        "split": [1, 5] * 6,
    }
    rows = pd.DataFrame(
        [(n, item, r) for item, some in stars.items() for n, r in enumerate(some)],
        columns=["user", "item", "rating"],
    )
    best, divisive = findings.of_items(
        study_of(rows), item_table(rows)[0], Unit(rows["rating"])
    )
    assert best.headline == "Best liked: good" and "luck" in best.detail
    assert divisive.headline == "Most divisive: split" and "luck" not in divisive.detail


def test_the_popular_list_counts_people_who_liked_and_skips_all_that_was_seen():
    rows = pd.DataFrame(
        {
            "user": [*"aabbbccd"],
            "item": [*"xyxyzxzw"],
            "rating": [1, 5, 1, 5, 1, 1, 5, 5],
        }
    )
    assert popular_lists(study_of(rows), rows, rows, ["a", "d"]) == {
        "a": ["w", "z"],
        "d": ["y", "z", "x"],
    }


@pytest.mark.slow
def test_a_class_goes_from_a_form_to_its_films_and_everyones_list(report, one_fold):
    page = report(FILES / "form-export.csv", "--wide")
    rows = fb.read_ratings(FILES / "form-export.csv", layout="wide")
    by_film, lists = rows.groupby("item")["rating"], lists_on(page)
    best, divisive, of_taste, of_lists = headlines(page)
    assert best.endswith(by_film.mean().idxmax()) and divisive.endswith(
        by_film.std().idxmax()
    )
    # Two camps of taste are planted in this simulated class, so it must not deny them.
    assert of_taste.startswith("Too few") and of_lists.startswith("Too few")
    means = rows.groupby("user")["rating"].mean()
    for user, one in zip(lists, page.select(".lists section"), strict=True):
        predicted = map(float, re.findall(r"Predicted (\d\.\d)", one.text))
        assert min(predicted) >= min(means[user], 3) - 0.05
    assert "come from the simple rule" in page.text and "Goes with" not in page.text
    assert set(lists) == set(rows["user"])
    for user, seen in rows.groupby("user")["item"]:
        assert 1 <= len(lists[user]) <= 5 and not {*lists[user]} & {*seen}


@pytest.mark.slow
def test_the_page_is_whole_and_titles_stay_text(report, monkeypatch):
    monkeypatch.setattr("factorbook.report.study.ENOUGH_HELD_OUT", 1)
    rows = planted().assign(title=TITLE, user=lambda t: "<i>" + t["user"].astype(str))
    rows.loc[5, "rating"] = 550
    page = report(rows, "--drop-outliers")
    assert "clearly better" in headlines(page)[2] and "misses by 0.2" in page.text
    assert len(page.select("#models tr")) == 8
    for text in [
        "1 rating far from",
        "550",
        "left out of",
        "at least 90%",
        TITLE,
        "<i>1",
    ]:
        assert text in page.text
    assert not page.select("script, b, i, img")
    assert all(page.select(link["href"]) for link in page.select("a"))


@pytest.mark.slow
def test_lists_that_beat_popularity_are_the_commands_with_titles_from_a_second_file(
    report, one_fold, capsys
):
    club_labels(range(60)).assign(title=[f"Film-{n}" for n in range(60)]).to_csv(
        "films.csv", index_label="id"
    )
    page = report(clubs(), "--items", "films.csv")
    assert headlines(page)[1].startswith("Personal lists beat")
    assert "'club' as attributes" in page.text and not page.select("#models")
    capsys.readouterr()
    assert (
        main(
            ["recommend", "mine.csv", "--user", "4", "-n", "5", "--items", "films.csv"]
        )
        == 0
    )
    printed = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert lists_on(page)["4"] == [row[1] for row in printed]
    assert f"Goes with {printed[0][-1]}," in page.text


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (FEW[:1], [], "Every rating is the same"),
        (FEW[:2], [], "Too few ratings to tell"),
        (
            FEW[:20].assign(rating=[99] + [4, 5] * 9 + [3]),
            ["--keep-outliers"],
            "included in",
        ),
        (
            FEW[:20].assign(rating=[99] + [4, 5] * 9 + [3]),
            ["--unrated", "none"],
            "included in",
        ),
        (FEW[:20].assign(rating=1 + np.arange(20) ** 4), [], "taken as counts"),
        (
            clubs()[:20].assign(plays=0),
            [],
            "No lists could be made. Every count is zero",
        ),
    ],
    ids=range(6),
)
def test_odd_files_get_a_page_that_says_so(rows, flags, words, report):
    assert words in report(rows, *flags).text


def test_one_models_failure_does_not_cost_the_comparison(one_fold, monkeypatch):
    def fail(*_):
        raise MemoryError("It is too large.")

    monkeypatch.setattr(fb.HierarchicalFM, "fit", fail)
    monkeypatch.setattr(predictions, "RIVALS", {"MaskedNMF": fb.MaskedNMF})
    comparison = compare_models(study_of(FEW.eval("rating = rating - 5")))
    assert comparison.failures == {
        "MaskedNMF": "It cannot fit negative ratings.",
        "HierarchicalFM": "It is too large.",
    }
    assert comparison.predictor == "Baseline"
