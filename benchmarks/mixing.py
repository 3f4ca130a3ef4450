"""What the draws of four default chains are worth, for predictions of test ratings."""

import arviz as az
import pandas as pd
from harness import publish

import factorbook as fb


def measure(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, str]:
    chains = fb.fit_chains(fb.GibbsFM(), train[["user", "item"]], train["rating"])
    traces = fb.chains_to_arviz(chains, test.sample(500, random_state=0))
    row = {}
    for kind in ("mean", "sd", "tail"):
        ess = az.ess(traces, method=kind)["prediction"] / len(chains)
        row[f"ESS, {kind}"] = f"{ess.median():.0f} ({ess.quantile(0.1):.0f})"
    r_hat, noise = az.rhat(traces)["prediction"], traces.posterior["noise_sd"]
    drift = (noise[:, :10].mean() - noise[:, 75:].mean()) / noise[:, 75:].std()
    return row | {
        "median R-hat": f"{r_hat.median():.3f}",
        "R-hat over 1.01": f"{(r_hat > 1.01).mean():.0%}",
        "noise's drift": f"{drift:+.1f}",
    }


if __name__ == "__main__":
    splits = {
        "ua": fb.load_movielens_100k("ua"),
        "full": fb.split_random(fb.load_movielens()),
    }
    publish("mixing", pd.DataFrame({n: measure(*s) for n, s in splits.items()}).T)
