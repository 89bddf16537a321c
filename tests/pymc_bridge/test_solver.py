import numpy as np
import pytest

import groupmodels as gm
from groupmodels import groups

pytestmark = pytest.mark.usefixtures("interpreted")


class Lorentz(gm.Group):
    """A stranger's group: only a Lie algebra, and one that is not closed under products."""

    dim = 4

    def lie_algebra(self):
        units = np.eye(16).reshape(4, 4, 4, 4)
        metric = np.diag([-1.0, 1, 1, 1])
        return np.array([metric @ (units[i, j] - units[j, i]) for i in range(4) for j in range(i)])


GROUPS = [
    groups.General(4),
    groups.Diagonal(4),
    groups.Isotropic(4),
    groups.Kronecker(groups.General(2), groups.General(2)),
    groups.Kronecker(groups.Diagonal(2), groups.General(2)),
    groups.Block(groups.General(2), groups.Isotropic(2)),
    groups.Invariant([[1, 0, 3, 2]]),
    groups.Torus([[0, 1, 2, 3]]),
    Lorentz(),
]


@pytest.fixture
def data(rng):
    return rng.laplace(size=(40, 4)) @ (np.eye(4) + rng.standard_normal((4, 4)) / 2)


def assert_same_fit(data, model, **options):
    native, found = (gm.fit(data, model, solver=solver, **options) for solver in ("auto", "pymc"))
    whitener = np.linalg.inv(np.linalg.cholesky(native.scatter))
    difference = whitener @ found.scatter @ whitener.T - np.eye(len(whitener))
    assert np.abs(difference).max() < 1e-5
    assert found.loglik == pytest.approx(native.loglik, rel=1e-6)
    return found


@pytest.mark.parametrize("group", GROUPS, ids=str)
def test_every_group(data, group):
    assert_same_fit(data, "laplace", group=group)


def test_extreme_units_and_nearly_collinear_columns(data):
    data[:, 3] = data[:, 2] + 1e-4 * data[:, 3]
    found = assert_same_fit(data * [1e-100, 1, 1e100, 1e-8], "gaussian")
    assert found.n_iter > 5


def test_weights_mixing_and_free_parameters(data, rng):
    weights, mixing = rng.integers(0, 4, 40), rng.exponential(size=40)
    assert_same_fit(data, "laplace", weights=weights, mixing=mixing)
    assert_same_fit(data, "student_t", weights=weights)


@pytest.mark.parametrize("group", [GROUPS[0], GROUPS[4], GROUPS[-1]], ids=str)
def test_map_where_no_mle_exists(data, group):
    assert_same_fit(data[:2], "laplace", group=group, prior=gm.Shrinkage(2))


def test_refusals(data):
    with pytest.raises(gm.NoMLEError):
        gm.fit(data[:3], solver="pymc")
    with pytest.raises(ValueError, match="complex"):
        gm.fit(data + 1j * data[::-1], solver="pymc")
    for group in (groups.Dag(4, [(0, 1)]), groups.Finite([np.diag([1, 1, 1, -1])])):
        with pytest.raises(ValueError, match=type(group).__name__):
            gm.fit(data, group=group, solver="pymc")


@pytest.mark.slow
def test_the_weeks_compiled():
    import pytensor

    with pytensor.config.change_flags(mode="NUMBA"):
        found = assert_same_fit(gm.datasets.fx_weeks() / 100, "matrix_laplace")
    assert found.loglik - 719 * 50 * np.log(100) == pytest.approx(-15042.594726, abs=1e-5)
