"""The mini-batch recipe and its repair on MovieLens 100K `ua`, by chapter 4's code."""

import ast
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from harness import publish

import factorbook as fb
from factorbook.common.locations import BOOK

IDS, BATCH = ["user", "item"], 1000


def chapter_functions(train: Any, valid: Any) -> dict[str, Any]:
    """Run only the imports and function definitions of chapter 4."""
    cells = nbformat.read(BOOK / "04_gradient_descent.ipynb", 4).cells
    tree = ast.parse("\n".join(c.source for c in cells if c.cell_type == "code"))
    wanted = ast.Import | ast.ImportFrom | ast.FunctionDef
    tree.body = [node for node in tree.body if isinstance(node, wanted)]
    namespace: dict[str, Any] = {"ids": IDS, "train": train, "valid": valid}
    namespace |= {"B": BATCH, "SEED": 0}
    exec(compile(tree, "chapter 4", "exec"), namespace)
    return namespace


def scores(train: Any, held_out: Any, **settings: float) -> Any:
    """Return the RMSE on `held_out` after each epoch."""
    return chapter_functions(train, held_out)["descend"](**settings)[1]["validation"]


if __name__ == "__main__":
    train, test = fb.load_movielens_100k("ua")
    given_steps = {"rate": 0.01 / BATCH, "rate_w0": 0.01 / BATCH}
    given_penalties = {"lambda_w": 0.01 * len(train), "lambda_v": 0.001 * len(train)}
    good_steps = {"rate": 0.01, "rate_w0": 0.1 / BATCH, "n_epochs": 30}

    inner = fb.split_random(train, 0.1, random_state=1)
    good_penalties = min(
        ({"lambda_w": w, "lambda_v": v} for w in (3, 5) for v in (7, 10, 13, 20)),
        key=lambda penalties: scores(*inner, **good_steps, **penalties).iloc[-1],
    )
    as_given = scores(train, test, **given_steps, **given_penalties, n_epochs=100)
    constant_rmse = chapter_functions(train, test)["constant_rmse"]
    moments = train["rating"].mean(), test["rating"].mean(), test["rating"].std(ddof=0)
    publish(
        "recipe_data",
        "The {:,} training ratings have the mean {:.3f}. The test ratings have the "
        "mean {:.3f} and the standard deviation {:.3f}.".format(len(train), *moments),
    )
    rows = {
        "the mean": fb.rmse(test["rating"], np.mean(train["rating"])),
        "the constant alone after 1 epoch, by formula": constant_rmse(
            len(train) / BATCH, *moments
        ),
        **{f"as given, epoch {n}": as_given[n] for n in (1, 2, 10, 100)},
        "steps repaired": scores(train, test, **good_steps, **given_penalties)[30],
        "both repaired: λ_w {lambda_w}, λ_v {lambda_v}".format(
            **good_penalties
        ): scores(train, test, **good_steps, **good_penalties)[30],
    }
    publish("recipe", pd.Series(rows).map("{:.4f}".format).to_frame("test RMSE"))
