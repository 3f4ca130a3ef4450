"""Files laid out as public data sets are. Any advice is tested by following it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from files import FILES, sample, workbook

import factorbook as fb
from factorbook.data.reading.read import read_with_places
from factorbook.options import Option, OptionError
from factorbook.tooling.cli import _parser
from factorbook.tooling.file_flags import as_flag, file_options

HEAD, WIDE = "user,item,rating\n", {"layout": "wide"}
DATED = "user,item,rating,date\n"


def rated(ratings):
    return HEAD + "".join(f"u{n // 3},i{n % 3},{r}\n" for n, r in enumerate(ratings))


def by_flags(path, flags):
    """Read as both commands do."""
    line = ["recommend", str(path), "--user", "x", *shlex.split(flags)]
    return read_with_places(path, file_options(_parser().parse_args(line)), as_flag)[0]


def values(table):
    return table["rating"].tolist()


SCALE = [*range(1, 11)] * 2
SURVEY = "Name,Alien,Up,{}\nAda,5,3,{}\nBo,2,4,\n".format
# The file, its options, and for each answer that the message offers, the ratings.
DOUBTS = {
    "−1": (rated([-1, 7, 5, 9]), {}, [[7, 5, 9], [-1, 7, 5, 9]]),
    "0 under 1 to 10": (rated([0] * 67 + SCALE), {}, [SCALE, [0] * 67 + SCALE]),
    "9 over five stars": (rated([1, 9, 5, 9, 3]), {}, [[1, 5, 3], [1, 9, 5, 9, 3]]),
    "a second code": (rated([-1, 99, 99, 2, 5]), {"unrated": 99}, [[2, 5], [-1, 2, 5]]),
    "a word": (SURVEY("Heat", "Haven't seen\nCy,,,1"), WIDE, [[5, 3, 1, 2, 4]]),
    "a word like a flag": (rated([4, "-x-", 2]), {}, [[4, 2]]),
    "points": (
        sample("thousands-point.csv"),
        {},
        [[1.25, 12, 3.4, 980], [1250, 12, 3400, 980]],
    ),
    "commas": (rated(['"1,250"', 12]), {}, [[1.25, 12], [1250, 12]]),
    "millions": (rated(["1.250.000", 12]), {}, [[1250000, 12]]),
    "a stray quote": (sample("stray-quote.csv"), {}, [[1, 2, 3, 4], [1, 4]]),
    "an open quote": ('user,item,rating,note\na,x,4,"so\nb,y,3,', {}, [[4, 3]]),
    "ditto marks": (
        'user,item,rating,note\na,x,1,ok\na,y,2,"\nb,x,3,"\n',
        {},
        [[1, 2, 3], [1, 2]],
    ),
    "mixed units": (sample("mixed-unix.csv"), {}, [[2, 3, 5]]),
    "day or month": (DATED + "a,x,1,01/02/2024\na,x,2,02/01/2024", {}, [[1], [2]]),
    "day or year": (DATED + "a,x,1,24/01/15\na,x,2,23/12/28", {}, [[2], [1]]),
    "no date": (DATED + "a,x,1,2024-01-02\na,x,2,Sunday", {}, [[2]]),
    "two ratings": ("user,item,rating,score\na,x,4,90", {}, [[4]]),
    "two sheets": (
        workbook(
            a=pd.DataFrame({"user": [1], "item": [2], "rating": [3]}),
            b=pd.DataFrame([[1, 2]]),
        ),
        {},
        [[3]],
    ),
    "a height": (SURVEY("Height", 171), WIDE, [[5, 3, 2, 4]]),
    "a height beside a skipped column": (
        SURVEY("Height", 171),
        WIDE | {"ignore": ["Up"]},
        [[5, 2]],
    ),
    "a column twice": (SURVEY("Up", 1), WIDE, [[5, 3, 2, 4]]),
    "people or ratings": (
        "Wer,Up,Heat\n1,5,3\n2,4,4",
        WIDE,
        [[5, 3, 4, 4], [1, 5, 3, 2, 4, 4]],
    ),
    "films down the side": ("Film,Ada,Bo\nUp,5,3\nHeat,,2", WIDE, [[5, 3, 2]] * 2),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_each_answer_works_in_python_and_in_a_shell(doubt, saved):
    content, given, outcomes = DOUBTS[doubt]
    path = saved(content)
    with pytest.raises(OptionError) as caught:
        fb.read_ratings(path, **given)
    offered = [
        p for p in caught.value.args if isinstance(p, Option) and p.value is not None
    ]
    assert len(offered) == len(outcomes)
    for answer, wanted in zip(offered, outcomes, strict=True):
        options = given | {answer.name: answer.value}
        assert values(fb.read_ratings(path, **options)) == wanted
        flags = " ".join(as_flag(Option(*pair)) for pair in options.items())
        assert values(by_flags(path, flags)) == wanted


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [("unrated-minus-one.csv", {}, -1), ("unrated-99-wide.csv", WIDE, 99)],
)
def test_a_code_for_no_rating_is_not_fitted(name, options, code):
    with pytest.raises(ValueError, match=f'unrated={code}.*unrated="none"'):
        fb.read_ratings(FILES / name, **options)
    every = values(fb.read_ratings(FILES / name, unrated="none", **options))
    real = values(fb.read_ratings(FILES / name, unrated=code, **options))
    assert code in every and real == [rating for rating in every if rating != code]


RNG = np.random.default_rng(0)
PLAIN = {
    "0 to 10": RNG.integers(0, 11, 300),
    "0 to 10, piled high": [*RNG.binomial(10, 0.7, 300), 0, 0, 1],
    "0 and 1": RNG.random(300) < 0.05,
    "−1, 0 and 1": RNG.integers(-1, 2, 300),
    "−5 to 5": RNG.integers(-5, 6, 300),
    "1 to 9": RNG.integers(1, 10, 300),
    "up to 99": [*RNG.integers(30, 100, 300), 99, 99],
    "counts, mostly 0": RNG.geometric(0.4, 300) * (RNG.random(300) < 0.2),
}


@pytest.mark.parametrize("scale", PLAIN)
def test_a_plain_scale_raises_no_question(scale, read):
    ratings = [*map(int, PLAIN[scale])]
    assert values(read(rated(ratings))) == ratings


@pytest.mark.parametrize(
    ("name", "n_rows", "first"),
    [
        ("spaces.txt", 12, ["10", "21", 4]),
        ("typed-headers.inter", 12, ["10", "21", 4, 881251159]),
        ("reviews.jsonl", 8, ["A0", "B0", 1]),
        ("error-cell.csv", 2, ["a", "y", 2]),
        ("total-row.csv", 3, ["a", "x", 1]),
        ("compact-time.csv", 3, ["a", "x", 1, 202401151030]),
    ],
)
def test_an_ordinary_file_needs_no_option(name, n_rows, first):
    table = fb.read_ratings(FILES / name)
    assert (len(table), table.iloc[0].tolist()) == (n_rows, first)


@pytest.mark.parametrize(
    "content",
    [
        " 1  7 4\n1\t8\t2\n2 7\t5 \n",
        "1 7\t4\n1 8\t2\n2 7\t5\n",
        'user item rating\n"1" 7 4\n1 8 2\n2 7 5',
    ],
)
def test_spaces_and_tabs_may_be_mixed(content, read):
    assert read(content).to_numpy().tolist() == [
        ["1", "7", 4],
        ["1", "8", 2],
        ["2", "7", 5],
    ]


def test_spaces_inside_cells_do_not_part_them(read):
    table = read("Ada Lee\tToy Story\nBo Chan\tThe Fly\nAda Lee\tThe Fly")
    assert table["item"].tolist() == ["Toy Story", "The Fly", "The Fly"]


def test_a_comment_may_run_over_several_lines(read):
    table = read('user,item,rating,why\na,x,4,"Long,\nloud, sad, and, good"\nb,x,2,')
    assert values(table) == [4, 2]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("blocks.txt", "Netflix Prize"),
        ("one-person.csv", "recommend --mine"),
        ("stray-cell.xlsx", "row 1048576 and column Z"),
        ("year-first.csv", "the day or the year"),
    ],
)
def test_a_layout_that_is_not_read_is_named(name, cause):
    with pytest.raises(ValueError, match=cause):
        fb.read_ratings(FILES / name)


def test_a_first_row_with_a_rating_is_no_header_whatever_its_words(read):
    assert len(read("Ann,Book,4\nBob,Film,3", user=1, item=2, rating=3)) == 2


@pytest.mark.parametrize("name", ["row-id-first.csv", "row-id-first-choices.csv"])
@pytest.mark.parametrize("time", ["", ",1700000000"])
def test_row_ids_are_not_taken_for_users(name, time, saved):
    path = saved(sample(name).decode().replace("\n", f"{time}\n"))
    wanted = pd.read_csv(path, header=None, dtype={1: str, 2: str}).drop(columns=0)
    with pytest.raises(OptionError, match="number the rows") as caught:
        fb.read_ratings(path)
    *advice, _ = (as_flag(p) for p in caught.value.args if isinstance(p, Option))
    table = by_flags(path, " ".join(advice)).drop(columns="column 1")
    assert table.to_numpy().tolist() == wanted.to_numpy().tolist()
    assert ("timestamp" in table) == bool(time)


def test_an_ignored_column_has_no_place_in_the_assumed_order():
    table = by_flags(FILES / "row-id-first.csv", "--ignore 1")
    assert table.iloc[0].to_dict() == {"user": "101", "item": "3", "rating": 2}


def test_a_form_read_as_a_long_file_is_told_of_its_layout_first(read):
    header = ",".join(f"Please rate each of these films [Film {n}]" for n in range(12))
    with pytest.raises(OptionError) as caught:
        read(f"Name,{header}\nAda{',3' * 12}")
    first, *_ = (p for p in caught.value.args if isinstance(p, Option))
    assert first == Option("layout", "wide") and "Please" not in str(caught.value)


def test_a_number_is_a_position_and_never_a_name_in_the_first_row():
    path = FILES / "no-header.csv"
    wanted = pd.read_csv(path, header=None, dtype={0: str, 1: str}).to_numpy().tolist()
    flags = "--user-column 1 --item-column 2 --rating-column 3"
    assert by_flags(path, flags).to_numpy().tolist() == wanted
    assert (
        fb.read_ratings(path, user="1", item="2", rating="3").to_numpy().tolist()
        == wanted
    )


@pytest.mark.parametrize(
    ("name", "flags", "counts"),
    [
        ("item-first.csv", "", r"users \(3, such as 'B000000000'\), items \(12,"),
        ("films-in-rows.csv", "--wide", r"users \(3, such as 'FilmA'\).*items \(4,"),
    ],
)
def test_an_assumed_order_is_shown_with_the_flags_that_swap_it(name, flags, counts):
    assumed = by_flags(FILES / name, flags)
    note = assumed.attrs["notes"][0]
    assert re.search(counts, note)
    swapped = by_flags(FILES / name, " ".join(re.findall(r"--\S+(?: \d)?", note)))
    assert swapped.rename(columns={"user": "item", "item": "user"})[
        assumed.columns
    ].equals(assumed)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp1251"])
def test_an_encoding_that_was_assumed_is_named(encoding, read):
    name = "Zoë" if encoding == "mac-roman" else "Зоя"
    content = f"{HEAD}{name},x,4".encode(encoding)
    (note,) = read(content).attrs["notes"]
    assert "read as windows-1252" in note and "encoding=" in note
    assert read(content, encoding=encoding)["user"][0] == name
    assert read(f"{HEAD}{name},x,4").attrs["notes"] == []


def test_a_stray_byte_in_utf_8_is_shown_and_then_found(read):
    content = f"{HEAD}Zoë,x,4\nBo,".encode() + b"\xe9,3"
    assert "ZoÃ«" in read(content).attrs["notes"][0]
    with pytest.raises(ValueError, match="Line 3 is not utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("date", ["01/02/2024", "week 7 of 2024"])
def test_times_stop_a_command_only_if_they_settle_a_repeat(date, saved):
    rows = f"{DATED}a,x,1,{date}\na,y,2,{date}\na,y,2,{date}\n"
    table = by_flags(saved(rows), "")
    assert list(table) == ["user", "item", "rating"]
    assert "The times are not used. In line 2" in table.attrs["notes"][0]
    with pytest.raises(ValueError, match="line 2"):
        by_flags(saved(rows + f"a,x,5,{date}"), "")
