"""The lists of `factorbook recommend` and chapter 14."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import factorbook as fb
from factorbook.common.locations import BOOK
from factorbook.report.lists import told_apart
from factorbook.tooling.cli import main
from factorbook.tooling.kernels import connection


def camps():
    """Even users choose 8 of the even items, and odd users 8 of the odd ones."""
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(40), 8)
    item = 2 * np.concatenate([rng.permutation(15)[:8] for _ in range(40)]) + user % 2
    rows = pd.DataFrame({"user": user, "item": item})
    return rows.assign(title=rows["item"].map("Film-{}".format))


CLICKS, ROW = camps(), np.arange(320)
FILES = {
    "clicks": CLICKS,
    "timed clicks": CLICKS.assign(timestamp=1_700_000_000 + ROW),
    "plays": CLICKS.assign(plays=1 + ROW % 7),
    "ratings": CLICKS.assign(rating=3 + ROW % 3),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def recommend(capsys):
    def recommend(rows, *flags, user="0"):
        capsys.readouterr()
        rows.to_csv("mine.csv", index=False)
        assert main(["recommend", "mine.csv", "--user", user, *flags]) == 0
        out, err = capsys.readouterr()
        header, *lines = map(str.split, out.splitlines() or [""])
        rows = [dict(zip(header, line, strict=False)) for line in lines]
        return pd.DataFrame(rows, columns=header), err

    return recommend


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.slow
def test_the_command_prints_the_recommenders_list_and_reasons(kind, recommend):
    printed, said = recommend(FILES[kind], "-n", "3")
    club = fb.Recommender().fit(fb.read_ratings("mine.csv"))
    wanted = club.recommend("0", 3)
    stars = ["rating", "low", "high"] * (kind == "ratings")
    assert list(printed) == ["item", "title", "score", *stars, "because"]
    assert printed["title"].tolist() == wanted["title"].tolist()
    assert (printed["item"].astype(int) % 2 == 0).all()
    numbers = ["score", *stars]
    assert np.allclose(printed[numbers].astype(float), wanted[numbers], atol=0.0051)
    reasons = [club.explain("0", item)["title"][0] for item in wanted["item"]]
    assert printed["because"].tolist() == reasons
    assert "are personal" in said and ("90% interval" in said) == bool(stars)


def test_without_titles_a_reason_is_an_id(recommend):
    printed, _ = recommend(CLICKS[["user", "item"]], "-n", "3")
    assert set(printed["because"].astype(int)) <= set(CLICKS["item"][:8])


@pytest.mark.parametrize(
    ("rows", "user", "cause"),
    [
        (CLICKS, "Ada", "No user 'Ada'"),
        (CLICKS.assign(plays=np.where(ROW < 8, 0, 2)), "0", "Nothing that this user"),
        (CLICKS.assign(item=ROW), "0", "nothing clearly beat it"),
    ],
)
def test_a_list_by_popularity_says_why_and_has_no_reasons(rows, user, cause, recommend):
    printed, said = recommend(rows, user=user)
    assert cause in said and "by popularity" in said and "Because" not in said
    assert list(printed) == ["item", "title", "score"] and len(printed) == 10


def test_an_item_with_a_count_of_zero_is_new_to_the_user(recommend):
    plays = pd.crosstab(CLICKS["user"], CLICKS["item"]).stack()
    printed, said = recommend(plays.reset_index(name="plays"), "-n", "99")
    assert set(printed["item"].astype(int)) == {*range(30)} - {*CLICKS["item"][:8]}
    assert "every item that is new" in said


def test_a_file_of_zeros_is_refused(capsys):
    CLICKS.assign(plays=0).to_csv("mine.csv", index=False)
    assert main(["report", "mine.csv", "--out", "page.html"]) == 1
    assert "Every count is zero" in capsys.readouterr().err


FILMS = CLICKS[["item", "title"]].drop_duplicates().assign(club=lambda t: t["item"] % 2)
LABELS = FILMS["club"].map({0: "indie", 1: "major"})


@pytest.mark.parametrize(
    "films",
    [
        FILMS.rename(columns={"title": "name"}),
        FILMS.rename(columns={"title": "Titel"}),
        FILMS.assign(label=LABELS).drop(columns="club"),
    ],
    ids=range(3),
)
@pytest.mark.slow
def test_the_command_and_the_call_take_the_same_title_and_attributes(films, recommend):
    films.to_csv("films.csv", index=False)
    printed, _ = recommend(CLICKS[["user", "item"]], "-n", "5", "--items", "films.csv")
    club = fb.Recommender().fit(
        fb.read_ratings("mine.csv"), items=pd.read_csv("films.csv")
    )
    wanted = club.recommend("0", 5)
    assert printed["title"].tolist() == [f"Film-{item}" for item in wanted["item"]]
    assert printed["title"].tolist() == wanted["title"].tolist()
    assert np.allclose(printed["score"].astype(float), wanted["score"], atol=0.0051)


def test_a_raters_name_beside_the_ids_is_no_title(recommend):
    rows = CLICKS.drop(columns="title").assign(name=CLICKS["user"].map("p{}".format))
    assert "title" not in recommend(rows)[0]
    assert "title" in recommend(CLICKS.rename(columns={"title": "name"}))[0]


def test_an_item_whose_rating_is_dropped_is_still_seen(recommend):
    rows = pd.concat([FILES["ratings"], CLICKS[:1].assign(item=99, rating=55)])
    rows.iloc[0, -1] = 45
    printed, said = recommend(rows, "--drop-outliers", "-n", "99")
    assert "left out: 2." in said
    assert set(printed["item"].dropna().astype(int)) == {*range(30)} - {
        *CLICKS["item"][:8]
    }


@pytest.mark.parametrize(
    ("ratings", "words"), [(4, "is the same"), (1 + ROW**3 // 10**5, "taken as counts")]
)
def test_ratings_that_are_no_ratings_are_announced(ratings, words, recommend):
    printed, said = recommend(CLICKS.assign(rating=ratings), "-n", "3")
    assert words in said and "rating" not in printed


def test_columns_that_the_user_sets_aside_are_not_fitted(recommend):
    rows = CLICKS.assign(stars=ROW % 5, date="last week")
    flags = ["--rating-column", "none", "--timestamp-column", "none", "-n", "3"]
    assert recommend(rows, *flags)[0].equals(recommend(CLICKS, "-n", "3")[0])


def test_a_doubtful_column_names_both_flags(capsys):
    CLICKS.assign(Note=4).to_csv("mine.csv", index=False)
    assert main(["recommend", "mine.csv", "--user", "0"]) == 1
    assert re.search("-column Note.*--rating-column none", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("scores", "written"),
    [
        ([1.5, 1.25, 1.25], ["1.50", "1.25", "1.25"]),
        ([2, 1.00012, 1.00004], ["2.0000", "1.0001", "1.0000"]),
        ([], []),
    ],
)
def test_scores_have_enough_digits_to_differ(scores, written):
    assert told_apart(pd.Series(scores)) == written


@pytest.mark.slow
def test_chapter_14_makes_lists_from_a_file_of_plays(tmp_path):
    FILES["plays"].to_csv("mine.csv", index=False)
    chapter = nbformat.read(BOOK / "14_your_own_ratings.ipynb", 4)
    chapter.cells[1].source += "\nPATH = 'mine.csv'"
    # From here on the chapter never reads the user's file.
    end = [cell.source.startswith("## How the cost") for cell in chapter.cells].index(
        True
    )
    check = (
        "assert club.feedback_ == 'counts' and len(club.users_) == 40\n"
        "assert [int(item) % 2 for item in picks['item']] == [int(user) % 2] * 5"
    )
    chapter.cells[end:] = [nbformat.v4.new_code_cell(check)]
    NotebookClient(chapter, config=connection(tmp_path)).execute()
