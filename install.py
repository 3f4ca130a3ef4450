"""Install the book into `.venv`, beside this file. Run it as `python install.py`.

It must run on any Python 3, to say that the version will not do.
"""

import os
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

OLDEST, NEWEST = (3, 12), (3, 14)
OLDEST_MACOS, OLDEST_GLIBC = (12,), (2, 28)
CONTAINER = "Use a Linux container, such as Docker's image python:3.12."


def obstacle() -> str:
    """Say why the libraries have no wheels for this Python, and what to do, or ""."""
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        return (
            "factorbook needs Python 3.12, 3.13 or 3.14, and this is "
            + platform.python_version()
            + ". Install one from python.org, and use that."
        )
    if sys.platform == "win32":
        # Not the processor, since Windows on Arm also runs the x64 Python.
        if sysconfig.get_platform() != "win-amd64":
            return (
                "factorbook needs the x64 Python on Windows, even on Arm. Get the "
                "'Windows installer (64-bit)' from python.org, and use that."
            )
    elif sys.platform == "darwin":
        if platform.machine() != "arm64" or _below(platform.mac_ver(), OLDEST_MACOS):
            return (
                "On a Mac, factorbook needs Apple silicon, a Python made for it, and "
                "macOS 12 or later. " + CONTAINER
            )
    elif (
        platform.machine() not in ("x86_64", "aarch64")
        or platform.libc_ver()[0] != "glibc"
        or _below(platform.libc_ver()[1:], OLDEST_GLIBC)
    ):
        return "factorbook needs 64-bit Linux with glibc 2.28 or later. " + CONTAINER
    return ""


def _below(described: tuple, oldest: tuple) -> bool:
    return tuple(map(int, described[0].split("."))) < oldest


def main() -> None:
    if obstacle():
        sys.exit(obstacle())
    os.chdir(Path(__file__).resolve().parent)
    programs = Path(".venv", "Scripts" if sys.platform == "win32" else "bin")
    pip = [str(programs / "python"), "-m", "pip", "install", "--quiet"]
    steps = [[sys.executable, "-m", "venv", ".venv"], [*pip, "-r", "requirements.txt"]]
    # pip would keep an earlier download of the same version.
    needs = Path("requirements.txt").read_text("utf-8")
    for wheel in re.findall(r"(?m)^\./(factorbook-\S+\.whl)", needs):
        steps.append([*pip, "--force-reinstall", "--no-deps", wheel])
    print("Installing, which takes a few minutes.", flush=True)
    for step in steps:
        if subprocess.call(step):
            sys.exit("The book was not installed. The cause is printed above.")
    print("Installed. To open the notebooks, run:", programs / "factorbook", "lab")


if __name__ == "__main__":
    main()
