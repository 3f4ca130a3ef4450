"""The two PyMC models of chapter 9, for later chapters to import.

`import factorbook` does not load this module, because PyMC is slow to import.
Users and items are given as positions: see `factorbook.Vocabulary`. Each model
keeps them in the `pm.Data` containers "user_index" and "film_index", so that
`pm.set_data` can put other pairs there to predict.
"""

import re

import numpy as np
import pymc as pm
import xarray as xr
from scipy.special import expit

from factorbook.common.arrays import Floats, Positions

SCALE = re.compile(r"(^|_)(tau|sigma|sd|precision|lam(bda)?)(_|\d|$)")  # no term of z


def lognormal_model(
    user: Positions,
    item: Positions,
    r: Floats,
    shape: tuple[int, int],
    tau_0: float = 5,
    tau_1: float = 5,
    rank: int = 10,
) -> pm.Model:
    """r ~ LogNormal(u·v, precision tau_1), where the factors have precision tau_0.

    Parameters
    ----------
    user, item : positions, of shape (n,)
    r : n ratings, all positive
    shape : the numbers of users and of items
    tau_0, tau_1 : float
    rank : int

    Returns
    -------
    pymc.Model

    References
    ----------
    Salakhutdinov and Mnih (2008), *Bayesian probabilistic matrix factorization using
    Markov chain Monte Carlo*, for the Normal model that this one varies.

    Examples
    --------
    >>> import numpy as np
    >>> from factorbook.models.pymc_models import lognormal_model
    >>> user, item, r = np.array([0, 1]), np.array([0, 0]), np.array([4.0, 2.5])
    >>> [unknown.name for unknown in lognormal_model(user, item, r, (2, 1)).free_RVs]
    ['U', 'V']
    """
    _check_positions(user, item)
    if not np.all(r > 0):
        raise ValueError(f"Log-normal ratings must be positive, got {np.min(r)}.")
    with pm.Model(coords=_coords(shape, rank)) as model:
        i = pm.Data("user_index", user, dims="pair")
        j = pm.Data("film_index", item, dims="pair")
        U = pm.Normal("U", 0, tau=tau_0, dims=("user", "factor"))
        V = pm.Normal("V", 0, tau=tau_0, dims=("film", "factor"))
        z = (U @ V.T)[i, j]
        pm.LogNormal("r", z, tau=tau_1, observed=r, shape=i.shape, dims="pair")
    return model


def stars_model(
    user: Positions,
    item: Positions,
    r: Floats,
    shape: tuple[int, int],
    tau_0: float = 8,
    rank: int = 10,
) -> pm.Model:
    """Biases plus factors give z; each of nine half stars is won with odds exp z.

    Parameters
    ----------
    user, item : positions, of shape (n,)
    r : n ratings, from 0.5 to 5 in halves
    shape : the numbers of users and of items
    tau_0 : float
        The factors' precision.
    rank : int

    Returns
    -------
    pymc.Model

    References
    ----------
    Salakhutdinov and Mnih (2008), *Bayesian probabilistic matrix factorization using
    Markov chain Monte Carlo*, for the Normal model that this one varies.

    Examples
    --------
    >>> import numpy as np
    >>> from factorbook.models.pymc_models import stars_model
    >>> user, item, r = np.array([0, 1]), np.array([0, 0]), np.array([4.0, 2.5])
    >>> [unknown.name for unknown in stars_model(user, item, r, (2, 1)).free_RVs]
    ['mu', 'a', 'b', 'U', 'V']
    """
    _check_positions(user, item)
    steps = 2 * r - 1
    if (off_scale := r[~np.isin(steps, range(10))]).size:
        raise ValueError(f"Ratings must be 0.5, 1, ..., 5 stars, got {off_scale[0]}.")
    won = steps.astype(int)
    with pm.Model(coords=_coords(shape, rank)) as model:
        i = pm.Data("user_index", user, dims="pair")
        j = pm.Data("film_index", item, dims="pair")
        mu = pm.Normal("mu", 1, tau=1)
        a = pm.Normal("a", 0, tau=4, dims="user")
        b = pm.Normal("b", 0, tau=4, dims="film")
        U = pm.Normal("U", 0, tau=tau_0, dims=("user", "factor"))
        V = pm.Normal("V", 0, tau=tau_0, dims=("film", "factor"))
        z = (mu + a[:, None] + b + U @ V.T)[i, j]
        pm.Binomial("steps", 9, logit_p=z, observed=won, shape=i.shape, dims="pair")
    return model


def z_draws(posterior: xr.DataTree, user: Positions, item: Positions) -> Floats:
    """Return each draw's z for some pairs.

    Parameters
    ----------
    posterior : the `posterior` of a trace of either model
        It may also hold precisions or spreads, named like `tau_0` or `sigma`, and the
        recorded `z` and `r`. Any other variable is refused, since z might need it.
    user, item : positions, of shape (n,)

    Returns
    -------
    array of shape (chains, draws, n)

    Examples
    --------
    >>> import arviz as az
    >>> import numpy as np
    >>> from factorbook.models.pymc_models import z_draws
    >>> draws = {"U": np.ones((4, 9, 2, 3)), "V": np.ones((4, 9, 1, 3))}
    >>> trace = az.from_dict({"posterior": draws})
    >>> z_draws(trace.posterior, np.array([0, 1]), np.array([0, 0])).shape
    (4, 9, 2)
    """
    _check_positions(user, item)
    U, V = posterior["U"].to_numpy(), posterior["V"].to_numpy()
    terms = {"mu": np.s_[..., None], "a": np.s_[..., user], "b": np.s_[..., item]}
    unused = [
        name
        for name in map(str, posterior)
        if name not in ("U", "V", "z", "r", *terms) and not SCALE.search(name)
    ]
    if unused:
        raise ValueError(
            f"z_draws adds up mu, a, b and U·V, and would leave out {unused}. If they "
            "are no terms of z, drop them first: posterior.dataset.drop_vars(...)."
        )
    z = np.zeros((*U.shape[:2], len(user)))
    for f in range(U.shape[-1]):
        z += U[:, :, user, f] * V[:, :, item, f]
    for name in filter(posterior.__contains__, terms):
        z += posterior[name].to_numpy()[terms[name]]
    return z


def expected_stars(z: Floats) -> Floats:
    """Return the mean rating that `stars_model` gives to z.

    Parameters
    ----------
    z : array

    Returns
    -------
    array of the same shape

    Examples
    --------
    >>> from factorbook.models.pymc_models import expected_stars
    >>> print(expected_stars(0.0))
    2.75
    """
    return 0.5 + 4.5 * expit(z)


def _coords(shape: tuple[int, int], rank: int) -> dict[str, range]:
    return {"user": range(shape[0]), "film": range(shape[1]), "factor": range(rank)}


def _check_positions(user: Positions, item: Positions) -> None:
    # NumPy would read -1, which marks an unknown id, as the last user or item.
    if np.min(user) < 0 or np.min(item) < 0:
        raise ValueError("A position is negative: its id is not in the vocabulary.")
