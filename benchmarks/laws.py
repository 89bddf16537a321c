"""Densities and draws. Each call builds its distribution, as the rivals' do."""

from functools import partial

import jax
import numpy as np
from scipy import stats

import groupmodels as gm
from benchmarks.harness import compare, difference, heading, random_factors, simulate, size
from groupmodels_student_t import StudentT


def logpdf(family, factors, x):
    return gm.distribution(family, *factors).logpdf(x)


def rvs(family, factors, n, rng):
    return gm.distribution(family, *factors).rvs(n, rng)


def run(extra):
    jax.config.update("jax_enable_x64", True)
    from normix import VarianceGamma

    rng = np.random.default_rng(0)
    heading("Densities and draws")
    for shape, target in (((20, 3, 3), None), ((1000, 32, 32), 3), ((300, 70, 11), None)):
        factors, x = random_factors(shape[1:], rng), simulate("laplace", *shape)
        normal, laplace = (
            partial(logpdf, family, factors, x) for family in ("gaussian", "laplace")
        )
        theirs = partial(stats.matrix_normal.logpdf, x, None, *factors)
        compare(f"matrix normal logpdf, {size(x)}", normal, "SciPy", theirs, target, difference)
        compare(
            "matrix Laplace logpdf, the same",
            laplace,
            "our matrix normal",
            normal,
            target and 1 / 1.2,
        )
        normal, laplace = (
            partial(rvs, family, factors, len(x), rng) for family in ("gaussian", "laplace")
        )
        theirs = partial(stats.matrix_normal.rvs, None, *factors, len(x), rng)
        compare("matrix normal rvs", normal, "SciPy", theirs, 1)
        compare(
            "matrix Laplace rvs",
            laplace,
            "standard normals",
            partial(rng.standard_normal, shape),
            target and 1 / 1.5,
        )

    y, (scatter,) = simulate("laplace", 100_000, 10), random_factors([10], rng)
    rivals = {
        "Gaussian": ("gaussian", partial(stats.multivariate_normal, None, scatter)),
        "Student-t": (StudentT(df=4), partial(stats.multivariate_t, None, scatter, 4)),
    }
    for name, (family, frozen) in rivals.items():
        ours = partial(logpdf, family, [scatter], y)
        compare(
            f"{name} logpdf, {size(y)}",
            ours,
            "SciPy",
            lambda f=frozen: f().logpdf(y),
            None,
            difference,
        )
        ours = partial(rvs, family, [scatter], len(y), rng)
        compare(f"{name} rvs", ours, "SciPy", lambda f=frozen: f().rvs(len(y), rng), 1)
    compare(
        "Student-t rvs", ours, "standard normals", partial(rng.standard_normal, y.shape), 1 / 1.5
    )
    zero = np.zeros(10)
    law = VarianceGamma.from_classical(mu=zero, gamma=zero, sigma=scatter, alpha=1.0, beta=1.0)
    compiled = jax.jit(jax.vmap(law.log_prob))
    ours = partial(logpdf, "laplace", [scatter], y)
    compare(
        "Laplace logpdf",
        ours,
        "normix, compiled",
        lambda: np.asarray(compiled(y)),
        None,
        difference,
    )
    compare(
        "Laplace rvs",
        partial(rvs, "laplace", [scatter], len(y), rng),
        "normix",
        lambda: np.asarray(law.rvs(len(y))),
    )
