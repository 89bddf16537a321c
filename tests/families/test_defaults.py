"""What the core derives from log_radial alone agrees with what the plugins declare."""

import numpy as np
import pytest
from scipy import stats

import groupmodels as gm
from groupmodels_gaussian import Gaussian
from groupmodels_laplace import Laplace
from groupmodels_student_t import StudentT
from support import heavy, relative_error

FAMILIES = [Gaussian(), Laplace(), StudentT(df=5)]


class Bare(gm.Family):
    def __init__(self, family):
        self.family = family

    def log_radial(self, t, dim, xp):
        return self.family.log_radial(t, dim, xp)


@pytest.mark.parametrize("dim", [1, 3, 40])
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_declarations(family, dim):
    bare, t = Bare(family), np.geomspace(0.01, 1000, 9)
    np.testing.assert_allclose(bare.slopes(t, dim), family.slopes(t, dim), rtol=1e-6, atol=1e-8)
    assert bare.pole(dim) == pytest.approx(family.pole(dim))
    assert bare.tail(dim) == pytest.approx(family.tail(dim))
    assert bare.covariance_ratio(dim) == pytest.approx(family.covariance_ratio(dim))


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_draws_and_fits(family, rng):
    draws = (gm.distribution(f, np.eye(3)).rvs(4000, rng)[:, 0] for f in (family, Bare(family)))
    assert stats.ks_2samp(*draws).pvalue > 1e-3
    y = heavy(rng, 40, 2, 3)
    bare, declared = (gm.fit(y, f, location=0) for f in (Bare(family), family))
    assert relative_error(bare.scatter, declared.scatter) < 1e-7


def test_a_family_with_several_maxima_is_refused(rng):
    class Contaminated(gm.Family):
        def log_radial(self, t, dim, xp):
            return xp.logaddexp(-t / 2, -t / 2e4 - 20)

    with pytest.raises(ValueError, match="not convex"):
        gm.fit(heavy(rng, 30, 2), Contaminated())
