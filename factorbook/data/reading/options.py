"""What the user can say about a file. `read_ratings` describes each option."""

from collections.abc import Collection
from dataclasses import dataclass

from factorbook.options import Option, OptionError

type Choice = str | int | bool | None
type Unrated = str | float | bool | Collection[str | float] | None

LAYOUTS = ("long", "wide", "items-in-rows")


@dataclass(frozen=True)
class FileOptions:
    layout: str = "long"
    user: Choice = None
    item: Choice = None
    rating: Choice = None
    timestamp: Choice = None
    ignore: Collection[str | int] = ()
    unrated: Unrated = None
    sheet: str | None = None
    sep: str | None = None
    quotes: bool | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    yearfirst: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise ValueError(f"layout must be one of {LAYOUTS}, got {self.layout!r}.")
        if isinstance(self.ignore, str | int):
            object.__setattr__(self, "ignore", [self.ignore])
        if self.decimal not in (None, ".", ","):
            raise OptionError(Option("decimal", self.decimal), ' must be "." or ",".')
        if self.yearfirst and self.dayfirst:
            year, day = Option("yearfirst", True), Option("dayfirst", True)
            raise OptionError("Say ", year, " or ", day, ", not both.")
        across = {"wide": "item", "items-in-rows": "user"}.get(self.layout)
        for role in (across, "rating") if across else ():
            choice = self.choice(role)
            if choice is not None and (choice is not False or role == "rating"):
                layout = Option("layout", self.layout)
                raise OptionError(Option(role), " does not apply to ", layout, ".")

    def choice(self, role: str) -> Choice:
        """Return the column that was named for a role, False for none, or None."""
        return getattr(self, role)

    def with_code(self, code: str | int) -> Option:
        """Return the option that adds one to the codes already given."""
        return Option("unrated", [*self.codes, code] if self.codes else code)

    @property
    def has_no_codes(self) -> bool:
        """Whether the user has said that the other numbers are all real ratings."""
        return self.unrated is False or "none" in map(str.lower, self.codes)

    @property
    def codes(self) -> list[str]:
        """What stands for no rating in this file, as text."""
        if self.unrated is None or self.unrated is False:
            return []
        if isinstance(self.unrated, str) or not isinstance(self.unrated, Collection):
            return [str(self.unrated).strip()]
        return [str(code).strip() for code in self.unrated]
