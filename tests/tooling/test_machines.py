"""Machines unlike this one. What each says of itself is simulated."""

import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest

from factorbook.common.locations import ROOT
from factorbook.tooling.kernels import declare_missing_compiler


def obstacle(system, machine, release="", python=(3, 12)):
    function = runpy.run_path(str(ROOT / "install.py"))["obstacle"]
    function.__globals__.update(
        sys=SimpleNamespace(platform=system, version_info=python),
        sysconfig=SimpleNamespace(get_platform=lambda: machine),
        platform=SimpleNamespace(
            machine=lambda: machine,
            python_version=lambda: "{}.{}".format(*python),
            mac_ver=lambda: (release, (), machine),
            libc_ver=lambda: ("glibc" if release else "", release),
        ),
    )
    return function()


@pytest.mark.parametrize(
    ("machine", "route"),
    [
        (("linux", "x86_64", "2.28"), None),
        (("linux", "aarch64", "2.36", (3, 14)), None),
        (("darwin", "arm64", "26.1"), None),
        (("win32", "win-amd64"), None),
        (("linux", "x86_64", "2.36", (3, 11)), "this is 3.11"),
        (("win32", "win-amd64", "", (3, 15)), "this is 3.15"),
        (("win32", "win-arm64"), "installer (64-bit)"),
        (("darwin", "x86_64", "15.0"), "container"),
        (("darwin", "arm64", "11.7"), "container"),
        (("linux", "x86_64", "2.17"), "container"),
        (("linux", "x86_64", ""), "container"),
    ],
)
def test_a_machine_with_no_wheels_gets_one_line_and_a_route(machine, route):
    said = obstacle(*machine)
    assert (route in said and "\n" not in said) if route else said == ""


@pytest.mark.parametrize("named", ["0.2.0", "0.10.0", None])
def test_only_the_wheel_that_is_named_is_installed(named, tmp_path, monkeypatch):
    """A new download is unpacked over an old one. A checkout names no wheel."""
    wheel = "factorbook-{}-py3-none-any.whl".format
    for version in ("0.2.0", "0.10.0"):
        (tmp_path / wheel(version)).touch()
    needs = f"./{wheel(named)}[dask]" if named else "-e ."
    (tmp_path / "requirements.txt").write_text(f"--only-binary :all:\n{needs}\n")
    monkeypatch.chdir(tmp_path)
    words = []
    monkeypatch.setattr(subprocess, "call", words.extend)
    runpy.run_path(str(shutil.copy(ROOT / "install.py", tmp_path)))["main"]()
    assert [w for w in words if ".whl" in w] == ([wheel(named)] if named else [])


def test_pip_is_told_the_same_and_compiles_nothing():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    limits = runpy.run_path(str(ROOT / "install.py"))
    (_, oldest), (_, newest) = limits["OLDEST"], limits["NEWEST"]
    assert project["requires-python"] == f">=3.{oldest},<3.{newest + 1}"
    assert "\n--only-binary :all:\n" in (ROOT / "requirements.txt").read_text("utf-8")


@pytest.mark.slow
def test_building_the_package_stops_with_that_line(tmp_path):
    code = (
        "import sys, platform, sysconfig, hatchling.build\n"
        "platform.machine = sysconfig.get_platform = lambda: 'abacus'\n"
        "hatchling.build.build_editable(sys.argv[1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode and len(done.stderr.splitlines()) == 1
    assert "factorbook needs" in done.stderr


@pytest.mark.slow
def test_pytensor_does_not_ask_windows_for_a_compiler(tmp_path, monkeypatch):
    """It looks for g++, and logs its absence, only when it has not been told."""
    code = (
        "import sys; looked = []\n"
        "sys.addaudithook(lambda e, a: 'Popen' in e and looked.append(a[1]))\n"
        "import pytensor; pytensor.config.cxx\n"
        "print('g++' in str(looked), pytensor.config.floatX)"
    )

    def says():
        return subprocess.check_output([sys.executable, "-c", code], text=True).split()

    monkeypatch.setenv("PYTENSOR_FLAGS", "floatX=float32")
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert says() == ["True", "float32"]
    declare_missing_compiler()
    assert says() == ["False", "float32"] and "cxx" in os.environ["PYTENSOR_FLAGS"]
