"""The package runs one way, stays light to import, and its pins fit its ranges."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import jedi
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import factorbook as fb
from factorbook.common.locations import PACKAGE, ROOT
from factorbook.models.base import RatingModel

# A module may import from its own layer, and from those before it.
LAYERS = [
    "common options",
    "plots interactive exercises",
    "models.solvers",
    "features",
    "data evaluation",
    "models",
    "recommending saving",
    "report",
    "__init__",
    "tooling",
]
LAYER = {name: n for n, names in enumerate(LAYERS) for name in names.split()}
# And within that rule:
MAY_NOT_IMPORT = dict.fromkeys(["features", "data"], ("plots", "interactive", "models"))
MAY_NOT_IMPORT["models"] = ("data", "plots", "interactive")
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text("utf-8")
    for path in PACKAGE.rglob("*.py")
}


def imports_in(module):
    """Every import, those in functions and those for type checkers included."""
    folder = ["factorbook", *module.split(".")[:-1]]
    for node in ast.walk(ast.parse(MODULES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level <= 1, "only a module's own folder is imported by a dot"
            home = [*folder * node.level, *filter(None, [node.module])]
            yield from (".".join([*home, alias.name]) for alias in node.names)


def longest_prefix(name, among):
    return max(
        (p for p in among if f"{name}.".startswith(f"{p}.")), key=len, default=None
    )


def our_imports(module):
    names = [f"{name}.__init__" for name in imports_in(module)]
    ours = [n.removeprefix("factorbook.") for n in names if n.startswith("factorbook.")]
    # The root imports nothing until a name is used, so it is in no layer or cycle.
    return {longest_prefix(name, MODULES) or name for name in ours} - {"__init__"}


def test_imports_run_one_way():
    assert "data.reading.read" in MODULES
    for module in MODULES:
        barred = MAY_NOT_IMPORT.get(module.partition(".")[0], ())
        for name in our_imports(module):
            own, other = (LAYER[longest_prefix(n, LAYER)] for n in (module, name))
            assert other <= own and not name.startswith(barred), (module, name)


def test_no_module_but_the_registry_goes_through_the_public_names():
    root = r"^\s*(import factorbook$|from factorbook import)"
    users = [name for name in MODULES if re.search(root, MODULES[name], re.MULTILINE)]
    assert users == ["models.base"]


def test_no_imports_form_a_cycle():
    graph = {module: our_imports(module) for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) >= set(MODULES)


def test_lists_and_saving_know_no_model_by_its_class():
    public = [getattr(fb, name) for name in fb.__all__]
    ours = [model for model in RatingModel.registry.values() if model in public]
    ours.remove(fb.Recommender)
    homes = {kind.__module__ for model in ours for kind in model.__mro__}
    concrete = {name.removeprefix("factorbook.") for name in homes} - {"models.base"}
    assert {"models.gibbs.fm", "models.pair_model"} <= concrete
    makers = ["recommending.blend.choice_model", "recommending.blend.recommender"]
    for module in MODULES:
        if module.startswith(("recommending", "saving")) and module not in makers:
            assert not our_imports(module) & concrete, module
    asks = rf"isinstance\([^()]*\b({'|'.join(model.__name__ for model in ours)})\b"
    assert not [module for module in MODULES if re.search(asks, MODULES[module])]


@pytest.mark.parametrize(
    ("folder", "doors"),
    [
        ("models.gibbs", "fm"),
        ("models.hierarchical", "fm"),
        ("recommending.by_rating", "new_user"),
        ("recommending.blend", "feedback mine recommender tuning"),
    ],
)
def test_a_model_s_folder_is_entered_only_by_its_doors(folder, doors):
    outside = [module for module in MODULES if not module.startswith(folder)]
    used = {
        n for module in outside for n in our_imports(module) if n.startswith(folder)
    }
    assert used == {f"{folder}.{name}" for name in doors.split()}


def test_the_tests_are_in_the_packages_folders():
    tests = ROOT / "tests"
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [str(one) for one in folders if not (PACKAGE / one).is_dir()] == ["book"]


def test_every_library_that_the_package_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["course"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = packages_distributions()
    used = {n.partition(".")[0] for m in MODULES for n in imports_in(m)}
    for name in used - set(sys.stdlib_module_names) - {"factorbook"}:
        assert declared & set(map(canonicalize_name, providers[name])), name


@pytest.mark.slow
def test_it_works_where_nothing_compiled_can_be_kept(tmp_path):
    """A file stands where each cache folder would go, which stops even root."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PACKAGE, tmp_path / "factorbook", ignore=ignored)
    for folder in ("models", "models/solvers"):
        (tmp_path / "factorbook" / folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    homes = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], f"{tmp_path}/home"
    )
    code = (
        "import factorbook as fb; X = [[1, 1], [1, 2]]\n"
        "print(fb.__file__, *fb.AlsFM(0, 0, 0).fit(X, [2, 4]).predict(X).round(1))"
    )
    out = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | homes, text=True
    )
    assert out.split() == [str(tmp_path / "factorbook/__init__.py"), "2.0", "4.0"]


@pytest.mark.parametrize(
    ("use", "absent"),
    [
        ("", "numpy"),
        (
            "from factorbook.tooling.cli import _parser; _parser().format_help()",
            "numpy",
        ),
        ("fb.check, fb.expect, fb.forbid, fb.Prose", "pandas scipy numba"),
        ("fb.load_movielens", "numba"),
        ("from factorbook import *", "pymc sphinx matplotlib altair"),
    ],
)
def test_only_what_is_used_is_loaded(use, absent):
    code = f"import sys, factorbook as fb\n{use}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "factorbook" in loaded and not set(absent.split()) & set(loaded)


def test_every_public_name_can_be_completed_and_found():
    assert "GibbsFM" in fb.__all__ and set(fb.__all__) <= set(dir(fb))
    assert [getattr(fb, name).__name__ for name in fb.__all__] == fb.__all__
    with pytest.raises(AttributeError, match="GibbsMF"):
        _ = fb.GibbsMF


def test_an_editor_completes_every_public_name_without_running_the_code():
    script = jedi.Script(
        "import factorbook as fb\nfb.\nfb.GibbsFM().predict_i",
        project=jedi.Project(ROOT),
        environment=jedi.InterpreterEnvironment(),
    )
    assert set(fb.__all__) <= {name.name for name in script.complete(2)}
    assert [name.name for name in script.complete(3)] == ["predict_interval"]


def test_the_pins_fit_the_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    text = (ROOT / "requirements.txt").read_text("utf-8")
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE))
    assert "://" not in text and "\n-e .\n" in text
    for line in project["dependencies"] + project["optional-dependencies"]["test"]:
        wanted = Requirement(line)
        assert pins[wanted.name] in wanted.specifier, line
