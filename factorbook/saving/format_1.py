"""The migration from format 1, whose files list the attributes of 13 classes.

Its manifest is a tree in which each JSON object has one key, the kind of its value.
The names below are those of the files, and must not follow any renaming in the code.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from factorbook.common.state import Arrays, as_array, generator_at
from factorbook.features.columns import find_pair
from factorbook.features.vocabulary import ids_state

type Attributes = dict[str, Any]

KINDS = {"IdField": "ids", "SetField": "sets", "NumberField": "numbers"}
FEATURE_SETTINGS = ("ids", "sets", "numbers")
DRAW = ("w0", "tau", "m", "lam", "theta")
PENALISED = ("mean", "sd", "w0", "w", "V", "weight_penalty")
# The attributes that go over as they are.
PLAIN = {
    "Baseline": ("mean", "penalty"),
    "MaskedNMF": ("unit", "centre", "penalty"),
    "SgdFM": (*PENALISED, "factor_penalty", "learning_rate"),
    "AlsFM": PENALISED,
    "GibbsFM": ("mean", "sd", "scales"),
}
SETTINGS = {
    "Baseline": "penalty",
    "MaskedNMF": "rank penalty sparsity n_iter",
    "SgdFM": "rank weight_penalty factor_penalty learning_rate n_iter features",
    "AlsFM": "rank weight_penalty factor_penalty n_iter features groups n_threads",
    "GibbsFM": "rank n_iter draws_mb features groups n_threads",
}


def migrate(
    tree: Any, members: Mapping[str, np.ndarray]
) -> tuple[str, dict[str, Any], Arrays]:
    """Return the model's name, settings and arrays, as format 2 has them."""
    old = _decode(tree, members)
    name = old["class"]
    settings = {key: old[key] for key in [*SETTINGS[name].split(), "random_state"]}
    arrays = {key: np.asarray(old[f"{key}_"]) for key in PLAIN[name]}
    arrays["inputs"] = as_array([old["n_features_in_"], None])
    arrays["range"] = np.array(old["rating_range_"])
    if name in ("Baseline", "MaskedNMF"):
        arrays |= _pair_model(old)
    elif old["features_"] is not None:
        arrays |= _features(old["features_"])
    if settings.get("features") is not None:
        settings["features"] = {key: old["features"][key] for key in FEATURE_SETTINGS}
    if name == "AlsFM":
        arrays["fields.names"] = as_array(list(old["factor_penalty_"]))
        arrays["factor_penalty"] = np.array(list(old["factor_penalty_"].values()))
    if name == "GibbsFM":
        arrays |= _sampler(old)
    return name, settings, arrays


def _pair_model(old: Attributes) -> Arrays:
    """Format 1 took the first column for the user, whatever its name."""
    pair = list(find_pair(old["columns_"]))
    arrays = {"roles": as_array([*pair, {}])}
    learned = "offsets" if old["class"] == "Baseline" else "factors"
    was = ("user", "item") if pair == old["columns_"] else ("item", "user")
    for role, old_role in zip(("user", "item"), was, strict=True):
        arrays |= ids_state(old[f"{old_role}s_"]["ids"], f"{role}s")
        arrays[f"{role}_{learned}"] = old[f"{old_role}_{learned}_"]
    if learned == "factors":
        arrays["sparsity"] = np.array(old["sparsity"])
    return arrays


def _features(old: Attributes) -> Arrays:
    kinds = {name: KINDS[field["class"]] for name, field in old["fields_"].items()}
    arrays = {
        "features.settings": as_array({key: old[key] for key in FEATURE_SETTINGS}),
        "features.inputs": as_array([old["n_features_in_"], None]),
        "features.kinds": as_array(kinds),
    }
    for i, (name, field) in enumerate(old["fields_"].items()):
        if kinds[name] == "numbers":
            arrays |= {f"features.{i}.{k}": np.array(field[k]) for k in ("mean", "sd")}
        else:
            arrays |= ids_state(field["vocabulary"]["ids"], f"features.{i}")
    ids = [name for name, kind in kinds.items() if kind == "ids"]
    if len(ids) > 1:
        # The file does not say whom an attribute describes. Each list settles that.
        pair = find_pair(ids)
        arrays["roles"] = as_array([*pair, {n: None for n in kinds if n not in pair}])
    return arrays


def _sampler(old: Attributes) -> Arrays:
    chain, fields = old["chain_"], old["groups_"]
    draws = chain["kept"].values()
    return {
        **{f"draws.{key}": np.array([draw[key] for draw in draws]) for key in DRAW},
        **{f"chain.{key}": np.asarray(chain["last"][key]) for key in DRAW},
        "draws.sweeps": np.array(list(chain["kept"])),
        "shared_unknowns": np.array([draw["strangers"] for draw in draws]),
        "chain.counts": np.array([chain["n_sweeps"], old["room_"]]),
        "chain.rng": as_array(chain["rng"]),
        "chain.fixed_precision": np.array(0.0),
        "fields.names": as_array(fields["names"]),
        "fields.of_column": fields["of_column"],
        "id_fields": np.array(old["always_filled_"], np.intp),
        "scale_points": np.empty(0),
        "seed": np.array(chain["rng"].bit_generator.state["state"]["inc"] % 2**63),
        "checksum": np.array(old["fingerprint_"]),
    }


def _decode(node: Any, members: Mapping[str, np.ndarray]) -> Any:
    """An object becomes a dict of its attributes and its "class"."""
    if isinstance(node, list):
        return [_decode(one, members) for one in node]
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "object":
        attributes = {name: _decode(part, members) for name, part in content[1].items()}
        return attributes | {"class": content[0]}
    content = _decode(content, members)
    match kind:
        case "float":
            return float(content)
        case "array":
            return members[content]
        case "tuple" | "slice":
            return tuple(content)
        case "dict":
            return dict(content)
        case "index":
            dtype = object if isinstance(content[0], list) else None
            return pd.Index(content[0], dtype, tupleize_cols=False)
        case "series" | "frame":
            return content[0]
        case "generator":
            return generator_at(content)
    raise KeyError(kind)
