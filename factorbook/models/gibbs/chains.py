"""Chains of chapter 12's sampler: starting, extending and joining them."""

import itertools
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from factorbook.common.arrays import Floats, Floats32, Positions
from factorbook.common.checks import check_count
from factorbook.common.state import Arrays, State, as_array
from factorbook.features.tables import Table
from factorbook.models.fm_input import Fields
from factorbook.models.solvers.chain import run_chain, stack_draws, sweeps_to_keep
from factorbook.models.solvers.conditionals import Hyperparameters, initial_blocks
from factorbook.models.solvers.sweeper import Sweeper
from .sampler import Draw, NormalLikelihood, Sampler

if TYPE_CHECKING:
    import xarray as xr


class Draws(NamedTuple):
    """Many draws, stacked: each part of a `Draw` with one more axis in front."""

    sweeps: Positions
    w0: Floats
    tau: Floats
    m: Floats
    lam: Floats
    theta: Floats32

    @property
    def rank(self) -> int:
        return self.theta.shape[2] - 1

    def read(self, s: int) -> Draw:
        """Return draw number s, which shares the stacked arrays' memory."""
        w0, tau = float(self.w0[s]), float(self.tau[s])
        return Draw(w0, tau, self.m[s], self.lam[s], self.theta[s])


@dataclass(frozen=True)
class Chain:
    """Where a chain has got to, which is all that resuming needs."""

    n_sweeps: int
    last: Draw
    rng: np.random.Generator
    max_draws: int
    fixed_precision: float | None
    hyper: Hyperparameters

    @property
    def rank(self) -> int:
        return self.last.theta.shape[1] - 1

    def sampler(self, sweeper: Sweeper, fields: Fields) -> Sampler:
        """Return the sweep for ratings with Normal noise."""
        settings = self.hyper, self.fixed_precision
        return Sampler(sweeper, fields.of_column, NormalLikelihood(), *settings)

    def get_state(self) -> Arrays:
        arrays = {f"chain.{k}": np.asarray(v) for k, v in self.last._asdict().items()}
        return arrays | {
            "chain.counts": np.array([self.n_sweeps, self.max_draws]),
            "chain.rng": as_array(self.rng),
            "chain.fixed_precision": np.array(self.fixed_precision or 0.0),
            "chain.room": np.array(self.hyper, float),
        }

    @classmethod
    def from_state(cls, state: State, kept: Draws) -> Self:
        by_field = (kept.m.shape[1], "entries in use")
        last = Draw(
            float(state.floats("chain.w0")),
            float(state.amounts("chain.tau")),
            state.floats("chain.m", *by_field),
            state.amounts("chain.lam", *by_field),
            state.floats("chain.theta", kept.theta.shape[1], "entries in use"),
        )
        n_sweeps, max_draws = state.array("chain.counts", "iu", 2).tolist()
        rng = state.value("chain.rng")
        fixed_precision = float(state.amounts("chain.fixed_precision")) or None
        n_initial, *amounts = state.floats("chain.room", 3).tolist()
        hyper = Hyperparameters(int(n_initial), *amounts)
        chain = cls(n_sweeps, last, rng, max_draws, fixed_precision, hyper)
        is_whole = isinstance(rng, np.random.Generator) and max_draws > 0
        if not is_whole or chain.rank not in (0, kept.rank):
            raise ValueError("its chain does not fit its draws")
        return chain


class Plan(NamedTuple):
    """How many factors to sample, how freely, and any fixed precision of weights."""

    rank: int
    fixed_precision: float | None = None
    hyper: Hyperparameters = Hyperparameters()

    def start(self, fields: Fields, max_draws: int, seed: int) -> Chain:
        rng, m = (
            np.random.default_rng(seed),
            np.zeros((len(fields.names), self.rank + 1)),
        )
        theta = initial_blocks(len(fields.of_column), self.rank, rng)
        first = Draw(0.0, 1.0, m, np.ones_like(m), theta)
        return Chain(0, first, rng, max_draws, self.fixed_precision, self.hyper)


