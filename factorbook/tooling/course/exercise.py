"""One exercise. The grader's workers load this, so it needs no slow library."""

import re
from dataclasses import dataclass
from symtable import symtable


@dataclass(frozen=True)
class Exercise:
    """The sources of an exercise's cells. Those that it lacks are empty."""

    name: str
    setup: str
    starter: str = ""
    check: str = ""
    hint: str = ""
    solution: str = ""

    @property
    def answer_names(self) -> list[str]:
        """What the starter defines, and so what is taken from a student's notebook."""
        symbols = symtable(self.starter, self.name, "exec").get_symbols()
        return [symbol.get_name() for symbol in symbols if symbol.is_assigned()]

    @property
    def check_parts(self) -> tuple[str, str]:
        """The check's code without its last line, and the name that line passes on."""
        found = re.fullmatch(r"(.*)\nfb\.check\((\w+)\)\s*", self.check, re.DOTALL)
        if found is None:
            raise ValueError(
                f"{self.name}: its check must end with fb.check(its_name)."
            )
        return found[1], found[2]
