"""The reader's options as flags: declaring them, reading them and naming them."""

import re
import shlex
from argparse import ArgumentParser, BooleanOptionalAction, Namespace, _ArgumentGroup
from dataclasses import fields
from functools import partial
from pathlib import Path

from factorbook.data.reading.options import Choice, FileOptions
from factorbook.options import Option

COLUMNS = ("user", "item", "rating", "timestamp")
OF_ITEMS = ("sheet", "sep", "quotes", "encoding")


def add_file_flags(command: ArgumentParser) -> None:
    """Declare what both commands accept about their files."""
    text = "a file of the items' titles and attributes"
    command.add_argument("--items", type=Path, metavar="ITEMS", help=text)
    outliers = command.add_mutually_exclusive_group().add_argument
    outliers(
        "--keep-outliers", action="store_true", help="use ratings far off the scale"
    )
    outliers("--drop-outliers", action="store_true", help="leave such ratings out")

    doubts = command.add_argument_group("if the file leaves something in doubt")
    layout = doubts.add_mutually_exclusive_group().add_argument
    add = doubts.add_argument
    for name, text in {
        "wide": "a row for each person, a column for each item",
        "items-in-rows": "a row for each item, a column for each person",
    }.items():
        layout(f"--{name}", dest="layout", action="store_const", const=name, help=text)
    command.set_defaults(layout="long")
    for role in COLUMNS:
        text = "a name, or a number from 1, or none"
        add(f"--{role}-column", type=_column, metavar="COLUMN", help=text)
    many, text = partial(add, action="append"), "may be repeated"
    many("--ignore", type=_column, default=[], metavar="COLUMN", help=text)
    text = f"what stands for no rating, such as -1; or none; {text}"
    many("--unrated", metavar="CODE", help=text)
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--dayfirst", action=BooleanOptionalAction, help="01/02 is 1 February")
    add("--yearfirst", action="store_true", help="24/01/15 is in 2024")
    _add_format_flags(doubts, "--")

    items = command.add_argument_group("the same, for the file of items")
    items.add_argument("--items-column", type=_column, metavar="COLUMN", help="its ids")
    _add_format_flags(items, "--items-")


def _add_format_flags(group: _ArgumentGroup, start: str) -> None:
    add = group.add_argument
    add(f"{start}sheet", metavar="NAME", help="the sheet of a workbook")
    text = "the character between columns, or tab"
    add(f"{start}sep", type=_separator, metavar="MARK", help=text)
    text = "whether quotation marks enclose cells"
    add(f"{start}quotes", action=BooleanOptionalAction, help=text)
    add(f"{start}encoding", metavar="NAME", help="such as cp1251 or mac-roman")


def _column(typed: str) -> Choice:
    return False if typed == "none" else int(typed) if typed.isdecimal() else typed


def _separator(typed: str) -> str:
    return "\t" if typed in ("tab", r"\t") else typed


def file_options(flags: Namespace) -> FileOptions:
    """Return what the flags say about the ratings."""
    given = vars(flags)
    return FileOptions(**{
        f.name: given[f"{f.name}_column" if f.name in COLUMNS else f.name]
        for f in fields(FileOptions)
    })  # fmt: skip


def items_options(flags: Namespace) -> FileOptions:
    """Return what the flags say about the file of items."""
    given = {name: getattr(flags, f"items_{name}") for name in OF_ITEMS}
    return FileOptions(item=flags.items_column, **given)


def as_flag(option: Option) -> str:
    """Write an option as it is typed in a shell."""
    name, value = option.name.replace("_", "-"), option.value
    if isinstance(value, list):
        return " ".join(as_flag(Option(name, one)) for one in value)
    if name == "layout":
        return f"--{value}"
    if name in COLUMNS:  # `--user` already means "whose list"
        name, value = f"{name}-column", "none" if value is False else value
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if value is None:
        return f"--{name}"
    looks_like_a_flag = re.match(r"-\D", str(value))
    return f"--{name}{'=' if looks_like_a_flag else ' '}{shlex.quote(str(value))}"


def as_items_flag(option: Option) -> str:
    """Write an option of the file of items."""
    name = "column" if option.name == "item" else option.name
    return as_flag(Option(f"items-{name}", option.value))
