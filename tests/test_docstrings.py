"""Every public name is in the reference, is described in full, and its example runs."""

import doctest
import inspect
import re
from importlib import import_module

import matplotlib as mpl
import pandas as pd
import pytest

import factorbook as fb
from factorbook.common.locations import BOOK
from factorbook.models.base import RatingModel
from factorbook.tooling.course.exercises import DOCUMENTED
from factorbook.tooling.sphinx_extension.reference import INTERNAL

NAMES = " ".join(DOCUMENTED.findall((BOOK / "reference.md").read_text("utf-8"))).split()
every_name = pytest.mark.parametrize("name", NAMES)


def find(name):
    module, _, member = name.rpartition(".")
    return getattr(import_module(module), member)


def section(thing, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^\w+\n---|\Z)", inspect.getdoc(thing), re.S | re.M
    )
    return " ".join(found[1].split()) if found else ""


def test_the_reference_lists_every_public_name():
    assert {f"factorbook.{name}" for name in fb.__all__} <= set(NAMES)


@every_name
def test_parameters_and_results_are_described(name):
    thing = find(name)
    methods = (
        inspect.getmembers(thing, inspect.isfunction) if inspect.isclass(thing) else []
    )
    public = [
        method
        for key, method in methods
        if key[0] != "_" and key not in INTERNAL and "factorbook" in method.__module__
    ]
    for one in public if name.endswith("Warning") else [thing, *public]:
        # A method may take its docstring from the one that it overrides.
        described = one if one is thing else getattr(thing, one.__name__)
        signature = inspect.signature(one)
        for parameter in signature.parameters.keys() - {"self"}:
            assert re.search(rf"\b{parameter}\b", section(described, "Parameters")), one
        if not inspect.isclass(one) and signature.return_annotation is not None:
            assert section(described, "Returns"), one


@every_name
def test_a_model_names_its_paper_and_any_paper_is_in_the_bibliography(name):
    thing = find(name)
    cited = re.findall(r"\((\d{4})\), \*(.+?)\*", section(thing, "References"))
    assert cited or thing not in RatingModel.registry.values()
    entries = (BOOK / "bibliography.md").read_text("utf-8").splitlines()
    for year, title in cited:
        assert any(title in entry and year in entry for entry in entries), title


@every_name
@pytest.mark.slow
def test_the_example_runs(name, tmp_path, monkeypatch, request):
    if name.endswith("100k"):
        request.getfixturevalue("ua")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(find(name))
    example = doctest.DocTestParser().get_doctest(text, {"fb": fb}, name, None, 0)
    with mpl.rc_context(), pd.option_context("display.max_colwidth", 50):
        failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
