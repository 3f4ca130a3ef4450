"""One person's export: `fb.recommend_mine` and `factorbook recommend --mine`."""

import re
from functools import cache

import nbformat
import pandas as pd
import pytest
from files import FILES, workbook, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

import factorbook as fb
from factorbook.common.locations import BOOK
from factorbook.data.reading.options import FileOptions
from factorbook.data.reading.own_films import read_own_films
from factorbook.data.titles import TitleIndex
from factorbook.recommending.blend import mine as listing
from factorbook.tooling.cli import main

FILMS = fb.load_films()
LETTERBOXD = """Date,Name,Year,Letterboxd URI,Rating
2024-01-10,Alien,1979,link,5
2024-01-11,"The Good, the Bad and the Ugly",1966,link,2.5
2024-01-12,Amélie,2001,link,0.5
2024-01-13,300,2007,link,4
"""
IMDB = """Const,Your Rating,Date Rated,Title,Title Type,IMDb Rating,Year,Num Votes
tt1,10,2024-01-10,Alien,Movie,8.5,1979,9
tt2,5,2024-01-10,"The Good, the Bad and the Ugly",Movie,8.8,1966,9
tt3,1,2024-01-10,Amélie,Movie,8.3,2001,9
tt4,8,2024-01-10,300,Movie,7.6,2007,9
tt5,9,2024-01-10,GoldenEye,Video Game,9.1,1995,9
"""
TYPED = """alien (1979);5
Good, the Bad and the Ugly, The (1966);2,5
Amelie (2001);0,5
300 (2007);4"""
WANTED = {
    "Alien (1979)": 5,
    "The Good, the Bad and the Ugly (1966)": 2.5,
    "Amelie (2001)": 0.5,
    "300 (2007)": 4,
}
TITLES = pd.DataFrame({"Film": list(WANTED), "Stars": list(WANTED.values())})


@pytest.fixture(scope="module")
def index():
    return TitleIndex(FILMS, fb.load_movielens()["item"].value_counts())


@pytest.fixture
def own(saved, index, monkeypatch):
    monkeypatch.setattr(
        "factorbook.data.reading.own_films.TitleIndex", lambda *_: index
    )
    return lambda content, out_of=None: read_own_films(
        saved(content), FileOptions(), out_of
    )


SAME = {
    "Letterboxd": LETTERBOXD,
    "Letterboxd's archive": zipped(
        **{"ratings.csv": LETTERBOXD, "watched.csv": "Name"}
    ),
    "an archive with a list called ratings": zipped(
        **{"lists/ratings.csv": "Position,Name", "ratings.csv": LETTERBOXD}
    ),
    "IMDb in 2017": IMDB.replace("Your Rating", "You rated"),
    "IMDb": IMDB.encode("cp1252"),
    "typed": TYPED,
    "under a heading": "My films\n\nTitel;Note\n" + TYPED,
    "with a column of years": re.sub(r" \((\d+)\)", r";\1", TYPED),
    "with dashes": "My films\n" + TYPED.replace(";", " - "),
    "with spaces": TYPED.replace(";", " "),
    "in stars": TITLES.assign(Stars=["★★★★★", "★★½", "½", "★★★★☆"]).to_csv(index=False),
    "a season in the header": TITLES.to_csv(
        index=False, header=["Film", "Rating 2023-24"]
    ),
    "IMDb in German": IMDB.replace("Title Type", "Original Title")
    .replace("Movie", "")
    .replace("Alien,", "Das Wesen,Alien")
    .rpartition("tt5")[0],
    "a workbook": workbook(a=TITLES),
    "out of 100": TITLES.eval("Stars = 20 * Stars").to_csv(index=False),
    "out of 20, as it says": TITLES.assign(
        Stars=[f"{4 * r:g}/20" for r in TITLES["Stars"]]
    ).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAME)
def test_any_form_gives_the_same_films_and_stars(form, own):
    found = own(SAME[form])
    assert dict(zip(found["film"], found["rating"], strict=True)) == WANTED
    notes = " ".join(found.attrs["notes"])
    assert "4 of 4" in notes and "Took the ratings as out of" in notes


WATCHED = re.sub(r",[^,]*\n", "\n", LETTERBOXD) + "2024-01-14,Aliens,1986,link\n"


def test_what_an_archive_has_only_as_watched_has_no_rating(own):
    found = own(zipped(**{"ratings.csv": LETTERBOXD, "watched.csv": WATCHED}))
    stars = found.set_index("film")["rating"].fillna(0).to_dict()
    assert stars == WANTED | {"Aliens (1986)": 0}
    assert "Repeated" not in " ".join(found.attrs["notes"])


