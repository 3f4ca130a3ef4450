"""The package's reference page, from its docstrings."""

import inspect
import re
from importlib import import_module

from sphinx.application import Sphinx

from factorbook.tooling.course.exercises import DOCUMENTED

INTERNAL = {
    "blocks", "extended", "fit_pairs", "from_state", "get_state", "kinds", "parts",
    "describes_items", "fit_with_trials", "fit_confidences", "new_user",
    "saved_name", "set_state", "encode", "user_prior", "vocabularies",
}  # fmt: skip


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.autodoc")
    app.setup_extension("sphinx.ext.napoleon")
    app.connect("source-read", _expand_markers)
    app.connect("autodoc-skip-member", _skip_what_is_not_ours)


def _skip_what_is_not_ours(
    app: Sphinx, kind: str, name: str, member: object, skip: bool, options: object
) -> bool:
    """The methods that come from scikit-learn are described in its own reference.

    Those that only the package calls are in the contributors' guide.
    """
    return (
        skip
        or name in INTERNAL
        or not str(getattr(member, "__module__", "")).startswith("factorbook")
    )


def _expand_markers(app: Sphinx, docname: str, source: list[str]) -> None:
    """A marker lists dotted names. The students' copy shows just those."""
    if docname.endswith("reference"):
        source[0] = DOCUMENTED.sub(_directives, source[0])


def _directives(marker: re.Match[str]) -> str:
    lines = []
    for name in marker[1].split():
        module, _, member = name.rpartition(".")
        if inspect.isclass(getattr(import_module(module), member)):
            lines += [f".. autoclass:: {name}", "   :inherited-members:", ""]
        else:
            lines += [f".. autofunction:: {name}", ""]
    return "\n".join(["```{eval-rst}", *lines, "```"])
