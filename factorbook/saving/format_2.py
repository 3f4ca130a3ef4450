"""The migration from format 2, whose models lack a few of today's arrays."""

from typing import Any

import numpy as np

from factorbook.common.arrays import Floats32
from factorbook.common.state import Arrays, as_array
from factorbook.models.base import model_named

HYPERPARAMETERS = (5, 1, 1)  # the one prior on the factors that every chain had


def migrate(
    name: str, settings: dict[str, Any], arrays: Arrays
) -> tuple[str, dict[str, Any], Arrays]:
    """Add whatever makes the model do as it did."""
    added: Arrays = {}
    for key, array in arrays.items():
        prefix = key[: key.rfind("/") + 1]  # a Recommender may hold a GibbsFM
        if key == f"{prefix}scales" and f"{prefix}draws.theta" in arrays:
            added[f"{prefix}columns"] = np.arange(len(array))
            n_fields = arrays[f"{prefix}draws.m"].shape[1]
            added[f"{prefix}unknown_offsets"] = np.zeros(n_fields)
        if key == f"{prefix}entries" and f"{prefix}users/theta" in arrays:
            added[f"{prefix}unrated_offsets"] = np.empty(0)
        if key == f"{prefix}chain.counts":
            added[f"{prefix}chain.room"] = np.array(HYPERPARAMETERS, float)
    if issubclass(model_named(name), model_named("ImplicitFM")):
        added["item_offsets"] = np.zeros(len(arrays["V"]), np.float32)
        added["shrinkage"] = np.array(0.0)
    if issubclass(model_named(name), model_named("MaskedNMF")):
        added["unrated_offset"] = np.array(0.0)
    if "histories/back" in arrays:
        has_times = arrays["histories/back"].any()
        added["horizon"] = as_array("session" if has_times else "random")
    for key in {"liking/model/draws.theta", "liking/model/users/theta"} & arrays.keys():
        added["liking/directions"] = _every_fifth_draw(*arrays[key].shape[::2])
    if name == "Recommender":
        settings = settings | {"horizon": "session"}
    return name, settings, arrays | added


def _every_fifth_draw(n_draws: int, n_entries: int) -> Floats32:
    """Return the directions that average the factors' products over those draws."""
    chosen = np.eye(n_draws, dtype=np.float32)[:, ::5]
    chosen *= np.sqrt(n_draws / chosen.shape[1])
    return np.kron(chosen, np.eye(n_entries - 1, dtype=np.float32))