@pytest.mark.parametrize(
    "content",
    [
        WATCHED,
        zipped(**{"ratings.csv": LETTERBOXD.split("\n")[0], "watched.csv": WATCHED}),
    ],
    ids=range(2),
)
def test_watched_films_need_no_ratings(content, own):
    found = own(content)
    assert set(found["film"]) == {*WANTED, "Aliens (1986)"}
    assert found["rating"].isna().all()


@pytest.mark.parametrize(
    "types",
    [
        "Película,Episodio de TV,Videojuego,Serie de TV",
        "Film,Épisode télévisé,Jeu vidéo,Série télévisée",
        "Spielfilm,Fernsehepisode,Videospiel,Fernsehserie",
        "Filme,Episódio de TV,Jogo,Série de TV",
        "Film TV,Episodio TV,Videogioco,Serie TV",
    ],
)
def test_series_and_games_are_left_out_in_any_of_imdbs_languages(types, own):
    text = (FILES / "imdb-translated-types.csv").read_text("utf-8")
    spanish = ["Película", "Episodio de TV", "Videojuego", "Serie de TV"]
    for old, new in zip(spanish, types.split(","), strict=True):
        text = text.replace(old, new)
    found = own(text)
    assert len(found) == 6 and "unknown" not in " ".join(found.attrs["notes"])


def test_an_unknown_type_of_title_is_named(own):
    notes = own(IMDB.replace("Video Game", "Peli")).attrs["notes"]
    assert "taken for films: 'Peli'." in " ".join(notes)


def test_a_sites_scale_holds_even_if_every_rating_is_low(own):
    low = "\n".join(IMDB.splitlines()[0:4:2])
    assert own(low)["rating"].tolist() == [2.5]
    assert own("Alien (1979),5", out_of=20)["rating"].tolist() == [1.25]


@pytest.mark.parametrize(
    ("title", "year", "film"),
    [
        ("Se7en", 1995, "Seven (1995)"),
        ("Star Wars", 1977, "Star Wars: Episode IV - A New Hope (1977)"),
        (
            "Star Wars: The Force Awakens",
            2015,
            "Star Wars: Episode VII - The Force Awakens (2015)",
        ),
        ("La Haine", 1995, "Hate (1995)"),
        ("Ex Machina", 2014, "Ex Machina (2015)"),
        ("The Shawshank Redemtion", 1994, "The Shawshank Redemption (1994)"),
        ("Matrix", None, "The Matrix (1999)"),
        ("Godfather 2", None, "The Godfather: Part II (1974)"),
        ("Life of Brian", 1979, "Monty Python's Life of Brian (1979)"),
        ("X: First Class", 2011, "X-Men: First Class (2011)"),
        ("Live Die Repeat: Edge of Tomorrow", 2014, "Edge of Tomorrow (2014)"),
        ("Zorro: First Class", 2011, None),
        ("Joker", None, None),
        ("Dune", 2021, None),
        ("Titanic", None, None),
        ("War of the Worlds", 2005, None),
        ("Toy Story", 1999, None),
        ("Toy Story 4", 2010, None),
        ("Kill Bill: Vol. 3", 2004, None),
        ("Aliens", 1979, None),
        ("Inception: The Cobol Job", 2010, None),
        ("?", 1995, None),
    ],
)
def test_a_film_taken_on_less_than_title_and_year_is_never_called_exact(
    title, year, film, index
):
    match = index.find(title, year)
    assert FILMS["label"].get(match.item) == film and not match.is_exact


@pytest.mark.slow
def test_every_shipped_label_finds_its_own_film_or_none(index):
    labels = FILMS["label"].dropna()[FILMS["title"].notna()]
    found = pd.Series([index.find(label).item for label in labels], labels.index)
    assert (found.dropna() == found.dropna().index).all() and labels[
        found.isna()
    ].duplicated(keep=False).all()


@settings(max_examples=50)
@given(st.sampled_from(FILMS.dropna().index.tolist()), st.integers(2, 40))
def test_a_title_from_a_distant_year_is_not_that_film(index, item, years):
    assert index.find(FILMS["title"][item], FILMS["year"][item] + years).item != item


