"""`factorbook lab`, started as a learner would start it, but with no window."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from secrets import token_hex

import psutil

FACTORBOOK = "from factorbook.tooling.cli import main; raise SystemExit(main())"
PATIENT = {"timeout": 240_000}


@contextmanager
def running_lab(folder, home):
    """Yield a function from a file's name to its address. Settings go in `home`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], token_hex()
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "allow_root": True},
        "IdentityProvider": {"token": token},
        "LabApp": {
            "open_browser": False,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
            "expose_app_in_browser": True,
        },
    }
    home.mkdir(exist_ok=True)
    (home / "jupyter_lab_config.json").write_text(json.dumps(settings))
    places = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"], str(home))
    lab = psutil.Popen(
        [sys.executable, "-c", FACTORBOOK, "lab", folder, "--", f"--port={port}"],
        env=os.environ | places,
        stdin=subprocess.DEVNULL,
    )
    try:
        while not _listens(port):
            assert lab.poll() is None, "JupyterLab did not start."
            time.sleep(0.2)
        yield lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"
    finally:
        # Asked to stop, JupyterLab can wait for ever on an idle thread.
        with suppress(psutil.NoSuchProcess):
            for process in [*lab.children(recursive=True), lab]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        lab.wait()


def command(page, name):
    """Wait in this way, since `evaluate` has no time limit."""
    start = "name => void jupyterapp.commands.execute(name).then(() => done = name)"
    page.evaluate(start, name)
    page.wait_for_function("name => window.done == name", arg=name, **PATIENT)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
