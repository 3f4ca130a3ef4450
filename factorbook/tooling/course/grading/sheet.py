"""The sheet of marks, as a gradebook reads it."""

import csv
import io
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from factorbook.common.files import write_new


@dataclass
class Row:
    """`marks` has 1 or 0 for each exercise, or None for one that was not graded."""

    submission: str
    assignment: str = ""
    marks: dict[str, int | None] = field(default_factory=dict)
    problem: str = ""
    feedback: str = ""

    @property
    def points(self) -> int | None:
        """A total over some of the exercises would be taken for a low mark."""
        marks = list(self.marks.values())
        return sum(filter(None, marks)) if marks and None not in marks else None


def write_sheet(rows: list[Row], path: Path) -> Path:
    """Write to `path`, or beside it if that name has been taken. Return which."""
    in_order = sorted(rows, key=lambda row: row.assignment)
    names = list(dict.fromkeys(name for row in in_order for name in row.marks))
    table: list[list[object]] = [
        ["submission", "assignment", "points", "out_of", "problem", "feedback", *names]
    ]
    for row in rows:
        total = [row.submission, row.assignment, row.points, len(row.marks) or None]
        table.append([*total, row.problem, row.feedback, *map(row.marks.get, names)])

    csv.writer(sheet := io.StringIO()).writerows(map(_as_text, line) for line in table)
    free, serial = path, count(2)
    while True:
        try:
            write_new(free, sheet.getvalue().encode("utf-8-sig", errors="replace"))
            return free
        except FileExistsError:
            free = path.with_stem(f"{path.stem}-{next(serial)}")
        except OSError as error:  # a full disk must not cost the whole run
            print(sheet.getvalue().replace("\r\n", "\n"), end="", flush=True)
            raise OSError(f"{error}. The marks are printed above instead.") from None


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return cell