def test_every_doubt_and_every_miss_is_named(own):
    found = own(
        "Title,Rating\nAlien (1979),2\nStar Wars (1977),5\nDune (2021),4\nTitanic,3\n"
        "Alien (1979),4\nAlien (1979),\nFargo (1996),\nAllien (1979),1"
    )
    assert found["rating"].fillna(0).tolist() == [5, 4, 3, 4, 0, 1]
    assert found["item"].notna().tolist() == [True, False, False, True, True, False]
    notes = "\n".join(found.attrs["notes"])
    for words in [
        "3 of 6",
        "'Star Wars (1977)' as Star Wars: Episode IV",
        "'Dune (2021)' (nearest: Dune (1984)",
        "Titanic (1997)",
        "'Allien (1979)' (the same film as another",
    ]:
        assert words in notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FILES / "one-person.csv").read_text(), r"None of.*'Film A \(1990\)'"),
        ("Title,Author,My Rating\nThe Hobbit,Tolkien,5", "lists books"),
        ("user,title,rating\na,Up,4\nb,Up,3", "2 people"),
        ("Name,Verdict\nAlien,dull", "holds the ratings.*rating=False"),
        ("Up,4\nAlien,45\nFargo,3\nHeat,2\nJaws,5", "line 2.*above 5.*out_of="),
        ("Up 4\nThe Matrix\nJaws 3", "'The Matrix' does not end with a rating"),
        ("1,Alien\n2,Jaws\n3,Fargo", "holds the ratings"),
        ("Up,1\nAlien,0\nJaws,1", "reach only 1.*out_of="),
        ("Up,4\nAlien,-3", "line 2.*negative"),
        ("Title,Rating\n" + "Up,4\n" * 20_001, "the limit is 20,000"),
    ],
    ids=range(10),
)
def test_a_fault_is_named(content, cause, own):
    with pytest.raises(ValueError, match=cause):
        own(content)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("all.csv --mine me.csv", "no other file"),
        ("--user 7", "needs a FILE"),
        ("--mine me.csv --out-of 0", "--out-of 0.0 must"),
    ],
)
def test_a_mistaken_command_gets_one_line(line, cause, capsys):
    assert main(["recommend", *line.split()]) == 1
    assert cause in capsys.readouterr().err


@pytest.fixture(scope="module")
def fitted_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            listing, "shipped_recommender", cache(listing.shipped_recommender)
        )
        yield


@pytest.mark.slow
def test_no_film_that_was_or_may_have_been_seen_is_listed(saved, fitted_once):
    def listed(content):
        return set(fb.recommend_mine(saved(content), n=20)["title"])

    rated = "".join(LETTERBOXD.splitlines(keepends=True)[:2])
    assert "Aliens (1986)" in listed(rated)
    assert "Aliens (1986)" not in listed(rated + "2024-01-14,Aliens,1996,link,5")
    archive = zipped(**{"ratings.csv": rated, "watched.csv": WATCHED})
    assert "Aliens (1986)" not in listed(archive)
    picks = fb.recommend_mine(saved(WATCHED))
    assert set(picks["because"]) <= set(picks.attrs["matched"].values())
    assert not set(picks["title"]) & set(picks.attrs["matched"].values())


@pytest.mark.slow
def test_the_call_the_command_and_chapter_13_give_one_personal_list(
    saved, capsys, fitted_once
):
    cartoons = [
        "Peter Pan (1953)",
        "Bambi (1942)",
        "Dumbo (1941)",
        "Hercules (1997)",
        "Pinocchio (1940)",
        "Mulan (1998)",
        "Cinderella (1950)",
    ]
    rows = "".join(f"{title},5\n" for title in cartoons)
    path = saved(
        f"Title,Rating\n{rows}Alien (1979),0.5\nBeauty and the Beast (1991),\nSoul "
        "(2020),5"
    )
    picks = fb.recommend_mine(path, n=5)
    assert FILMS["genres"][picks["item"]].str.contains("Children").sum() >= 3
    assert set(picks["because"]) <= set(cartoons)
    assert not set(picks["title"]) & set(picks.attrs["matched"].values())
    assert len(picks.attrs["matched"]) == 9 and picks.attrs["unmatched"] == [
        "Soul (2020)"
    ]

    assert main(["recommend", "--mine", str(path), "-n", "5"]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.strip().split("  ")[0] for line in lines] == picks["title"].tolist()

    cells = nbformat.read(BOOK / "13_decisions.ipynb", 4).cells
    (code,) = [cell.source for cell in cells if cell.source.startswith("EXPORT = None")]
    shown = []
    exec(code.replace("None", repr(str(path)), 1), {"fb": fb, "display": shown.append})
    assert shown[0]["title"][:5].tolist() == picks["title"].tolist()