def extend(
    chain: Chain, sampler: Sampler, n_sweeps: int, rank: int, kept: Draws | None = None
) -> tuple[Chain, Draws]:
    """Return a chain that is `n_sweeps` longer, and its draws. No input is changed."""
    total, rng = chain.n_sweeps + n_sweeps, deepcopy(chain.rng)
    old = {int(n): kept.read(s) for s, n in enumerate(kept.sweeps)} if kept else {}
    sweeps = range(chain.n_sweeps + 1, total + 1)
    thinned = sweeps_to_keep(total, chain.max_draws)
    wanted = [sweep for sweep in thinned if sweep in old or sweep in sweeps]

    def at_full_rank(draw: Draw) -> Draw:
        """A factor that is not sampled is held at zero by an infinite precision."""
        if not (missing := rank + 1 - draw.theta.shape[1]):
            return draw
        pad = partial(np.pad, pad_width=[(0, 0), (0, missing)])
        lam = pad(draw.lam, constant_values=np.inf)
        return Draw(draw.w0, draw.tau, pad(draw.m), lam, pad(draw.theta))

    both = itertools.chain(old.items(), run_chain(sampler, chain.last, sweeps, rng))
    stacked, last = stack_draws(both, wanted, at_full_rank)
    draws = Draws(np.array(wanted, np.intp), *stacked)
    return replace(chain, n_sweeps=total, last=last, rng=rng), draws


def fit_chains[M: BaseEstimator](
    model: M,
    X: Table,
    y: ArrayLike,
    n_chains: int = 4,
    n_jobs: int | None = None,
    sample_weight: ArrayLike | None = None,
) -> list[M]:
    """Fit copies of a model that differ only in their seed (chapter 14).

    Parameters
    ----------
    model : GibbsFM
        The chains' seeds are drawn from its own. It is left as it was.
    X, y, sample_weight : as for its `fit`
    n_chains : int
    n_jobs : int or None
        As in scikit-learn. The chains are the same wherever joblib runs them.

    Returns
    -------
    list of fitted models, for `chains_to_arviz`

    References
    ----------
    Vehtari and others (2021), *Rank-normalization, folding, and localization*.

    Examples
    --------
    >>> train, _ = fb.load_corner()
    >>> X, y = train[["user", "item"]], train["rating"]
    >>> len(fb.fit_chains(fb.GibbsFM(n_iter=20), X, y, n_chains=2))
    2
    """
    check_count("n_chains", n_chains, 1)
    seeds = np.random.default_rng(model.random_state).integers(2**63, size=n_chains)
    copies = (clone(model).set_params(random_state=seed) for seed in seeds.tolist())
    data = (X, y) if sample_weight is None else (X, y, sample_weight)
    return Parallel(n_jobs)(delayed(copy.fit)(*data) for copy in copies)


def chains_to_arviz(models: Sequence[Any], X: Table | None = None) -> "xr.DataTree":
    """Join the kept draws of several chains, for ArviZ (chapter 12).

    Parameters
    ----------
    models : fitted GibbsFMs that differ only in their seed
    X : rows whose predictions to include, or None

    Returns
    -------
    xarray.DataTree
        Its posterior holds `noise_sd`, each field's `weight_sd` and, if there are
        factors, `factor_sd` (the root mean of their prior variances), and the
        `prediction` for each row of X. All are in the ratings' units. Single factors
        are left out, since they are identified only up to rotation.

    References
    ----------
    Vehtari and others (2021), *Rank-normalization, folding, and localization*.

    Examples
    --------
    >>> train, test = fb.load_corner()
    >>> X, y = train[["user", "item"]], train["rating"]
    >>> traces = fb.chains_to_arviz(fb.fit_chains(fb.GibbsFM(), X, y), test[:5])
    >>> dict(traces.posterior["prediction"].sizes)
    {'chain': 4, 'draw': 175, 'row': 5}
    """
    import arviz  # slow, and it loads matplotlib

    for model in models:
        if not hasattr(model, "to_arviz"):
            raise TypeError(f"{type(model).__name__} has no traces. GibbsFM has.")
        check_is_fitted(model)
    if len({(m.checksum_, m.rank_, *m.posterior_.draws.sweeps) for m in models}) != 1:
        raise ValueError(
            "Give one or more models with the same data, rank and number of sweeps."
        )
    first, each = models[0].posterior_, [model.posterior_.traces() for model in models]
    traces = {name: np.array([one[name] for one in each]) for name in each[0]}
    if X is not None:
        traces["prediction"] = np.array([model.predict_draws(X) for model in models])
    coords = {"field": first.fields.names, "draw": first.draws.sweeps}
    dims = {"weight_sd": ["field"], "factor_sd": ["field"], "prediction": ["row"]}
    return arviz.from_dict({"posterior": traces}, coords=coords, dims=dims)
