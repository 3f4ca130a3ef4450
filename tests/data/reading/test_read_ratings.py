"""A file as people really save it gives the same table as a clean one."""

import csv
import datetime
import gzip
import io
import re
import zipfile

import pandas as pd
import pytest
from files import workbook, zipped
from hypothesis import given
from hypothesis import strategies as st

import factorbook as fb
from factorbook.data.reading import grid

LONG_ID = "1234567890123456789"
TIMES = ["2024-03-13 09:30", "2024-01-02 18:05", "2023-12-31 00:00", "2024-02-01 12:00"]
CLEAN = pd.DataFrame(
    {
        "user": ["007", "7", "NA", LONG_ID, "7"],
        "item": [
            "Amélie",
            "Léon – the Professional",
            "Crouching Tiger, Hidden Dragon",
            "Amélie",
            "1917",
        ],
        "rating": [4.5, 3, 0.5, 5, 2.5],
        "timestamp": pd.to_datetime([*TIMES, TIMES[0]]).as_unit("us"),
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
SECONDS = CLEAN["timestamp"].astype("int64") // 10**6


def as_text(table=CLEAN, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def in_one_cell(text):
    """Open and save a CSV file as Excel does where semicolons part the cells."""
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows([line] for line in text.splitlines())
    return file.getvalue()


SAME = {
    "clean": TEXT,
    "tabs": as_text(sep="\t"),
    "bars": as_text(sep="|"),
    "semicolons and decimal commas": as_text(sep=";", decimal=","),
    "the same with no header": as_text(sep=";", decimal=",", header=False),
    "quoted decimal commas": as_text(decimal=","),
    "everything quoted": as_text(quoting=csv.QUOTE_ALL),
    **{name: TEXT.encode(name) for name in ["utf-8-sig", "utf-16", "cp1252"]},
    "utf-16, big end first": ("\ufeff" + TEXT).encode("utf-16-be"),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "doubled returns": TEXT.replace("\n", "\r\r\n"),
    "no last line end": TEXT.strip(),
    "a title": "Film club\n\n" + TEXT,
    "a padded title": "Film club,,,\n,,,\n" + TEXT,
    "a title with commas": "Ratings, class 4, spring, 2024, final\n" + TEXT,
    "Excel's hint": "sep=;\n" + as_text(sep=";"),
    "empty rows": "\n" + TEXT.replace("\n", "\n\n,,,\n  \n"),
    "stray spaces": as_text(sep="\t").replace("\t", " \t ").replace("\n", "\xa0\n"),
    "spaces before quotes": as_text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "a separator at the end": TEXT.replace("\n", ",\n"),
    "another order": as_text(CLEAN.iloc[:, ::-1]),
    "no header": as_text(header=False),
    "MovieLens's headers": as_text(header=["userId", "movieId", "rating", "timestamp"]),
    "a person's headers": as_text(header=["Name", "Movie ID", "SCORE (0-5)", "Date"]),
    **{
        form: as_text(date_format=form)
        for form in [
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y/%m/%d %H:%M",
            "%d/%m/%Y %H:%M",
            "%d.%m.%Y %H:%M",
            "%m/%d/%y %I:%M %p",
            "%d %B %Y %H:%M",
            "%b %d, %Y %H:%M",
            "%d-%b-%y %H:%M",
        ]
    },
    "an offset": as_text(
        CLEAN.assign(
            timestamp=CLEAN["timestamp"]
            .dt.tz_localize("UTC")
            .dt.tz_convert("Europe/Paris")
        )
    ),
    "Google's offset": as_text(
        CLEAN.assign(timestamp=CLEAN["timestamp"] + pd.Timedelta(hours=1)),
        date_format="%Y/%m/%d %I:%M:%S %p GMT+1",
    ),
    "an offset with minutes": as_text(
        CLEAN.assign(timestamp=CLEAN["timestamp"] - pd.Timedelta(hours=3.5)),
        date_format="%a %b %d %Y %H:%M:%S GMT-0330 (Newfoundland Standard Time)",
    ),
    "a named zone": as_text(date_format="%Y/%m/%d %I:%M:%S\u202f%p EST"),
    "a zone before the year": as_text(date_format="%a %b %d %H:%M:%S CET %Y"),
    "RecBole's headers": as_text(
        header=["user_id:token", "item_id:token", "rating:float", "timestamp:float"]
    ),
    "ratings out of five": as_text(
        CLEAN.assign(rating=CLEAN["rating"].map("{}/5".format))
    ),
    "full-width digits": TEXT.replace("4.5", "４．５"),
    "JSON lines": CLEAN.to_json(orient="records", lines=True, date_format="iso"),
    "a JSON list": CLEAN.to_json(orient="records", date_format="iso", indent=2),
    "zipped": zipped(**{"Our form.csv": TEXT}),
    "zipped among others": zipped(**{"ml/ratings.csv": TEXT, "ml/movies.csv": "a,b"}),
    "zipped above a namesake": zipped(
        **{"lists/ratings.csv": "a,b", "ratings.csv": TEXT}
    ),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip of JSON lines": gzip.compress(
        CLEAN.to_json(orient="records", lines=True, date_format="iso").encode()
    ),
    "each line in one cell": in_one_cell(TEXT),
    "each line in one cell, padded": in_one_cell(TEXT).replace("\r", ";\r"),
    "Excel, with a date and a time": workbook(
        a=CLEAN.drop(columns="timestamp").assign(
            date=CLEAN["timestamp"].dt.date, time=CLEAN["timestamp"].dt.time
        )
    ),
    "Parquet, with categories and a zone": CLEAN.assign(
        item=CLEAN["item"].astype("category"),
        timestamp=CLEAN["timestamp"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    ).to_parquet(),
    "Excel": workbook(ratings=CLEAN),
    "Excel, after a sheet of remarks": workbook(about=pd.DataFrame(), ratings=CLEAN),
    "Parquet": CLEAN.set_axis(list("abcde")).to_parquet(),
}


@pytest.mark.parametrize("form", SAME)
def test_it_is_read_as_the_clean_file_is(form, read):
    table = read(SAME[form]).drop(columns="time", errors="ignore")
    pd.testing.assert_frame_equal(table, CLEAN)


@pytest.mark.parametrize("sep", ["\t", "::"])
@pytest.mark.parametrize(
    "times",
    [SECONDS, SECONDS * 1000, SECONDS / 86400 + 25569, SECONDS * 0 + 202401151030],
    ids=["seconds", "milliseconds", "a spreadsheet's days", "digits run together"],
)
def test_times_given_as_numbers_stay_numbers(times, sep, read):
    wanted = CLEAN.assign(timestamp=times.astype(float))
    table = read(
        as_text(CLEAN.assign(timestamp=times), sep="\t", header=False).replace(
            "\t", sep
        )
    )
    pd.testing.assert_frame_equal(table, wanted)
    assert "The times are numbers" in table.attrs["notes"][-1]


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, lambda t: workbook(a=t)])
def test_a_format_with_types_keeps_them(save, read):
    rows = pd.DataFrame(
        {
            "user": [1, 2],
            "item": ["1.250", "7"],
            "rating": [1.125, 2.375],
            "zip": ["10001", "90210"],
            "seen": pd.to_datetime(TIMES[:2]),
            "paid": [True, False],
        }
    )
    table = read(save(rows), decimal=",")
    assert table.to_dict("list") == rows.astype({"user": str}).to_dict("list")


@pytest.mark.parametrize(
    "save", [as_text, pd.DataFrame.to_parquet, lambda t: workbook(a=t)]
)
def test_numeric_ids_are_text_that_a_model_knows_either_way(save, read):
    table = read(
        save(
            pd.DataFrame({"user": [196, 7, 7], "item": [1, 1, 2], "rating": [5, 1, 2]})
        )
    )
    assert table["user"].tolist() == ["196", "7", "7"]
    model = fb.Baseline(0.1).fit(table[["user", "item"]], table["rating"])
    as_number, as_typed, other = model.predict(
        {"user": [196, "196", 7], "item": [1] * 3}
    )
    assert as_number == as_typed > other + 2


ids = st.text("01aNé ,;\"'|\t<$&", min_size=1, max_size=6).map(str.strip)
ids = ids.filter(lambda one: one not in ("", '"'))


@given(
    st.dictionaries(st.tuples(ids, ids), st.integers(-40, 40), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_any_ids_come_back_as_typed(tmp_path_factory, cells, sep, encoding):
    rows = [[user, item, quarters / 4] for (user, item), quarters in cells.items()]
    path = tmp_path_factory.mktemp("any") / "ratings.csv"
    table = pd.DataFrame(rows, columns=["user", "item", "rating"])
    table.to_csv(path, sep=sep, index=False, encoding=encoding)
    try:
        found = fb.read_ratings(path, item="item")
    except ValueError as error:  # ids full of separators may leave a doubt
        assert "sep=" in str(error)
        found = fb.read_ratings(path, item="item", sep=sep)
    assert found.to_numpy().tolist() == rows


def test_other_columns_follow_and_keep_their_digits(read):
    table = read(
        "year,zip,user,title,movieId,rating\n1999,02134,a,Up,1,4\n,10001,a,NA,2,3"
    )
    assert list(table) == ["user", "item", "rating", "year", "zip", "title"]
    assert table.iloc[0].tolist() == ["a", "1", 4, 1999, "02134", "Up"]
    assert pd.isna(table["year"][1]) and table["title"][1] == "NA"
    assert "'movieId' as the item" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "It is empty"), (bytes(range(256)) * 9, "not text")],
    ids=range(2),
)
def test_no_library_adds_its_own_complaint(content, cause, read, caplog):
    with pytest.raises(ValueError, match=cause):
        read(content)
    assert caplog.messages == []


