"""Finding a browser where each system's installer puts it."""

import pytest

from factorbook.tooling import browser


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("HOME", "Applications/Chromium.app/Contents/MacOS/Chromium"),
        ("HOME", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_a_browser_off_the_path_is_found(tmp_path, monkeypatch, variable, place):
    program = tmp_path / place
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))  # the home folder, on Windows
    monkeypatch.setattr(
        "shutil.which", lambda name: name if tmp_path / name == program else None
    )
    assert tmp_path / browser.find_browser() == program
