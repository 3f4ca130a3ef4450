import io
import sys
import time

import pytest
from ipykernel.iostream import OutStream

import factorbook as fb


@pytest.mark.parametrize("switch", ["1", "0"])
def test_a_long_loop_draws_a_bar_and_erases_it(switch, capsys, monkeypatch):
    monkeypatch.setenv("FACTORBOOK_PROGRESS", switch)
    for _ in fb.progress(range(2), "waiting"):
        time.sleep(0.6)
    drawn = capsys.readouterr().err
    assert ("waiting" in drawn) == (switch == "1")
    assert "\n" not in drawn and not drawn.rstrip("\r").rpartition("\r")[2].strip()


def test_a_file_gets_no_bar_and_a_terminal_does(capsys, monkeypatch):
    monkeypatch.delenv("FACTORBOOK_PROGRESS", raising=False)
    for _ in fb.progress(range(2), "waiting"):
        time.sleep(0.6)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert fb.progress_shown()


def test_a_notebook_gets_bars(monkeypatch):
    monkeypatch.delenv("FACTORBOOK_PROGRESS", raising=False)
    stream = type("Stream", (io.StringIO,), {"__module__": OutStream.__module__})
    monkeypatch.setattr(sys, "stderr", stream())
    assert fb.progress_shown()
