"""`save` and `load`."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from factorbook.common.files import replacing
from factorbook.common.state import Arrays, State, from_json, to_json
from factorbook.features.vectorizer import Vectorizer
from factorbook.models.base import Model, model_named
from . import format_1, format_2

FORMAT, VERSION = "factorbook model", 3
# What a damaged archive can raise, in zipfile, in NumPy and in reading its contents.
DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError,
    ValueError, LookupError, TypeError, AttributeError, SyntaxError,
)  # fmt: skip


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted model, with its settings, ids and draws, to one `.npz` file.

    The file holds no pickle. If saving fails or is interrupted, an older file is left
    as it was.

    Parameters
    ----------
    model : any fitted model, or a `Recommender`
    path : str or Path
        A file that is already there is replaced only if it is a saved model, and is
        not read-only.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> fb.save(fb.Baseline(3).fit(train, train["rating"]), "model.npz")
    """
    if not isinstance(model, Model):
        raise TypeError(f"save takes a model first, got {type(model).__name__}.")
    check_is_fitted(model)
    path = Path(path).expanduser()
    if path.is_file() and path.stat().st_size and not _is_a_model(path):
        raise FileExistsError(f"{path} is not a saved model, so it was not replaced.")
    settings = model.get_params(deep=False)
    if isinstance(settings.get("features"), Vectorizer):
        settings["features"] = settings["features"].get_params()
    for name in ("users", "items"):
        if isinstance(settings.get(name), pd.Series):  # as a list it would lose its ids
            settings[name] = settings[name].to_frame()
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.saved_name(),
        "settings": {name: to_json(value) for name, value in settings.items()},
    }
    arrays: dict[str, Any] = model.get_state()
    _restore(model.saved_name(), settings, arrays)  # never write what cannot be read
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or in any earlier one.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    The fitted model. It predicts as the saved one did, and a chain can be resumed.

    Raises
    ------
    ValueError
        If the file is damaged, has an array missing or misshapen, or is too new.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> fb.save(fb.Baseline(3).fit(train, train["rating"]), "model.npz")
    >>> fb.load("model.npz")
    Baseline(penalty=3)
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                # NumPy stops at the end of the data, and may not reach the checksum.
                if archive.testzip() is not None:
                    raise ValueError("a checksum is wrong")
            file.seek(0)
            with np.load(file, allow_pickle=False) as members:
                manifest = _manifest(members)
                if manifest["version"] <= VERSION:
                    return _restore(*_in_todays_format(manifest, members))
        except DAMAGE as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} is cut short, damaged, or not a model that factorbook saved "
                f"({cause})."
            ) from error
    raise ValueError(
        f"{path} was saved by a newer factorbook, in format {manifest['version']}. "
        f"This one reads formats up to {VERSION}: upgrade it."
    )


def _in_todays_format(
    manifest: dict[str, Any], members: Mapping[str, np.ndarray]
) -> tuple[str, dict[str, Any], Arrays]:
    """Return the model's name, its settings and its arrays."""
    if manifest["version"] == 1:
        return format_2.migrate(*format_1.migrate(manifest["model"], members))
    settings = {k: from_json(v) for k, v in manifest["settings"].items()}
    arrays = {k: members[k] for k in members if k != "manifest"}
    found = manifest["model"], settings, arrays
    return format_2.migrate(*found) if manifest["version"] == 2 else found


def _restore(name: str, settings: dict[str, Any], arrays: Arrays) -> Model:
    if isinstance(settings.get("features"), Mapping):
        settings = settings | {"features": Vectorizer(**settings["features"])}
    model, state = model_named(name)(**settings), State(arrays)
    model.set_state(state)
    state.finish()
    return model


def _manifest(members: Mapping[str, np.ndarray]) -> dict[str, Any]:
    manifest = json.loads(members["manifest"].tobytes())
    if manifest["format"] != FORMAT:
        raise ValueError("it is in another format")
    return manifest


def _is_a_model(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as members:
                return bool(_manifest(members))
        except DAMAGE:
            return False
