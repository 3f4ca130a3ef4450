"""Surveys and forms: a row for each person, or for each item."""

import io

import numpy as np
import pandas as pd
import pytest
from files import sample, workbook, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

import factorbook as fb

SURVEY = "Name,Alien,1917,Up\nAda,5,,3.5\n007,,2,\nCy,1,4,4\n"
TABLE = pd.read_csv(io.StringIO(SURVEY))
ROWS = [
    ["Ada", "Alien", 5],
    ["Ada", "Up", 3.5],
    ["007", "1917", 2],
    ["Cy", "Alien", 1],
    ["Cy", "1917", 4],
    ["Cy", "Up", 4],
]


def with_columns(**before):
    return pd.concat([pd.DataFrame(before), TABLE], axis="columns").to_csv(index=False)


def triples(table):
    return table[["user", "item", "rating"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        SURVEY,
        "Class 4, spring\n\n" + SURVEY + ",,,\nAbsent,,,",
        SURVEY.replace(",", ";").replace(".", ",").encode("utf-16"),
        SURVEY.replace("Name", ""),
        workbook(a=TABLE),
        TABLE.to_parquet(),
    ],
    ids=range(6),
)
def test_a_survey_is_read_when_told_and_caught_when_not(content, read):
    assert triples(read(content, layout="wide")) == ROWS
    with pytest.raises(ValueError, match='layout="wide"'):
        read(content)


NO_ITEMS = {
    "an ID beside the name": (with_columns(ID=[1, 2, 3]), "'ID'"),
    "pandas's row numbers": (TABLE.to_csv(), "'column 1'"),
    "an address": (with_columns(Email=["a@x", "b@x", "c@x"]), "'Email'"),
    "comments": (TABLE.assign(Why=["fun", None, "long"]).to_csv(index=False), "'Why'"),
    "times in German": (
        with_columns(Zeitstempel=[f"02.03.2026 10:0{n}" for n in range(3)]).replace(
            "Name", "Wer"
        ),
        "'Zeitstempel'",
    ),
    "times in doubt": (
        with_columns(Timestamp=["3/2/2026 10:00:11"] * 3),
        "times are not used",
    ),
    "times that are none": (with_columns(Timestamp=["noon"] * 3), "times are not used"),
    "an average": (
        TABLE.assign(**{"Avg. rating": [4.25, 2, 2.333]}).to_csv(index=False),
        "'Avg. rating'",
    ),
    "a row of totals": (SURVEY + "Grand Total,6,6,7.5", "'Grand Total'"),
    "totals under the times": (
        with_columns(Timestamp=["2026-03-02 10:00"] * 3) + "Total,,6,6,7.5",
        "'Total'",
    ),
    "ages": (TABLE.assign(Age=[9, 9, 10]).to_csv(index=False), "'Age'"),
    "R's table": (
        TABLE.set_index("Name").to_csv(sep="\t", quoting=2)[7:],
        "'column 1'",
    ),
    "a grid question": (
        "Name,Rate these [Alien],Rate these [1917],Rate these [Up]" + SURVEY[18:],
        "'Rate these [Alien]' is 'Alien'",
    ),
    "a film that nobody rated": (TABLE.assign(Big=None).to_csv(index=False), "'Big'"),
    "a film that nobody saw": (TABLE.assign(Big="N/A").to_csv(index=False), "'Big'"),
    "a form's archive": (zipped(**{"Films.csv": SURVEY}), "'Films.csv'"),
}


@pytest.mark.parametrize("form", NO_ITEMS)
def test_what_is_no_rating_is_left_out_aloud(form, read):
    content, words = NO_ITEMS[form]
    table = read(content, layout="wide")
    assert triples(table) == ROWS and words in " ".join(table.attrs["notes"])


@pytest.mark.parametrize(
    ("name", "n_people"), [("grand-total.csv", 3), ("averages.csv", 2)]
)
def test_totals_and_averages_are_no_users_or_items(name, n_people, read):
    table = read(sample(name), layout="wide")
    assert set(table["item"]) == {"Heat", "Up"}
    assert set(table["user"]) == set("ABC"[:n_people])


@pytest.mark.parametrize("kind", ["sum", "mean"])
def test_a_summary_in_another_language_is_known_by_its_arithmetic(kind, read):
    stars = pd.DataFrame(
        np.random.default_rng(0).integers(1, 6, (7, 6)), [*"abcdefg"], [*"UVWXYZ"]
    )
    whole = stars.assign(Gesamt=stars.agg(kind, axis="columns"))
    whole = pd.concat([whole, whole.agg(kind).to_frame("Alle").T])
    table = read(whole.round(1).to_csv(), layout="wide")
    assert table["rating"].tolist() == stars.to_numpy().ravel().tolist()


