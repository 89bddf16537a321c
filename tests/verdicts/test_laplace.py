"""Stable data can lack a Laplace MLE: each k-space must hold fewer than k / (d - 2) of it."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

import groupmodels as gm
from groupmodels_laplace import Laplace
from support import normal


def crowded(rng, n, d, m, k, is_complex=False):
    y = normal(rng, n, d, is_complex=is_complex)
    y[:m] = normal(rng, m, k, is_complex=is_complex) @ normal(rng, k, d, is_complex=is_complex)
    return y


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "d", "m", "k"),
    [(7, 4, 4, 1), (6, 4, 3, 1), (7, 4, 3, 1), (40, 6, 19, 2), (40, 6, 20, 2), (40, 6, 21, 2),
     (300, 12, 29, 1), (300, 12, 30, 1), (300, 12, 31, 1), (2000, 8, 1001, 3), (30, 3, 25, 1)],
)  # fmt: skip
def test_the_subspace_condition(n, d, m, k, dtype, rng):
    y = crowded(rng, n, d, m, k).astype(dtype)
    report = gm.stability(y, "laplace", location=0)
    assert report.label == "stable"
    assert (report.bounded, report.mle_exists) == (m * (d - 2) <= k * n, m * (d - 2) < k * n)
    assert report.verify(y)
    assert not report.verify(normal(rng, n, d))
    if not report.mle_exists:
        assert f"{m:,} of the {n:,} samples" in report.reason
        assert str(report).startswith("No MLE exists")
        with pytest.raises(gm.NoMLEError):
            gm.fit(y, "laplace", location=0)


@pytest.mark.parametrize(("m", "exists"), [(9, True), (11, False)])
def test_complex_data_counts_twice_the_dimension(m, exists, rng):
    y = crowded(rng, 30, 4, m, 1, is_complex=True)
    assert gm.stability(y, "laplace", location=0).mle_exists is exists


def test_the_verdict_comes_from_the_pole_not_the_name(rng):
    class Anonymous(gm.Family):
        def log_radial(self, t, dim, xp):
            return Laplace().log_radial(t, dim, xp)

    assert gm.stability(crowded(rng, 7, 4, 4, 1), Anonymous(), location=0).bounded is False


def test_sparse_data_under_the_diagonal_group(rng):
    y = normal(rng, 20, 6)
    y[:11, 2:] = 0
    report = gm.stability(y, "laplace", group="diagonal", location=0)
    assert (report.label, report.bounded) == ("stable", False)
    assert report.verify(y)


def test_low_rank_matrices(rng):
    x = normal(rng, 30, 4, 4)
    x[:20, 1:] = 0
    x = normal(rng, 4, 4) @ x
    report = gm.stability(x, "matrix_laplace", location=0)
    assert (report.label, report.bounded) == ("stable", False)
    assert report.verify(x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_digits(dtype):
    digits = load_digits().data.astype(dtype)
    assert "Columns 0, 32, 39 are constant" in gm.stability(digits).reason
    varying = digits[:, digits.std(0) > 0]
    assert gm.stability(varying).mle_unique
    report = gm.stability(varying, "laplace")
    assert (report.label, report.bounded) == ("stable", False)
    assert report.verify(varying)


def test_one_more_sample_on_the_line_breaks_the_certificate(rng):
    y = normal(rng, 20_000, 4)
    y[:10_000, 1:] = 0
    report = gm.stability(y, "laplace", location=0)
    assert report.bounded
    y[10_000, 1:] = 0
    assert not report.verify(y)


def test_one_sample_in_thousands_makes_the_likelihood_unbounded(rng):
    bounded, turn = np.triu(normal(rng, 3000, 3, 3)), np.array([[3, -4, 0], [4, 3, 0], [0, 0, 5]])
    unbounded = np.concatenate([bounded, [[[0, 1, 0], [0, 0, 0], [0, 0, 0]]]])
    good, bad = (turn @ x @ turn.T for x in (bounded, unbounded))
    assert gm.stability(bad, "laplace", location=0).bounded is False
    report = gm.stability(good, "laplace", location=0)
    assert (report.bounded, report.verify(good), report.verify(bad)) == (True, True, False)
