"""The loader, against made-up files on a local server."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import factorbook as fb
from factorbook.data import movielens_100k as loader


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "ml-100k"
    folder.mkdir()
    (folder / "ua.base").write_text("1\t2\t3\t100\n4\t5\t1\t200\n")
    (folder / "ua.test").write_text("1\t5\t4\t300\n")
    return folder


@pytest.fixture
def served_zip(folder, tmp_path, monkeypatch):
    archive = tmp_path / "ml-100k.zip"
    shutil.make_archive(folder, "zip", tmp_path, "ml-100k")
    checksum = hashlib.md5(archive.read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/ml-100k.zip"
        monkeypatch.setattr(loader, "URL", url)
        monkeypatch.setattr(loader, "CHECKSUM", f"md5:{checksum}")
        monkeypatch.setattr(loader.pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv(loader.FOLDER_VARIABLE, raising=False)
        yield archive
        server.shutdown()


def test_the_argument_wins_over_the_variable(folder, monkeypatch):
    monkeypatch.setenv(loader.FOLDER_VARIABLE, str(folder))
    train, test = fb.load_movielens_100k("ua")
    assert train["rating"].tolist() == [3, 1]
    assert test.to_dict("list") == {
        "user": [1],
        "item": [5],
        "rating": [4],
        "timestamp": [300],
    }
    with pytest.raises(FileNotFoundError, match=r"has no ua\.base"):
        fb.load_movielens_100k("ua", folder.parent)


def test_it_downloads_once(served_zip):
    first, _ = fb.load_movielens_100k()
    served_zip.unlink()
    assert len(first) == 2 and fb.load_movielens_100k()[0].equals(first)


@pytest.mark.parametrize("fault", ["missing", "corrupt"])
def test_a_failed_download_says_how_to_use_a_folder(served_zip, fault):
    served_zip.unlink() if fault == "missing" else served_zip.write_bytes(b"other")
    with pytest.raises(OSError, match=r"folder=.*FACTORBOOK_ML100K"):
        fb.load_movielens_100k()


@pytest.mark.parametrize(
    "text", ["", "1,2,3,4\n", "1\t2\t3\n", "user item rating time\n"]
)
def test_a_changed_file_is_named(folder, text):
    (folder / "ua.test").write_text(text)
    with pytest.raises(ValueError, match=r"ua\.test is not as GroupLens publishes it"):
        fb.load_movielens_100k("ua", folder)


def test_an_unknown_split_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"ua, ub, u1.*'u9'"):
        fb.load_movielens_100k("u9")


def test_the_real_files(ua):
    train, test = ua
    assert fb.rmse(test["rating"], train["rating"].mean()) == pytest.approx(
        1.1220, abs=5e-5
    )


def film(item, title, *genres):
    flags = "|".join(str(int(n in genres)) for n in range(19))
    return f"{item}|{title}|01-Jan-1998||http://example.org|{flags}\n"


def test_films_have_titles_years_genres_and_labels(folder):
    lines = [
        film(3, "Long Été, The (Summer) (1961) ", 1, 18),
        film(5, "unknown", 0),
        film(8, '"Up" (1999) (V)', 4),
    ]
    (folder / "u.item").write_text("".join(lines), "latin-1")
    films = fb.load_films_100k(folder)
    assert list(films) == list(fb.load_films()) and films.index.name == "item"
    assert films.fillna({"title": "-", "year": 0}).reset_index().values.tolist() == [
        [3, "Long Été, The (Summer)", 1961, "Action|Western", "The Long Été (1961)"],
        [5, "-", 0, "unknown", "Film 5"],
        [8, '"Up"', 1999, "Children's", '"Up" (1999)'],
    ]


def test_a_postcode_keeps_its_zero(folder):
    (folder / "u.user").write_text("7|30|F|none|01234\n")
    users = fb.load_users_100k(folder)
    assert users.index.name == "user"
    assert users.to_dict("index") == {
        7: {"age": 30, "gender": "F", "occupation": "none", "postcode": "01234"}
    }


@pytest.mark.parametrize("text", ["", "1|2\n", "user|age|gender|job|zip\n"])
@pytest.mark.parametrize(
    ("load", "name"), [(fb.load_films_100k, "u.item"), (fb.load_users_100k, "u.user")]
)
def test_missing_or_changed_attributes_are_named(folder, load, name, text):
    with pytest.raises(FileNotFoundError, match=f"has no {name}"):
        load(folder)
    (folder / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name} is not as GroupLens publishes it"):
        load(folder)


def test_the_real_attributes_cover_the_real_ratings(ua):
    films, users = fb.load_films_100k(), fb.load_users_100k()
    assert set(users.index) == set(ua[0]["user"]) and users.notna().all(axis=None)
    assert set(films.index) == {*ua[0]["item"], *ua[1]["item"]}
    assert films.isna().sum().tolist() == [1, 1, 0, 0]
    assert films["label"].str.contains("Misérables").any()
    assert films["genres"].str.contains("Western").sum() == 27