def test_films_whose_titles_look_like_something_else_are_items(read):
    titles = ["Time", "Total Recall", "Mean Girls", "[REC]", "Up"]
    table = read(f"Name,{','.join(titles)}\nAda,5,3,1,2,2", layout="wide")
    assert table["item"].tolist() == titles


@pytest.mark.parametrize(("zone", "hour"), [("EST", 10), ("GMT+1", 9), ("GMT-5", 15)])
def test_a_google_form_needs_no_other_option(zone, hour, read):
    form = (
        sample("form-export.csv").decode().replace("EST", zone).replace('"moose"', '""')
    )
    table = read(form, layout="wide")
    assert (len(table), table["user"].nunique(), table["item"].nunique()) == (
        596,
        30,
        30,
    )
    assert table.iloc[0].tolist() == [
        "owl",
        "Toy Story",
        3,
        pd.Timestamp(2026, 3, 2, hour, 0, 11),
    ]
    assert "'unnamed, no. 2'" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    "header",
    [
        "Username,Made-up name",
        "Email Address,What is your name?",
        "Adresse,Spitzname",
        "Name,Choose a nickname",
    ],
)
def test_people_go_by_the_names_that_they_chose(header, read):
    form = sample("form-with-emails.csv").decode()
    table = read(form.replace("Username,Made-up name", header), layout="wide")
    assert table["user"].unique().tolist() == [f"nick{n}" for n in range(12)]


@pytest.mark.parametrize("at", ["@", " "])
def test_addresses_or_real_names_keep_namesakes_apart(at, read):
    form = "Username,Nickname,Up\na@x.org,owl,1\nb@x.org,owl,2\nA@x.org,owl,3\n"
    form += "c@x.org,elk,4\nd@x.org,yak,5"
    form = form.replace("@", at)
    assert triples(read(form, layout="wide"))[:2] == [
        ["owl (2)", "Up", 2],
        ["owl", "Up", 3],
    ]
    assert read(form, layout="wide", user="Username")["user"][0] == f"a{at}x.org"


def items_in(headers, read):
    form = pd.DataFrame([["Ada", *[3] * len(headers)]], columns=["Name", *headers])
    return read(form.to_csv(index=False), layout="wide")["item"].tolist()


@pytest.mark.parametrize(
    "question",
    [
        "How would you rate {}?",
        'Rate "{}"',
        "How Much Did You Like {}? (1-5)",
        "{} - your rating",
        "Wie gut ist {}?",
    ],
)
@pytest.mark.parametrize(
    "titles", [["Alien (1979)", "Up (2009)"], ["Heat", "Her", "1917"]], ids=range(2)
)
def test_the_wording_that_questions_share_is_no_part_of_an_item(question, titles, read):
    assert items_in([*map(question.format, titles)], read) == titles


@pytest.mark.parametrize(
    "headers",
    [
        ["Toy Story 2", "Toy Story 3"],
        ["The Fly (1986)", "The Hitcher (1986)"],
        ["How would you rate Up?", "How much did you like Heat?"],
        ["You Only Live Twice", "You Were Never Really Here"],
    ],
)
def test_shared_words_of_titles_are_kept(headers, read):
    assert items_in(headers, read) == headers


def test_a_question_keeps_the_words_that_its_titles_share(read):
    titles = ["The Fly", "The Matrix"]
    questions = [f"Q{n}. Did you like {title}?" for n, title in enumerate(titles)]
    assert items_in(questions, read) == titles


WORDS = ["Hated it", "Disliked it", "OK", "Liked it", "Loved it"]


@given(
    st.lists(st.integers(1, 5), min_size=2, max_size=6),
    st.sampled_from(["{} - {}", "{}: {}", "{}. {}", "{} ({})", "{}={}", "{} {}"]),
)
def test_an_answer_in_words_is_the_number_that_leads_it(tmp_path_factory, more, form):
    stars = [1, 5, *more]
    rows = (f"p{n},{form.format(r, WORDS[r - 1])}\n" for n, r in enumerate(stars))
    path = tmp_path_factory.mktemp("worded") / "survey.csv"
    path.write_text("Name,Up\n" + "".join(rows))
    assert fb.read_ratings(path, layout="wide", sep=",")["rating"].tolist() == stars


