"""`--items`: titles and attributes from a second file."""

import pandas as pd
import pytest
from files import sample, workbook, zipped

from factorbook.data.reading.items import read_items
from factorbook.data.reading.options import FileOptions
from factorbook.tooling.cli import main

RATED = pd.Series(["1", "2", "3"])
FILMS = pd.DataFrame(
    {
        "movieId": [3, 1, 2, 4],
        "title": ["Up", "Alien, the Cut", "1917", "Heat"],
        "genres": ["Fun", "Dark|Space", "Dark", "Dark|Fun"],
    }
)
TEXT = FILMS.to_csv(index=False)
SAME = {
    "MovieLens's movies.csv": TEXT,
    "movies.dat": FILMS.to_csv(sep="\t", index=False, header=False).replace("\t", "::"),
    "with row numbers": FILMS.to_csv(),
    "commas between genres": FILMS.replace(r"\|", ", ", regex=True).to_csv(index=False),
    "other names": "Films\n\n"
    + FILMS.to_csv(index=False, sep=";", header=["Nr", "Titel", "Art"]),
    "padded ids": FILMS.assign(movieId=["003", "001", "002", "4"]).to_csv(index=False),
    "remarks below": TEXT + "Total,4,\nSaved in March",
    "row numbers before an unusual id": FILMS.rename(columns={"movieId": "wine_id"})
    .set_axis([1, 2, 3, 4])
    .to_csv(),
    "lists as pandas saves them": FILMS.assign(
        genres=FILMS["genres"].str.split("|")
    ).to_csv(index=False),
    "prices in doubt": FILMS.assign(price="1,299").to_csv(index=False),
    "a row twice": TEXT + TEXT.splitlines()[1],
    "columns that would mislead": FILMS.assign(
        imdbId=[5, 6, 7, 8], avg_rating=3.5, plot=[*"abcd"]
    ).to_csv(index=False),
    "zipped with the ratings": zipped(
        **{"ml/ratings.csv": "user,movieId\n7,1", "ml/movies.csv": TEXT}
    ),
    "Excel": workbook(a=FILMS),
    "Parquet, with lists": FILMS.assign(
        genres=FILMS["genres"].str.split("|")
    ).to_parquet(),
}


@pytest.fixture
def items(saved):
    return lambda content, rated=RATED: read_items(
        saved(content), FileOptions(), rated, str
    )


@pytest.mark.parametrize("form", SAME)
def test_any_form_gives_the_same_titles_and_attributes(form, items):
    found = items(SAME[form]).reset_index()
    assert found.to_numpy().tolist() == FILMS.astype(str).to_numpy().tolist()


def test_lines_that_excel_padded_and_quoted_are_restored(items):
    # A semicolon in a title is what makes Excel pad the other lines.
    found = items(sample("items-excel-semicolon.csv") + b"21,Up; Again,Drama")
    assert list(found) == ["title", "genres"] and len(found) == 21
    assert found.loc["3"].tolist() == ["Red Signal, The", "Action|Drama"]
    assert found.loc["21"].tolist() == ["Up; Again", "Drama"]


def test_a_workbooks_numbers_stay_numbers_beside_a_blank_in_words(items):
    found = items(workbook(a=FILMS.assign(hours=[1.125, "n/a", 2, 1.5])))
    assert found["hours"].fillna(0).tolist() == [1.125, 0, 2, 1.5]


def test_titles_may_be_the_ids_and_a_stray_word_is_a_blank(items):
    rows = "".join(f"Film {n},{1990 + n}\n" for n in range(9))
    found = items(f"Title,Year\n{rows}Up,unknown", pd.Series(["up", "Film 1", "Jaws"]))
    assert found["Year"]["Film 1"] == 1991 and pd.isna(found["Year"]["up"])
    notes = " ".join(found.attrs["notes"])
    assert "took 'unknown' as blank" in notes and "lacks: 1 ('Jaws')" in notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT + "3,Down,Sad", "line 6.*a second time"),
        ("id,title\n8,Up\n9,Heat", "Cannot find the rated items"),
    ],
)
def test_a_fault_is_named(content, cause, items):
    with pytest.raises(ValueError, match=cause):
        items(content)


def test_the_advice_names_the_flag_for_this_file(saved, capsys):
    ratings = saved("user,item,rating\na,1,5\na,2,3\nb,3,4\nb,1,2")
    films = saved(
        FILMS.rename(columns={"movieId": "key"}).iloc[:, [1, 0]].to_csv(index=False),
        "films.csv",
    )
    line = ["recommend", str(ratings), "--user", "a", "--items", str(films)]
    assert main(line) == 1
    advice = capsys.readouterr().err.strip(".\n").split("say ")[-1]
    assert main([*line, *advice.split()]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["3", "Up"]
