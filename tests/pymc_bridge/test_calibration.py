"""Simulation-based calibration: among posterior draws, the rank of the truth is uniform."""

import numpy as np
import nutpie
import pymc as pm
import pytest
from scipy import stats

import groupmodels as gm
from groupmodels.pymc import KLPrior, build_model

TOWARD, BACK = 4.0, 2.0
REPLICATES, COUNT, DRAWS, THIN = 200, 6, 195, 5


def prior_draws(n_factors, rng):
    """Draws of 2 x 2 factors from the prior with target I, by rejection in polar coordinates.

    A factor of determinant 1 has the eigenvalues exp(+-r), and the invariant measure sinh(r) dr.
    """
    size, dim = 2_000_000, 2**n_factors
    s, r = rng.uniform(-3, 3, size), rng.uniform(0, 3.5, (n_factors, size))
    trace = np.prod(2 * np.cosh(r), axis=0)
    density = np.log(np.sinh(r)).sum(axis=0) - (TOWARD - BACK) * dim * s / 2
    density -= (TOWARD * np.exp(-s) + BACK * np.exp(s)) * trace / 2
    kept = np.flatnonzero(np.log(rng.random(size)) < density - density.max())
    for i in kept[:REPLICATES]:
        turns = stats.ortho_group.rvs(2, 2, random_state=rng)
        factors = [q * np.exp([radius, -radius]) @ q.T for q, radius in zip(turns, r[:, i])]
        yield [factors[0] * np.exp(s[i]), *factors[1:]]


def summaries(factors):
    entries = [factor[..., i, j] for factor in factors for i, j in ((0, 0), (0, 1), (1, 1))]
    spreads = [np.linalg.cond(factor) for factor in factors]
    return np.stack([*entries, *spreads, np.linalg.det(factors[0])], axis=-1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "n_factors"), [("gaussian", 1), ("laplace", 1), ("matrix_laplace", 2)]
)
def test_calibration(name, n_factors, rng):
    # One compiled model serves all replicates: its whitening is a change of coordinates only.
    first = rng.standard_normal((COUNT, *(2,) * n_factors))
    model = build_model(first, name, location=0, prior=KLPrior(1.0, TOWARD, BACK))
    with model:
        data = pm.Data("y", first)
    compiled = nutpie.compile_pymc_model(pm.observe(model, {"observed": data}))
    ranks = []
    for seed, truth in enumerate(prior_draws(n_factors, rng)):
        y = gm.distribution(name, *truth).rvs(COUNT, rng=rng)
        tree = nutpie.sample(
            compiled.with_data(y=y), draws=DRAWS, tune=150, chains=1, seed=seed, progress_bar=False
        )
        draws = [tree["posterior"][f"factor_{j}"].values[0, ::THIN] for j in range(n_factors)]
        ranks.append((summaries(draws) < summaries(truth)).sum(axis=0))
    assert len(ranks) == REPLICATES
    levels = (np.array(ranks) + rng.random(np.shape(ranks))) / (DRAWS // THIN + 1)
    assert stats.kstest(levels, "uniform", axis=0).pvalue.min() > 1e-3
