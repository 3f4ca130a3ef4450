"""The report says what the data supports, and uses only what its tests bear out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from files import FILES
from hypothesis import given
from hypothesis import strategies as st
from simulated import IDS, club_labels, clubs, planted

import factorbook as fb
from factorbook.report import findings, predictions
from factorbook.report import lists as list_trial
from factorbook.report.findings import Unit, item_table
from factorbook.report.lists import ListTrial, popular_lists
from factorbook.report.page import render_report
from factorbook.report.predictions import Comparison, compare_models
from factorbook.report.privacy import Aliases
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "said"), [(20_000, "at random"), (None, "next visits")]
)
def test_the_page_says_which_lists_it_tested(step, said, report, one_fold):
    rows = clubs().sample(frac=1, random_state=0)
    place = rows.groupby("user").cumcount()
    rows["timestamp"] = 10**9 + (step * place if step else 10**6 * (place // 4))
    text = report(rows).text
    assert f"{said}, " in text and "Personal lists beat" in text
    assert ("a day or more later" in text) == (not step)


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
            "from 3 to 99 points",
        ),
        (FEW[:20].assign(rating=1 + np.arange(20) ** 4), [], "taken as counts"),
    ],
    ids=range(5),
)
def test_odd_files_get_a_page_that_says_so(rows, flags, words, report):
    assert words in report(rows, *flags).text


@pytest.mark.parametrize("best", ["GibbsFM", "HierarchicalFM"])
def test_the_best_winner_is_quoted_and_makes_the_predictions(best, monkeypatch):
    scores = compared(0.1, 0.02).scores
    scores.loc["GibbsFM"] = scores.loc["HierarchicalFM"]
    scores.loc[best] = [0.72, 0.28, 0.2, 0.36]
    comparison = Comparison(1000, scores, 0.9, 2, {})
    monkeypatch.setattr(
        "factorbook.report.predictions.compare_models", lambda _: comparison
    )
    monkeypatch.setattr("factorbook.report.page.try_lists", lambda _: None)
    study = study_of(planted(8, 12))
    page = BeautifulSoup(render_report(study, "x"), "html.parser")
    assert re.search(f"{best}, [^.]* misses by 0.72", page.text)
    assert ("at least 90%" in page.text) == (best == "HierarchicalFM")
    model = predictions.model_named(best, study)
    model.fit(study.rows[["user", "item"]], study.rows["rating"])
    user, items = next(iter(lists_on(page).items()))
    shown = re.findall(r"Predicted (\d\.\d+)", page.select(".lists section")[0].text)
    wanted = model.predict({"user": [user] * len(items), "item": items})
    assert shown == [Unit(study.rows["rating"])(one, -1) for one in wanted]


def test_a_gain_is_the_difference_of_the_errors_and_users_are_its_units(one_fold):
    rows = planted(12, 30)
    scores = compare_models(study_of(rows)).scores
    assert np.allclose(scores["gain"], scores["rmse"]["Baseline"] - scores["rmse"])
    # Two people say little about people, however much each of them rates.
    two = compare_models(study_of(planted(2, 400))).scores.loc["the mean"]
    assert two["low"] < 0 < two["high"]


def test_a_count_of_zero_is_no_choice_and_can_be_listed(report):
    plays = {"a": [3, 0, 0], "b": [1, 2, 0], "c": [0, 5, 1], "d": [1, 1, 1]}
    rows = pd.DataFrame(plays, [*"xyz"]).unstack().rename_axis(["user", "item"])
    page = report(rows.reset_index(name="plays"))
    assert "4 people made 8 choices" in page.text and "leaves out 4 rows" in page.text
    assert lists_on(page) == {"a": ["y", "z"], "b": ["z"], "c": ["x"], "d": []}
    assert "chosen every item" in page.select(".lists section")[3].text


def test_someone_who_rated_everything_is_told_so(report):
    form = pd.DataFrame({"Name": [*"abc"], "Up": [5, 5, 4], "Big": [1, None, 1]})
    a, b, _ = report(form, "--wide").select(".lists section")
    assert "rated every item" in a.text and "low predicted rating" in b.text


def test_a_prediction_that_is_no_number_is_a_failure(report, monkeypatch):
    def predict(_, X):
        return np.full(len(X), np.nan)

    monkeypatch.setattr(predictions, "RIVALS", {})
    monkeypatch.setattr(fb.HierarchicalFM, "fit", lambda self, *_: self)
    monkeypatch.setattr(fb.HierarchicalFM, "predict", predict)
    monkeypatch.setattr("factorbook.report.page.try_lists", lambda _: None)
    assert "HierarchicalFM is missing. Some of its" in report(FEW).text


ADDRESSES = [
    "o'brien@example.org",
    "Zoë.example+films@example.org",
    f"example.{'long.' * 20}name@example.org",
    "Ada Example <ada@example.org>",
    "example@mistyped",
]
NICKS = ["owl", "elk", "owl", "yak", "emu"]
FORM = pd.DataFrame(
    {"Username": ADDRESSES, "Up": [5, 4, None, 2, 3], "Big": [1, None, 3, 4, 5]}
)
LONG = FORM.melt("Username", var_name="item", value_name="rating").dropna()
NUMBERS = {f"no. {n}" for n in range(1, 6)}
NAMED = {*NICKS, "owl (2)"}
WITH_ADDRESSES = {
    "a form": (FORM.assign(Nickname=NICKS), ["--wide"], NAMED),
    "a form with no names": (FORM, ["--wide"], NUMBERS),
    "a form sent twice": (pd.concat([FORM[2:], FORM]), ["--wide"], NUMBERS),
    "addresses asked for": (
        FORM.assign(Nickname=NICKS),
        ["--wide", "--user-column", "1"],
        NUMBERS,
    ),
    "people across": (
        FORM.set_index("Username").T.reset_index(names="Film"),
        ["--items-in-rows"],
        NUMBERS,
    ),
    "long": (LONG, [], NUMBERS),
    "long, with a slip": (
        LONG.assign(rating=[45, 1, 2, 3, 4, 5, 3, 3]),
        ["--keep-outliers"],
        NUMBERS,
    ),
    "long, with names": (
        LONG.assign(
            Nickname=LONG["Username"].map(dict(zip(ADDRESSES, NICKS, strict=True)))
        ),
        [],
        NAMED,
    ),
    "long, beside other ids": (
        LONG.assign(userId=LONG["Username"].factorize()[0]),
        [],
        {*"01234"},
    ),
    "choices": (LONG.drop(columns="rating"), [], NUMBERS),
    "people as items": (
        LONG.set_axis(["item", "user", "rating"], axis="columns").query("rating != 3"),
        [],
        {"Up", "Big"},
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("case", WITH_ADDRESSES)
def test_no_part_of_an_address_is_on_the_page(case, encoding, report):
    rows, flags, people = WITH_ADDRESSES[case]
    file = Path("from example@example.org.csv")
    rows.to_csv(file, index=False, encoding=encoding)
    page = report(file, *flags)
    assert not re.search("(?i)@|example|brien", str(page))
    assert set(lists_on(page)) == people


def test_someone_who_has_only_a_number_can_find_their_list(report):
    sections = report(FORM, "--wide").select(".lists section")
    assert sections[3].h3.text == "For person no. 4"
    assert "highest ratings: Big; Up." in sections[3].text


@given(
    st.emails(domains=st.just("example.org")),
    st.sampled_from(["{}", "{!r}, and", "see <{}>.", "mailto:{}?x"]),
)
def test_any_address_is_hidden_in_any_text_and_a_title_is_not(address, text):
    aliases = Aliases(pd.DataFrame({"user": "a", "item": ["Up", "Young@Heart"]}))
    assert "@" not in aliases.hide(text.format(address))
    assert aliases.hide("Best liked: Young@Heart") == "Best liked: Young@Heart"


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


@pytest.mark.slow
def test_a_second_process_gives_the_same_comparison(monkeypatch):
    study = study_of(planted(12, 20))
    monkeypatch.setattr(predictions, "LEAST_ROWS", 0)
    monkeypatch.setattr(predictions, "thread_count", lambda _: 2)
    monkeypatch.setattr(predictions, "PROCESS_BYTES", 0)
    before = set(psutil.Process().children())
    with predictions.comparing(study) as compared:
        workers = set(psutil.Process().children()) - before
        assert compared().scores.equals(compare_models(study).scores)
    assert workers and not all(worker.is_running() for worker in workers)


@pytest.mark.slow
def test_the_recommenders_own_trials_hide_what_they_score(one_fold):
    """A list that held a known item, or knew a hidden one, would score far too well."""
    rows = clubs().sample(frac=1, random_state=0)
    rows["timestamp"] = 10**9 + 10**6 * (rows.groupby("user").cumcount() // 4)
    study = study_of(rows)
    for by_time in (False, True):
        own, refitted = (
            list(listing(study, by_time))
            for listing in (list_trial._own_trials, list_trial._refits)
        )
        for train, liked, lists in own:
            assert train.merge(liked, on=IDS).empty and train.merge(lists, on=IDS).empty
            assert len(train) + len(liked) == len(rows)
            assert set(lists.groupby("user").size()) == {list_trial.LENGTH}
        first, second = (list_trial._trial(study, x, by_time) for x in (own, refitted))
        assert first.has_won and first.ours == pytest.approx(second.ours, rel=0.2)
        assert first.popular == pytest.approx(second.popular, rel=0.3)


@pytest.mark.slow
def test_the_recommenders_own_trials_find_no_taste_in_noise(one_fold):
    def has_won(seed):
        cells = np.random.default_rng(seed).random((150, 40)) < np.linspace(
            0.05, 0.5, 40
        )
        rows = pd.DataFrame(np.argwhere(cells), columns=IDS)
        return list_trial.try_lists(study_of(rows)).has_won

    assert sum(map(has_won, range(6))) == 0
