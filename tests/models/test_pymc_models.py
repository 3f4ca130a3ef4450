import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats
from scipy.special import expit

from factorbook.models import pymc_models

USER, ITEM, R = np.array([0, 1, 1]), np.array([2, 0, 1]), np.array([0.5, 3.0, 5.0])
SIZES = {"mu": (), "a": (2,), "b": (3,), "U": (2, 10), "V": (3, 10)}
RNG = np.random.default_rng(0)
POINT = {name: RNG.normal(0, 0.3, size) for name, size in SIZES.items()}


def test_the_stars_likelihood_and_its_mean_follow_from_z():
    draws = {name: xr.DataArray(value[None, None]) for name, value in POINT.items()}
    z = pymc_models.z_draws(draws, USER, ITEM)[0, 0]
    heads = stats.binom(9, expit(z))
    model = pymc_models.stars_model(USER, ITEM, R, (2, 3))
    likelihood = model.compile_logp(model.observed_RVs, mode="FAST_COMPILE")
    assert likelihood(POINT) == pytest.approx(heads.logpmf([0, 5, 9]).sum())
    assert np.allclose(pymc_models.expected_stars(z), (1 + heads.mean()) / 2)


@pytest.mark.parametrize(
    ("build", "user", "r", "cause"),
    [
        (pymc_models.lognormal_model, USER, R - 0.5, "must be positive, got 0"),
        (pymc_models.stars_model, USER, R + 0.1, "stars, got 0.6"),
        (pymc_models.stars_model, USER - 1, R, "not in the vocabulary"),
    ],
)
def test_bad_input_names_its_cause(build, user, r, cause):
    with pytest.raises(ValueError, match=cause):
        build(user, ITEM, r, (2, 3))


@pytest.mark.parametrize("make", [pymc_models.lognormal_model, pymc_models.stars_model])
def test_other_pairs_can_be_put_in_to_predict(make):
    with make(USER, ITEM, R, (2, 3), rank=4) as model:
        pm.set_data({"user_index": [1] * 7, "film_index": [2] * 7})
    (rating,) = model.observed_RVs
    assert rating.shape.eval(mode="FAST_COMPILE").tolist() == [7]
    assert model.named_vars_to_dims["V"] == ("film", "factor")


def test_z_adds_whichever_offsets_there_are_and_refuses_an_unknown_term():
    def z_with(**more):
        draws = {"U": np.ones((1, 1, 1, 3)), "V": np.ones((1, 1, 1, 3))} | more
        trace = az.from_dict({"posterior": draws})
        return pymc_models.z_draws(trace.posterior, np.array([0]), np.array([0])).item()

    one = np.ones((1, 1, 1))
    assert z_with(a=one, b=one, tau_0=one[0], sigma=one[0]) == 5
    with pytest.raises(ValueError, match=r"would leave out \['c'\]"):
        z_with(c=5 * one[0])