def test_only_the_ends_may_have_words_and_not_seen_is_asked_about(read):
    form = "Name,Up\nAda,1 - Bad\nBo,3\nCy,5\xa0-\xa0Good\nDi,0 - Haven't seen it"
    with pytest.raises(ValueError, match='unrated="0 - Haven'):
        read(form, layout="wide")
    table = read(form, layout="wide", unrated="0 - Haven't seen it")
    assert table["rating"].tolist() == [1, 3, 5]


def test_the_items_of_a_file_with_no_header_can_be_numbered(read):
    content = sample("count-first-no-header.csv")
    options = {"layout": "wide", "user": False, "ignore": [1], "unrated": 99}
    with pytest.raises(ValueError, match="to number them, say item=False"):
        read(content, **options)
    stars = pd.read_csv(io.BytesIO(content), header=None).drop(columns=0).stack()
    assert triples(read(content, item=False, **options)) == [
        [str(row + 1), str(joke), r] for (row, joke), r in stars[stars != 99].items()
    ]


def test_a_form_with_no_names_has_its_rows_numbered(read):
    form = "Timestamp,Alien,Up,Why\n2024-01-02 10:00,5,3,fun\n2024-01-03 10:00,5,,\n"
    table = read(form, layout="wide")
    assert table["user"].tolist() == ["1", "1", "2"]
    assert table["timestamp"].dt.day.tolist() == [2, 2, 3]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (sample("wide-no-header.csv"), {}, "first row holds ratings"),
        ("Ada,5,3\nBo,4,2\nCy,1,2", {}, "first row holds ratings"),
        (
            "3,-7.8,99\n4,4.1,6.3\n2,99,9",
            {"ignore": [1], "unrated": 99},
            "first row holds",
        ),
        (SURVEY + "Year,1979,2019,2009", {}, "line 5 are not on the others' scale"),
        (SURVEY, {"ignore": [1, 2, 3, 4]}, "No column of ratings is left"),
        (SURVEY, {"ignore": [2, 3, 4]}, "No column of ratings is left"),
        (SURVEY + "Di,Lee,4,4,4", {}, "line 5.*beyond the header"),
        (SURVEY + "Di,4/5,4,4", {}, "line 5, column 'Alien'.*not a number"),
        (SURVEY + "Di,3-May,4,4", {}, "'3-May' is not a number"),
        (SURVEY + "Di,4 and a half,4,4", {}, "'4 and a half' is not a number"),
        ("user,item,rating\na,x,4", {}, 'leave out layout="wide"'),
    ],
    ids=range(11),
)
def test_a_fault_is_named(content, options, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content, layout="wide", **options)


@pytest.mark.parametrize(
    "content",
    [
        "ID,Email,Name,Up,Jaws\n1,anonymous,,5,3\n2,anonymous,,2,4\n3,anonymous,,1,1",
        "Timestamp,Why,Up,Jaws\n2024-01-01,no,5,3\n2024-01-02,no,2,4\n2024-01-03,fun,1,1",
        "Row Labels,1,2\n1,5,3\n2,2,4\n3,1,1",
    ],
)
def test_nobody_is_merged_or_lost_for_want_of_a_name(content, read):
    table = read(content, layout="wide")
    assert table["user"].tolist() == [*"112233"]
    assert table["rating"].tolist() == [5, 3, 2, 4, 1, 1]


def test_blank_cells_between_tabs_keep_their_places(read):
    form = "Name\tUp\tToy Story\nAda Lee\t\t4\nBo Chan\t2\t\n"
    assert triples(read(form, layout="wide")) == [
        ["Ada Lee", "Toy Story", 4],
        ["Bo Chan", "Up", 2],
    ]


@pytest.mark.parametrize("corner", ["", "user"])
def test_items_may_be_numbered(corner, read):
    table = read(f"{corner},1,2,3\nAda,5,3,1\nBo,4,,2", layout="wide")
    assert table["item"].tolist() == ["1", "2", "3", "1", "3"]


@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.sampled_from([None, 1, 2.5, 5]), min_size=3, max_size=3), max_size=3
    )
)
def test_a_table_and_its_transpose_hold_the_same_ratings(tmp_path_factory, more):
    stars = pd.DataFrame(
        [[1, 2, 4], *more], columns=["Up", "Heat", "Léon"], dtype=float
    )
    stars.index = [f"p{n}" for n in stars.index]
    path = tmp_path_factory.mktemp("wide") / "survey.csv"
    for layout, table in {"wide": stars, "items-in-rows": stars.T}.items():
        table.to_csv(path)
        found = fb.read_ratings(path, layout=layout).set_index(["user", "item"])
        assert found["rating"].to_dict() == stars.stack().dropna().to_dict()
