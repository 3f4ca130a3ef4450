"""A file with no rating column is read as choices, and never by a silent guess."""

import pandas as pd
import pytest
from files import FILES, sample, workbook

ROWS = [["007", "Alien"], ["Bo", "1917"], ["007", "Alien"], ["Bo", "Up"]]
BODY = "".join(f"{user},{item}\n" for user, item in ROWS)
CLICKS = pd.DataFrame(ROWS, columns=["user", "item"])
NOTE = "There is no rating column, so each row is taken as a choice"


SAME = {
    "clean": "user,item\n" + BODY,
    "other names": "Customer ID;Product\n" + BODY.replace(",", ";"),
    "another order": CLICKS[["item", "user"]].to_csv(index=False),
    "a title": "Clicks\n\nuser,item\n" + BODY,
    "a title with commas": "Clicks, spring, 2024\nuser,item\n" + BODY,
    "a separator at the end": ("user,item\n" + BODY).replace("\n", ",\n"),
    "no header": BODY,
    "no header, with tabs": BODY.replace(",", "\t"),
    "Excel": workbook(a=CLICKS),
    "Parquet": CLICKS.to_parquet(),
}


@pytest.mark.parametrize("form", SAME)
def test_every_row_is_kept_and_there_is_no_rating(form, read):
    table = read(SAME[form])
    pd.testing.assert_frame_equal(table, CLICKS)
    assert f"{NOTE}." in table.attrs["notes"]
    assert ("There is no header" in table.attrs["notes"][-1]) == ("no header" in form)


def test_times_and_other_columns_follow(read):
    table = read(
        "year,title,date,user,movieId,page\n"
        "2019,1917,2024-01-02,a,1,home\n2006,300,2024-01-01,a,2,search"
    )
    assert list(table) == ["user", "item", "timestamp", "year", "title", "page"]
    assert table["timestamp"].dt.day.tolist() == [2, 1]


def test_a_count_is_named_and_repeats_keep_theirs(read):
    table = read("user,song,Play Count\na,x,3\na,y,\na,x,12\nb,x,0")
    assert table.to_dict("list") == {
        "user": ["a", "a", "b"],
        "item": ["x"] * 3,
        "count": [3, 12, 0],
    }
    assert table.attrs["notes"][1:] == [
        f"{NOTE}, and 'Play Count' as its count.",
        "Rows with no count, left out: 1 (the first is line 3).",
        "Items with no count, left out: 'y'.",
    ]


def test_a_shops_returns_and_guests_are_left_out_aloud(read):
    table = read(sample("shop-returns-guests.csv"), rating=False)
    rows = pd.read_csv(FILES / "shop-returns-guests.csv").dropna().query("Quantity > 0")
    assert table["user"].tolist() == [f"{one:.0f}" for one in rows["CustomerID"]]
    assert table["item"].tolist() == rows["StockCode"].tolist()
    assert table["count"].tolist() == rows["Quantity"].tolist()
    notes = " ".join(table.attrs["notes"])
    assert "no user, left out: 18 " in notes and "returns, left out: 12 " in notes


def test_beside_ratings_a_count_is_just_another_column(read):
    table = read("user,item,rating,plays\na,x,4,-1\na,x,5,-2")
    assert table.to_dict("records") == [
        {"user": "a", "item": "x", "rating": 5, "plays": -2}
    ]


def test_of_two_counts_the_user_chooses(read):
    text = "user,item,views,clicks\na,x,9,2"
    with pytest.raises(ValueError, match=r"'views' or 'clicks'.*ignore="):
        read(text)
    assert read(text, ignore=["views"])["count"].tolist() == [2]


@pytest.mark.parametrize("value", ["4", '"3,5"', "-1", "85", "4/5", "4 stars"])
def test_numbers_under_a_strange_name_are_asked_about(value, read):
    text = f"user,item,Note,plays\na,x,{value},1\nb,x,,2\nb,y,,2"
    with pytest.raises(ValueError, match=r'rating="Note".*rating=False'):
        read(text)
    assert list(read(text, rating=False)) == ["user", "item", "count", "Note"]
    assert list(read(text, ignore="Note")) == ["user", "item", "count"]


def test_ratings_can_be_set_aside(read):
    table = read("user,item,rating\na,x,4\na,x,5", rating=False)
    assert list(table) == ["user", "item", "column 3"] and len(table) == 2


def test_pandas_row_numbers_are_not_taken_for_users(read):
    text = pd.DataFrame({"user": [1, 1, 2, 2], "item": [3, 4, 3, 4]}).to_csv()
    with pytest.raises(ValueError, match="'column 1' holds numbers"):
        read(text)
    assert read(text, rating=False)["user"].tolist() == ["1", "1", "2", "2"]


def test_two_names_above_three_columns_are_no_header(read):
    assert read("user,item\na,x,4\na,y,5\nb,x,4")["rating"].tolist() == [4, 5, 4]


@pytest.mark.parametrize("as_typed", [int, str])
def test_columns_with_no_header_are_chosen_by_number(as_typed, read):
    one, two, three = map(as_typed, [1, 2, 3])
    assert read("5,7\n1,2", user=two, item=one)["user"].tolist() == ["7", "2"]
    text = "5,7,1700000000\n1,2,1700000000"
    with pytest.raises(ValueError, match=r"no header.*rating=False"):
        read(text)
    table = read(text, user=one, item=two, timestamp=three, rating=False)
    assert table["item"].tolist() == ["7", "2"]
    assert table["timestamp"].tolist() == [1700000000] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "user,item\na,x\n,y\n,z\nb,x\n,z\n,w\na,v\n,w",
            "line 3, column 'user'.*blank",
        ),
        ("user,item,plays\na,x,many", "line 2.*not a number"),
        ("user,item,plays\na,x,", "None of its rows has a count"),
        ("user,item,liked\na,x,yes\na,y,no", "'liked' may say what was liked"),
        ("user,item\na,x\n,y", "line 3, column 'user'.*blank"),
        ("user,item\na,x\nb,Up, Again\nb,x\nc,x", "line 3.*needs quotes"),
        ("who,what\n1,2\n1,3", "is the user or the item"),
        ("Film,Stars\nAlien,4\nUp,3", "is the user"),
        ("Alien,4\nUp,3\nHeat,5", "no header"),
        ("7,40.5\n7,30", "no header"),
    ],
)
def test_a_fault_is_named(content, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content)
