"""`factorbook report` and `factorbook recommend`."""

import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

import pandas as pd

from factorbook.common.files import check_destination, replacing
from factorbook.data.reading.items import read_items
from factorbook.data.reading.read import read_with_places
from factorbook.data.reading.unrated import CODES
from factorbook.options import Option, OptionError
from factorbook.recommending.blend.mine import list_for_file
from factorbook.report.lists import FileLists
from factorbook.report.page import render_report
from factorbook.report.study import Study, find_outliers
from .file_flags import as_flag, as_items_flag, file_options, items_options


def report(flags: Namespace) -> int:
    """Write the page."""
    out = flags.out
    for role, source in {"ratings": flags.file, "items": flags.items}.items():
        if source and out.exists() and out.samefile(source):
            raise ValueError(
                f"--out names the {role} file itself. Choose another name."
            )
    if out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must end in .html, got {out}.")
    check_destination(out)
    study = _read(flags)
    _say(f"Read {len(study.seen):,} {study.noun}s. Fitting the models...")
    page = render_report(study, flags.file.name)
    with replacing(out) as file:
        file.write(page.encode(errors="replace"))
    print(f"The report is written. Open {out.resolve().as_uri()}")
    return 0


def recommend(flags: Namespace) -> int:
    """Print one person's list."""
    if flags.n < 1:
        raise ValueError(f"-n must be at least 1, got {flags.n}.")
    found = _for_me(flags) if flags.mine else _for_user(flags)
    if found.empty:
        _say("This user has seen every item.")
    else:
        options = {"float_format": "{:.2f}".format, "max_colwidth": None}
        print(found.map(_printable).to_string(index=False, **options))
    return 0


def _for_me(flags: Namespace) -> pd.DataFrame:
    if flags.file or flags.items or flags.layout != "long":
        raise ValueError(
            "--mine takes one person's titles and ratings, and lists the shipped "
            "films. Give it no other file, and no layout."
        )
    with _spelling(as_flag):
        found = list_for_file(
            flags.mine, file_options(flags), flags.n, flags.out_of, as_flag
        )
    _say(
        "The order weighs how likely you are to choose a film, and to like it. The "
        "rating is a prediction out of 5, with a 90% interval from low to high. "
        '"Because" is the film of yours that did most to put it there.'
    )
    return found.drop(columns=["item", "score"])


def _for_user(flags: Namespace) -> pd.DataFrame:
    if not flags.file:
        raise ValueError("--user needs a FILE of everyone's ratings.")
    if flags.out_of is not None:
        raise ValueError("--out-of applies only to --mine.")
    study = _read(flags)
    if len(study.dropped):
        _say(f"Suspected outliers, left out: {len(study.dropped):,}.")
    lists, user = FileLists(study), flags.user.strip()
    found, users = lists.for_user(user, flags.n), study.table["user"].unique()
    if found.empty:
        return found
    if user not in users:
        close = get_close_matches(user, users, cutoff=0.5) or users[:3].tolist()
        _say(
            f"No user {user!r} is in the file, so this list goes by popularity. Try "
            f"{close}."
        )
    elif lists.club.is_personal_ and "because" not in found:
        _say("Nothing that this user chose helps, so this list goes by popularity.")
    else:
        _say(lists.basis())
    if len(found) < flags.n:
        _say("It holds every item that is new to this user, whether or not it suits.")
    _say(lists.legend("because" in found))
    return found


def _read(flags: Namespace) -> Study:
    """Read the files, and stop at a suspected outlier unless a flag says what to do."""
    with _spelling(as_flag):
        options = file_options(flags)
        ratings, place = read_with_places(flags.file, options, as_flag)
    real = CODES if options.has_no_codes else []
    is_outlier = find_outliers(ratings, real)
    if is_outlier.any() and not (flags.keep_outliers or flags.drop_outliers):
        first, rest = int(is_outlier.argmax()), ratings["rating"][~is_outlier]
        n_more = is_outlier.sum() - 1
        more = f"Others like it: {n_more:,}. " * bool(n_more)
        raise ValueError(
            f"{flags.file.name}: In {place(first)}, the rating "
            f"{ratings['rating'][first]:g} of {ratings['item'][first]!r} is far from "
            f"the rest, which run from {rest.min():g} to {rest.max():g}. "
            f"{more}Mend the file, or say --drop-outliers to leave such ratings out, "
            "or --keep-outliers if they are real."
        )
    items = None
    if flags.items:
        with _spelling(as_items_flag):
            items = read_items(
                flags.items, items_options(flags), ratings["item"], as_items_flag
            )
    return Study(ratings, items, flags.drop_outliers, real=real)


@contextmanager
def _spelling(spell: Callable[[Option], str]) -> Iterator[None]:
    """Name flags, and not Python's options, in any error."""
    try:
        yield
    except OptionError as error:
        raise ValueError(error.spelled(spell)) from None


def _printable(cell: object) -> object:
    """Keep a title from sending commands to the terminal."""
    if not isinstance(cell, str):
        return cell
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell)


def _say(message: str) -> None:
    print(message, file=sys.stderr)
