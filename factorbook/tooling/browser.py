"""Finding a browser, for the PDF and for the tests of the site."""

import os
import shutil

ON_PATH = ["chromium", "chromium-browser", "google-chrome", "microsoft-edge"]
ON_MACOS = [
    f"{folder}/{name}.app/Contents/MacOS/{name}"
    for name in ("Chromium", "Google Chrome", "Microsoft Edge")
    for folder in ("/Applications", "~/Applications")
]
EXES = {"Chromium": "chrome", "Google/Chrome": "chrome", "Microsoft/Edge": "msedge"}
ON_WINDOWS = [
    f"${{{folder}}}/{maker}/Application/{program}.exe"
    for maker, program in EXES.items()
    for folder in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
]
BROWSERS = [*ON_PATH, "chrome", "msedge", *ON_MACOS, *ON_WINDOWS]


def find_browser() -> str:
    """Return the path of Chromium, Chrome or Edge."""
    if found := first_installed(BROWSERS):
        return found
    raise RuntimeError(
        "it needs Chromium, Chrome or Edge. Install one, as with `apt install "
        "chromium`, and put it on PATH."
    )


def first_installed(programs: list[str]) -> str | None:
    """Each is a name on PATH, or a path that may hold `~` and `${VARIABLES}`."""
    paths = (os.path.expanduser(os.path.expandvars(name)) for name in programs)
    return next(filter(None, map(shutil.which, paths)), None)


if __name__ == "__main__":  # `make test` asks first, and not after the build
    try:
        find_browser()
    except RuntimeError as error:
        raise SystemExit(f"The site cannot be tested, because {error}") from None
