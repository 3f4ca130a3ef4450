"""The `factorbook` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from .file_flags import add_file_flags

FORMATS = "CSV, TSV, JSON lines, Excel or Parquet"
NOTEBOOKS = "notebooks"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:2] == ["lab", "--"]:  # or argparse takes the first flag for DIR
        words.insert(1, NOTEBOOKS)
    options = _parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a title's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Imported only now, since each command's libraries take seconds to load.
        module, function = options.run
        return getattr(import_module(f"factorbook.tooling.{module}"), function)(options)
    except (OSError, RuntimeError, ValueError, MemoryError) as error:
        print("factorbook:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("factorbook: stopped.", file=sys.stderr)
        return 130


def _parser() -> Parser:
    parser = Parser(
        "factorbook", description="Build the book, or use it on your ratings."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=(module, name))
        return added

    build = command("build", "site", "execute the chapters and write the site")
    build.add_argument(
        "--out", type=Path, default="_build", metavar="DIR",
        help="the site goes to DIR/html (default: %(default)s)",
    )  # fmt: skip

    lab = command("lab", "lab", "copy the notebooks and open JupyterLab")
    lab.add_argument(
        "folder", type=Path, nargs="?", default=NOTEBOOKS, metavar="DIR",
        help="where your copies go (default: %(default)s)",
    )  # fmt: skip
    text = "after --, for JupyterLab"
    lab.add_argument("for_jupyter", nargs="*", metavar="FLAG", help=text)

    report = command(
        "report", "own_ratings", "analyse a ratings file, as one HTML page"
    )
    report.add_argument("--out", type=Path, required=True, metavar="PAGE.html")
    report.add_argument("file", type=Path, metavar="FILE", help=FORMATS)
    add_file_flags(report)

    text = "list items for one user of a file, or films for you"
    recommend = command("recommend", "own_ratings", text)
    whose = recommend.add_mutually_exclusive_group(required=True).add_argument
    whose("--user", metavar="ID", help="whose list, among the people in FILE")
    whose(
        "--mine", type=Path, metavar="EXPORT",
        help="in place of FILE: your Letterboxd or IMDb export, or titles and ratings",
    )  # fmt: skip
    recommend.add_argument("-n", type=int, default=10, help="its length (default: 10)")
    recommend.add_argument(
        "--out-of", type=float, metavar="TOP", help="the top of your scale, with --mine"
    )
    recommend.add_argument("file", type=Path, nargs="?", metavar="FILE", help=FORMATS)
    add_file_flags(recommend)

    course = command(
        "course", "course.kit", "write student notebooks, slides and a PDF"
    )
    course.add_argument("out", type=Path, metavar="OUT")
    course.add_argument(
        "--chapters", nargs="+", metavar="N", help="such as 1 3 6-9 (default: all)"
    )
    course.add_argument(
        "--site", action="store_true", help="add a site with no solutions"
    )
    course.add_argument(
        "--build", type=Path, default="_build", metavar="DIR",
        help="where the book is built, or was (default: %(default)s)",
    )  # fmt: skip

    grade = command(
        "grade", "course.grading.command", "run students' notebooks, and mark them"
    )
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS")
    grade.add_argument("--out", type=Path, required=True, metavar="grades.csv")
    grade.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS",
        help="for each answer, and each cell of a student's (default: %(default)s)",
    )  # fmt: skip
    for teaching in (course, grade):
        teaching.add_argument(
            "--private", type=Path, metavar="DIR", help="a folder of your own exercises"
        )
    return parser
