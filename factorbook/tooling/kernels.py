"""The environment of the kernels that run the book's notebooks."""

import os
import shutil


def declare_missing_compiler() -> None:
    """Tell PyTensor that there is no g++, if so. The kernels inherit the setting.

    On Windows it would otherwise search, and advise installing one. The book needs
    none, since Numba compiles its models. A later flag of the user's overrules ours.
    """
    if shutil.which("g++") is None:
        flags = ["cxx=", os.environ.get("PYTENSOR_FLAGS", "")]
        os.environ["PYTENSOR_FLAGS"] = ",".join(filter(None, flags))
