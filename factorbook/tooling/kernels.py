"""The environment of the kernels that run the book's notebooks."""

import os
import shutil
import sys
from pathlib import Path

from traitlets.config import Config


def declare_missing_compiler() -> None:
    """Tell PyTensor that there is no g++, if so. The kernels inherit the setting.

    On Windows it would otherwise search, and advise installing one. The book needs
    none, since Numba compiles its models. A later flag of the user's overrules ours.
    """
    if shutil.which("g++") is None:
        flags = ["cxx=", os.environ.get("PYTENSOR_FLAGS", "")]
        os.environ["PYTENSOR_FLAGS"] = ",".join(filter(None, flags))


def connection(folder: Path) -> Config:
    """Return the settings with which nbclient reaches a kernel, by sockets in `folder`.

    A port is chosen a second before the kernel binds it, so another kernel can take it.
    Jupyter has only ports on Windows.
    """
    manager = {"transport_encryption": "auto"}
    if sys.platform != "win32":
        manager |= {"transport": "ipc", "ip": str(folder / "kernel")}
    return Config({"KernelManager": manager})
