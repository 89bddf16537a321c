"""The cheap bound on the curvature, against the least eigenvalue of the dense Hessian."""

import numpy as np
import pytest

import groupmodels as gm
from groupmodels.geometry.cloud import Cloud
from groupmodels.geometry.gaps import two_sided_gap
from stability_cases import direct_sum
from support import normal


def bound_and_truth(x, family):
    fit = gm.fit(x, family, location=0)
    problem = fit.problem(x)
    point = Cloud.of(problem.samples).at(problem.objective, fit.element)
    least = np.linalg.svd(point.root(hermitian=np.iscomplexobj(x)), compute_uv=False)[-1]
    return two_sided_gap(point)[0], least**2


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("shape", [(6, 7, 7), (12, 3, 9), (8, 8, 5)])
def test_the_bound_is_below_the_gap_and_of_its_order(shape, is_complex, family, rng):
    bound, truth = bound_and_truth(normal(rng, *shape, is_complex=is_complex), family)
    assert truth / 100 < bound <= truth


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
def test_a_direct_sum_has_no_gap(family, rng):
    with pytest.warns(gm.NonUniqueMLEWarning):
        bound, truth = bound_and_truth(direct_sum(*[normal(rng, 8, 4, 4)] * 2), family)
    assert bound == 0
    assert truth < 1e-12
