"""What `factorbook report` and `factorbook recommend` stop at, and what they say."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import INPUTS, planted, stored

import factorbook as fb
from factorbook.options import Option, OptionError
from factorbook.tooling.cli import main

TITLE = "<b>$5 & $x^</b><script>alert(1)</script>\x1b[2J"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted(20, 12).drop(columns="truth").to_csv("small.csv", index=False)
    return tmp_path


def test_slips_are_outliers_and_the_ends_of_a_scale_are_not():
    toy, stars = fb.load_toy()[0]["rating"], fb.load_movielens()["rating"]
    assert (~toy.between(*fb.plausible_range(toy))).sum() == 5
    for ratings in (stars, [5] * 99 + [1], [0] * 99 + [1], [1] * 30 + [4, 5] * 70, [3]):
        assert pd.Series(ratings).between(*fb.plausible_range(ratings)).all()
    low, high = fb.plausible_range(np.append(stars, [-9, 35, 45, 99]))
    assert -9 < low < 0.5 and 5 < high < 10


@pytest.mark.parametrize("name", ["rare-ones", "play-counts", "mostly-fives"])
def test_no_rating_on_the_scale_is_suspected(name):
    ratings = stored(name)["rating"]
    assert ratings.between(*fb.plausible_range(ratings)).all()
    assert fb.plausible_range(6 - ratings.clip(1, 5))[1] >= 5


@pytest.mark.slow
def test_items_with_rare_ones_keep_their_low_scores(capsys):
    path, rows = INPUTS / "rare-ones.csv", stored("rare-ones")
    assert main(["recommend", str(path), "--user", "5", "-n", "999"]) == 0
    out, err = capsys.readouterr()
    scores = pd.read_csv(io.StringIO(out), sep=r"\s+", index_col="item")["rating"]
    means = rows.groupby("item")["rating"].mean()[scores.index]
    assert "outlier" not in err and (means < 2).any() and scores[means < 2].max() < 2.5


@pytest.mark.parametrize("command", ["recommend --user 100", "report --out p.html"])
def test_a_value_far_off_the_scale_stops_at_its_line(command, capsys):
    rows = pd.read_csv("small.csv").assign(rating=lambda t: t.index % 5 + 1.0)
    rows.loc[[2, 7], "rating"] = np.nan, 45
    Path("slip.csv").write_text("Our club\n\n" + rows.to_csv(index=False))
    assert main([*command.split(), "slip.csv"]) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert "In line 11, the rating 45" in message and "from 1 to 5" in message
    flags = re.findall(r"--\w+-outliers", message)
    assert len(set(flags)) == 2
    for flag in flags if "recommend" in command else []:
        assert main([*command.split(), "slip.csv", flag]) == 0
        assert ("left out: 1." in capsys.readouterr().err) == ("drop" in flag)


@pytest.mark.slow
def test_codes_that_are_said_to_be_real_are_not_dropped(capsys):
    rows = pd.read_csv("small.csv").assign(rating=lambda t: t.index % 5 + 1)
    rows.loc[[2, 7, 9, 20], "rating"] = 99, 99, 99, 45
    rows.to_csv("slip.csv", index=False)
    line = "recommend slip.csv --user 100 --unrated none --drop-outliers"
    assert main(line.split()) == 0
    assert "outliers, left out: 1." in capsys.readouterr().err


def test_an_error_carries_its_options_and_a_users_text_is_not_rewritten(capsys):
    Path("odd.csv").write_text("user,item,rating\na,b,sep=  user= .")
    assert main(["recommend", "odd.csv", "--user", "a"]) == 1
    assert "'sep=  user= .' is not a number" in capsys.readouterr().err

    Path("odd.csv").write_text("user,item,rating,date\na,b,3,01/02/2024\na,b,4,")
    assert main(["recommend", "odd.csv", "--user", "a"]) == 1
    assert "Say --dayfirst or --no-dayfirst." in capsys.readouterr().err
    with pytest.raises(OptionError, match="dayfirst=True or dayfirst=False") as caught:
        fb.read_ratings("odd.csv")
    assert Option("dayfirst", True) in caught.value.args


def test_an_unknown_user_is_told_and_titles_cannot_drive_the_terminal(capsys):
    pd.read_csv("small.csv").assign(title=TITLE).to_csv("titled.csv", index=False)
    assert main(["recommend", "titled.csv", "--user", "Ada"]) == 0
    out, err = capsys.readouterr()
    assert "No user 'Ada'" in err and "<b>$5 & " in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("report absent.csv --out p.html", "absent.csv"),
        ("report . --out p.html", "a folder"),
        ("report small.csv --out small.csv", "the ratings file itself"),
        ("report small.csv --out notes.txt", "must end in .html"),
        ("report small.csv --out no/p.html", "no folder"),
        ("report small.csv --out p.html --wide", "leave out --wide."),
        ("report odd.csv --out p.html", "--user-column, --item-column, by name"),
        ("recommend small.csv --user 100 -n 0", "at least 1"),
        ("recommend small.csv --user 100 --encoding x", "no encoding called 'x'"),
        (
            "recommend small.csv --user 1 --rating-column x",
            "--rating-column x is not",
        ),
    ],
)
def test_a_mistake_gets_one_line(line, cause, capsys, in_a_folder):
    (in_a_folder / "odd.csv").write_text("who,what,rating\na,b,3")
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message and not (in_a_folder / "p.html").exists()


def test_a_missing_flag_gets_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["recommend", "small.csv"])
    assert len(capsys.readouterr().err.splitlines()) == 1
