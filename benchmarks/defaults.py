"""Each FM's default against `Baseline`, on ratings that are not like MovieLens."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import publish
from joblib import Parallel, delayed

import factorbook as fb
from factorbook.common.locations import ROOT

sys.path.append(str(ROOT / "tests"))
from simulated import IDS, few_rows, in_order, stored

FMS = [fb.SgdFM, fb.AlsFM, fb.GibbsFM, fb.HierarchicalFM]
SIMULATED = ["mostly-fives", "play-counts", "rare-ones"]
PUBLIC = ["anime", "book-crossing", "filmtrust", "lastfm-plays", "magazines"]


def measure(train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    models = [Model().fit(train[IDS], train["rating"]) for Model in [fb.Baseline, *FMS]]
    baseline, *errors = (fb.rmse(test["rating"], m.predict(test)) for m in models)
    covered = [
        test["rating"].between(*m.predict_interval(test)).mean() for m in models[-2:]
    ]
    return [baseline, *np.divide(errors, baseline), *covered]


def summary(splits: list) -> dict[str, str]:
    results = np.array(Parallel(2)(delayed(measure)(*split) for split in splits))
    baseline, *ratios, by_gibbs, by_hierarchy = results.T
    return {
        "`Baseline`": f"{baseline.mean():#.4g}".rstrip("."),
        **{
            f"`{FM.__name__}`": f"{ratio.mean():.3f} ({ratio.max():.3f})"
            for FM, ratio in zip(FMS, ratios, strict=True)
        },
        "90% intervals cover": f"{by_gibbs.mean():.0%}, {by_hierarchy.mean():.0%}",
    }


if __name__ == "__main__":
    folder = Path(os.environ["FACTORBOOK_RATINGS"])
    sets = {f"{name} (simulated)": stored(name) for name in SIMULATED}
    sets |= {name: pd.read_csv(folder / f"{name}.csv") for name in PUBLIC}
    sets["full as 60% fives"] = in_order(
        fb.load_movielens(), [0.1, 0.05, 0.07, 0.18, 0.6]
    )
    splits = {
        name: [fb.split_random(rows, random_state=seed) for seed in range(5)]
        for name, rows in sets.items()
    }
    splits["170 rows (simulated)"] = [few_rows(seed) for seed in range(60)]
    publish("defaults", pd.DataFrame({n: summary(s) for n, s in splits.items()}).T)
