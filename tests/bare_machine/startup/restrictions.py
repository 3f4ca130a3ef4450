"""IPython runs this as each kernel starts under `make test`.

It takes away what some readers lack: a network, fork (Windows), LaTeX and Dask's usual
port. The Makefile takes away the C compiler. A chapter that relies on one fails.
"""

import multiprocessing
import socket
import sys
from contextlib import suppress


def _refuse(event, arguments):
    if event == "os.fork":
        raise RuntimeError("A chapter forked, which Windows cannot do.")
    if event == "socket.getaddrinfo" and arguments[0] not in ("localhost", "127.0.0.1"):
        raise RuntimeError(f"A chapter looked for the host {arguments[0]}.")
    if event == "subprocess.Popen" and "latex" in str(arguments[0]):
        raise RuntimeError("A chapter called LaTeX.")


multiprocessing.set_start_method("spawn", force=True)
with suppress(OSError):  # it may be taken already, which does as well
    _dask_port = socket.create_server(("127.0.0.1", 8787))
sys.addaudithook(_refuse)
