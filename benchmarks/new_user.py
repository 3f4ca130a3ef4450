"""Folding users in against refitting, and lists for everyone, on the full set."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
from harness import publish
from sklearn.base import clone

import factorbook as fb

IDS = ["user", "item"]


def measure(model) -> dict[str, str]:
    """Every tenth user is new, and gives 15 ratings, less those of unknown films."""
    known, test = fb.split_random(fb.load_movielens())
    is_new, test = known["user"] % 10 == 0, test[test["user"] % 10 == 0]
    given = known[is_new].sample(frac=1, random_state=0).groupby("user").head(15)
    old, refit = known[~is_new], clone(model)
    given = given[given["item"].isin(old["item"])]
    both = pd.concat([old, given])
    model.fit(old[IDS], old["rating"])
    refit_s = timeit.timeit(partial(refit.fit, both[IDS], both["rating"]), number=1)

    people = {
        user: partial(fb.fold_in, model, rows) for user, rows in given.groupby("user")
    }
    fold_s = np.median([timeit.timeit(person, number=1) for person in people.values()])
    lists_s = timeit.timeit(partial(fb.recommend_all, refit, both), number=1)
    folded = [people[user]().predict(rows) for user, rows in test.groupby("user")]
    return {
        "fold in, ms": f"{1000 * fold_s:.1f}",
        "refit, ms": f"{1000 * refit_s:,.0f}",
        "ratio": f"{refit_s / fold_s:,.0f}",
        "RMSE folded": f"{fb.rmse(test['rating'], np.concatenate(folded)):.4f}",
        "RMSE refitted": f"{fb.rmse(test['rating'], refit.predict(test)):.4f}",
        "all lists, s": f"{lists_s:.2f}",
    }


if __name__ == "__main__":
    models = [fb.Baseline(), fb.MaskedNMF(), fb.SgdFM(), fb.AlsFM(), fb.GibbsFM()]
    publish("new user", pd.DataFrame({f"`{m}`": measure(m) for m in models}).T)
