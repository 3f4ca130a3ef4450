"""The examples in the README and the docs run."""

import re
import runpy

import pytest

from factorbook.common.locations import ROOT


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["README.md", "docs/package.md", "docs/lists.md", "docs/hierarchical.md"]
)
def test_examples_run(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text("utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert re.search(r"\d\.\d", printed) and "nan" not in printed


def test_chapter_17_quotes_the_measured_figures():
    chapter = (ROOT / "book" / "17_priors_that_know_you.ipynb").read_text("utf-8")
    quoted = re.findall(r'\\"([^"]+)\\": (0\.\d{3}),', chapter)
    page = (ROOT / "docs" / "measurements.md").read_text("utf-8")
    lines = re.findall(r"^\| (?:RMSE on `u1`|`GibbsFM\(\)` \|).*", page, re.MULTILINE)
    measured = [float(one) for one in re.findall(r"0\.\d{4}", "".join(lines))]
    assert len(quoted) == 6
    for name, figure in quoted:
        is_close = min(abs(float(figure) - one) for one in measured) < 0.001
        assert is_close or name.endswith("as published"), name


def test_the_readmes_figures_are_the_benchmarks_own():
    headlines = runpy.run_path(str(ROOT / "benchmarks" / "headlines.py"))
    assert headlines["readme"]() == (ROOT / "README.md").read_text("utf-8")


def test_every_file_of_code_that_the_docs_name_is_there():
    folders = ["factorbook", "tests", "benchmarks"]
    paths = [
        *ROOT.glob("*.py"),
        *(p for f in folders for p in (ROOT / f).rglob("*.py")),
    ]
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("book/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    named = set(re.findall(r"`([\w/]+\.py)`", text))
    assert len(named) > 50
    assert not [name for name in named if not any(p.match(name) for p in paths)]