def test_what_is_left_out_is_counted_aloud(read, caplog):
    table = read(
        "Club\nuser,item,rating,date\na,x,1,2024-02-01\na,y,,\na,x,2,2024-01-01\n"
        "b,x,3\nb,y\nb,x,4,\nc,x,NA,"
    )
    assert table["rating"].tolist() == [1, 4]
    assert caplog.messages == [
        "ratings.csv: Lines above the table, left out: 1.",
        "ratings.csv: Rows with no rating, left out: 3 (the first is line 4).",
        "ratings.csv: Items with no rating, left out: 'y'.",
        "ratings.csv: Earlier ratings of a repeated user–item pair, left out: 2 "
        "(the first is line 5).",
    ]


HEAD = "user,item,rating\n"
DATED = "user,item,rating,date\n"
SHUFFLED = "".join(f"{1 + (u + i) % 3},{u},{i}\n" for u in range(9) for i in range(9))


@pytest.mark.parametrize(
    ("content", "cause", "cure", "first_row"),
    [
        (
            "who,what,rating\na,x,4",
            r"1 'who', 2 'what', 3 'rating'.*user=, item=",
            {"user": "who", "item": 2},
            ["a", "x", 4],
        ),
        (
            "user,item,rating,score\na,x,4,90",
            "'rating'.* or 'score'.*rating=",
            {"rating": "score", "ignore": [3]},
            ["a", "x", 90],
        ),
        (
            SHUFFLED,
            "no header.*user=, item= and rating=",
            {"user": 2, "item": 3, "rating": 1},
            ["0", "0", 1],
        ),
        (HEAD + 'a,x,"1,250"', "line 2.*decimal=", {"decimal": "."}, ["a", "x", 1250]),
        (HEAD + 'a,x,"1,250"', "line 2.*decimal=", {"decimal": ","}, ["a", "x", 1.25]),
        (
            DATED + "a,x,4,01/02/2024",
            "line 2.*dayfirst=",
            {"dayfirst": True},
            ["a", "x", 4, pd.Timestamp("2024-02-01")],
        ),
        (
            DATED + "a,x,4,week 7 of 2024",
            "line 2.*timestamp=False",
            {"timestamp": False},
            ["a", "x", 4, "week 7 of 2024"],
        ),
        ("user~item~rating\na~x~4", "sep=", {"sep": "~"}, ["a", "x", 4]),
        (
            workbook(one=CLEAN, two=CLEAN[1:]),
            r"\['one', 'two'\].*sheet=",
            {"sheet": "two"},
            CLEAN.iloc[1].tolist(),
        ),
        (
            (HEAD + "a,x,4").encode("utf-16-le"),
            "encoding=",
            {"encoding": "utf-16-le"},
            ["a", "x", 4],
        ),
    ],
    ids=range(10),
)
def test_a_doubt_names_the_option_that_settles_it(
    content, cause, cure, first_row, read
):
    with pytest.raises(ValueError, match=f"^ratings.csv: .*{cause}"):
        read(content)
    assert read(content, **cure).iloc[0].tolist() == first_row


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "Title\n\n" + HEAD + 'a,"two\nlines",4\n\nb,x,four',
            "line 7, column 'rating', 'four' is not a number",
        ),
        (HEAD + "a,x,inf", "line 2.*not a number"),
        (HEAD + "a,x,1e999", "line 2.*too large"),
        (
            workbook(a=CLEAN.assign(rating=[1, 2, "4/5", 3, 3])),
            "row 6.*'4/5' is not a number",
        ),
        (HEAD + "a,x,4\n,y,3", "line 3, column 'user'.*blank"),
        (HEAD + "a,x,4,5\nb,y,3,5", "line 2.*beyond the header"),
        (HEAD + "a,x,4\nb,x,2\nb,Up, Again,3", "line 4.*needs quotes"),
        ("a,x,4,5\nb,y,3,5\nb,x,3,5", "decimal comma"),
        (
            'user,item,rating,note\na,x,4,"open\nb,y,3,\nc,y,3,',
            "quotation mark.*line 2",
        ),
        (HEAD + "1.23457E+18,x,4", "lost its last digits"),
        (workbook(a=CLEAN.assign(user=int(LONG_ID))), "lost its last digits"),
        (
            DATED + "a,x,4,13/01/2024\na,y,4,01/13/2024",
            "line 3.*no date that starts with the day",
        ),
        (DATED + "a,x,4,2024-01-02\na,y,4,12:30", "is not a date"),
        (DATED + "a,x,4,Dec 30 11:00", "is not a date"),
        (CLEAN.to_json(date_format="iso"), "one JSON object"),
        ("Ada,5,3\nBo,4,2\nCy,1,2", 'layout="wide"'),
        (HEAD + 'a,"Alien,5\nb,Up,3\nc,Heat",4', "quotation mark.*line 2 closes"),
        (HEAD + 'a,"Alien\nand Up",5', "line 2.*open quotation mark"),
        (HEAD + 'a,x,4\n"""",y,3', "line 3.*ditto mark"),
        ('{"user": "a", "item": "x"}\n{"user": ', "not whole JSON"),
        (zipped(a=TEXT, b=TEXT), r"archive of \['a', 'b'\]"),
        (workbook(a=CLEAN.assign(rating=CLEAN["timestamp"])), "row 4.*is a date"),
        (
            workbook(
                a=CLEAN[:2].assign(timestamp=["13/01/2024", pd.Timestamp(TIMES[1])])
            ),
            "row 4.*may have swapped their days and months",
        ),
        ("", "empty"),
        (HEAD, "no ratings"),
        (HEAD + "a,x,", "None of its rows"),
        ("user,\na,", "needs columns for the user and the item"),
        (CLEAN.to_parquet()[:-9], "damaged"),
        (workbook(a=CLEAN)[:-99], "damaged"),
        (bytes(range(256)), "not text"),
        (gzip.compress(TEXT.encode())[:-9], "damaged"),
        (b"\x1f\x8b" + TEXT.encode(), "damaged"),
        ("2 0:1 32:1\n4 0:1 34:1", "libFM.*load_svmlight_file.*GibbsFM"),
        ("-1 qid:3 7:0.5 # a remark\r\n", "libFM"),
    ],
    ids=range(34),
)
def test_a_fault_is_named(content, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_a_column_of_clock_times_decides_which_rating_is_later(read):
    rows = "a,x,1,2024-01-02,18:00\na,x,2,2024-01-02,09:00\nA,x,3,2024-01-02,"
    table = read("user,item,rating,date,time\n" + rows)
    assert table["rating"].tolist() == [1, 3]
    assert "only in spelling stay apart, as ['a', 'A']" in table.attrs["notes"][1]


@pytest.mark.parametrize("save", [as_text, lambda t: workbook(a=t)])
@pytest.mark.parametrize("day", [datetime.date(2024, 1, 2), 20240102])
def test_the_time_of_day_counts_in_any_format(day, save, read):
    clock = [datetime.time(18), datetime.time(9)]
    rows = pd.DataFrame(
        {"user": "a", "item": "x", "rating": [1, 2], "date": day, "time": clock}
    )
    assert read(save(rows))["rating"].tolist() == [1]


@pytest.mark.parametrize("name", ["time", "Date"])
@pytest.mark.parametrize("save", [as_text, lambda t: workbook(a=t)])
def test_words_under_a_times_name_are_an_ordinary_column(name, save, read):
    words = ["morning", "evening", "morning", "9 to 5", "night"]
    rows = CLEAN.drop(columns="timestamp").assign(**{name: words})
    pd.testing.assert_frame_equal(read(save(rows)), rows)


@pytest.mark.parametrize("times", [("2", "10"), ("15 Jan 24", "3 Feb 24")])
def test_short_times_are_no_words(times, read):
    table = read(DATED + "a,x,1,{1}\na,x,2,{0}".format(*times))
    assert table["rating"].tolist() == [1] and "timestamp" in table


@pytest.mark.parametrize(
    "form", [name for name in SAME if re.search("offset|zone|clean", name)]
)
def test_a_conversion_to_utc_is_noted(form, read):
    is_converted = "offset" in form or "Parquet" in form
    assert ("to UTC" in " ".join(read(SAME[form]).attrs["notes"])) == is_converted


@given(st.sets(st.integers(0, 10**12), min_size=1), st.sampled_from(["", "1.5", "7"]))
def test_ids_lose_a_point_zero_only_if_all_have_one(tmp_path_factory, numbers, odd):
    typed = [f"{n}.0" for n in numbers] + [odd] * bool(odd)
    path = tmp_path_factory.mktemp("floats") / "ratings.csv"
    path.write_text(HEAD + "".join(f"{user},x,4\n" for user in typed))
    found = fb.read_ratings(path, sep=",")["user"].tolist()
    assert found == (typed if odd else [*map(str, numbers)])


def test_two_digits_of_a_year_mean_the_same_in_any_spelling(read):
    table = read(
        DATED + "a,x,4,03-Feb-70\na,y,4,1/13/70\na,z,4,15-Jan-24", dayfirst=False
    )
    assert table["timestamp"].dt.year.tolist() == [1970, 1970, 2024]


def test_a_file_past_the_limit_is_refused_unread(tmp_path, read, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(grid.MAX_BYTES + 10**8)
    with pytest.raises(ValueError, match=r"2\.1 GB, and the limit is 2 GB"):
        fb.read_ratings(tmp_path / "huge.csv")

    monkeypatch.setattr(grid, "MAX_BYTES", 10**5)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 10**6)
    monkeypatch.setattr(grid, "MAX_ROWS", 4)
    # Only the last member's size ends a gzip file.
    members = gzip.compress(b" " * 10**6) + gzip.compress(b" ")
    for content in (packed.getvalue(), members, TEXT, CLEAN.to_parquet()):
        with pytest.raises(ValueError, match="the limit is"):
            read(content)


@pytest.mark.parametrize(
    "split", [fb.split_random, fb.split_by_user, fb.split_by_time, fb.split_latest]
)
def test_a_repeated_pair_lands_on_one_side_of_a_split(split):
    once = fb.load_movielens()[:2000]
    again = once.assign(
        user=once["user"].astype(str), timestamp=once["timestamp"] + 10**8
    )
    sides = split(pd.concat([once, again]))
    train, test = (
        {*map(tuple, s[["user", "item"]].astype(str).to_numpy())} for s in sides
    )
    assert len(train) + len(test) == len(train | test) == 2000
