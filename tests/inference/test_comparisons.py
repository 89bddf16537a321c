import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import groupmodels as gm
from groupmodels.groups import (
    Block,
    Dag,
    Diagonal,
    Finite,
    General,
    Invariant,
    Isotropic,
    Kronecker,
    Torus,
)
from groupmodels.hypotheses.nesting import is_nested
from groupmodels_student_t import StudentT
from support import GROUPS, heavy

SEPARABLE = Kronecker(General(2), General(2))


def test_compare_tabulates_the_criteria(rng):
    data = heavy(rng, 60, 3)
    fits = {name: gm.fit(data, name) for name in ("gaussian", "laplace")}
    fits["diagonal"] = gm.fit(data[::-1], group="diagonal", location=0)
    table = gm.compare(fits)
    loglik = stats.norm(0, np.sqrt((data**2).mean(axis=0))).logpdf(data).sum()
    expected = [loglik, 3, 6 - 2 * loglik, 3 * np.log(60) - 2 * loglik]
    assert_allclose(
        table.loc["diagonal", ["loglik", "n_params", "aic", "bic"]].astype(float), expected
    )
    assert table.aic.is_monotonic_increasing
    assert_allclose(table.delta_aic, table.aic - table.aic.min())
    assert_allclose(table.delta_bic, table.bic - table.bic.min())


def test_compare_takes_weights_as_repeated_rows(rng):
    data, weights = heavy(rng, 20, 2), rng.integers(3, size=20)
    fits = {"weighted": gm.fit(data, weights=weights), "repeated": gm.fit(data.repeat(weights, 0))}
    assert_allclose(gm.compare(fits).delta_bic, 0, atol=1e-9)


def test_compare_refuses_likelihoods_that_are_not_comparable(rng):
    data = heavy(rng, 20, 2)
    others = [
        ("different data", gm.fit(data[1:])),
        ("different data", gm.fit(data * 2)),
        ("different data", gm.fit(data, weights=np.full(20, 2))),
        ("different data", gm.fit(data.astype(complex))),
        ("MAP", gm.fit(data, prior=gm.Shrinkage(2))),
        ("complete-data", gm.fit(data, "laplace", mixing=np.ones(20))),
    ]
    for reason, other in others:
        with pytest.raises(ValueError, match=f"'other'.*{reason}"):
            gm.compare({"plain": gm.fit(data), "other": other})
    for wrong in ([gm.fit(data)], {"data": data}):
        with pytest.raises(TypeError, match=r"gm\.compare takes"):
            gm.compare(wrong)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("inner", "outer", "nested"),
    [
        *((Isotropic(group.dim), group, True) for group in GROUPS),
        *((group, group, True) for group in GROUPS),
        (Kronecker(Diagonal(2), General(2)), SEPARABLE, True),
        (Kronecker(Diagonal(2), General(2)), Block(General(2), General(2)), True),
        (Kronecker(General(2), Diagonal(2)), Block(General(2), General(2)), False),
        (Kronecker(General(2), General(2), General(2)), Kronecker(General(4), General(2)), True),
        (Kronecker(General(2), General(3)), Kronecker(General(3), General(2)), False),
        (Diagonal(4), SEPARABLE, False),
        (Torus([[0, 1, 2, 3]]), SEPARABLE, True),
        (Torus([[0, 1, 2, 4]]), SEPARABLE, False),
        (Invariant([[1, 2, 3, 0]]), Invariant([[2, 3, 0, 1]]), True),
        (Invariant([[1, 2, 3, 0]]), Invariant([[1, 0, 2, 3]]), False),
        (Diagonal(3), Dag(3, [(0, 2), (1, 2)]), True),
        (Dag(3, [(2, 0)]), Dag(3, [(0, 2), (1, 2)]), True),
        (Dag(3, [(0, 1)]), Dag(3, [(0, 2), (1, 2)]), False),
        (Isotropic(10**6), Kronecker(Diagonal(1000), Diagonal(1000)), True),
    ],
    ids=str,
)
def test_nesting(inner, outer, nested, is_complex):
    assert is_nested(inner, outer, is_complex) == nested


def test_the_simulated_null_is_the_exact_law_of_the_correlation_test(rng):
    data = heavy(rng, 6, 2)
    test = gm.lr_test(gm.fit(data, group="diagonal"), gm.fit(data), n_sim=599, rng=0)
    r, exact = stats.pearsonr(*data.T)
    assert test.df == 1
    assert_allclose(test.statistic, -6 * np.log(1 - r**2))
    assert_allclose(test.asymptotic_pvalue, stats.chi2(1).sf(test.statistic))
    assert abs(test.pvalue - exact) < 0.06
    # Only a mean that is estimated again in each replicate gives N - 2 degrees of freedom.
    squares = -np.expm1(-test.null / 6)
    assert stats.kstest(squares, stats.beta(0.5, 2).cdf).pvalue > 0.01
    assert stats.kstest(squares, stats.beta(0.5, 2.5).cdf).pvalue < 0.01


@pytest.mark.parametrize(
    ("is_complex", "options"),
    [
        (False, {"model": "laplace", "location": 3}),
        (True, {"model": "laplace"}),
        (False, {"model": "student_t"}),
        (
            False,
            {"model": "laplace", "mixing": np.linspace(1, 2, 40), "weights": np.arange(40) % 3},
        ),
    ],
)
def test_lr_test_finds_a_covariance_that_is_not_separable(rng, is_complex, options):
    data = heavy(rng, 40, 2, 2, is_complex=is_complex) * [[1, 1], [1, 20]] + 3
    test = gm.lr_test(
        gm.fit(data, **options), gm.fit(data, group=General(4), **options), n_sim=4, rng=0
    )
    assert (test.df, test.pvalue) == (9 if is_complex else 5, 0.2)


def test_lr_test_is_seeded_and_follows_neither_units_nor_order(rng):
    data, weights = heavy(rng, 12, 2, 2), rng.integers(1, 3, size=12)
    versions = [(data, weights), (data.repeat(weights, 0)[::-1] * 1e100, None)]
    first, second = (
        gm.lr_test(gm.fit(x, weights=w), gm.fit(x, group=General(4), weights=w), n_sim=9, rng=5)
        for x, w in versions
    )
    assert_allclose([first.statistic, *first.null], [second.statistic, *second.null], rtol=1e-6)


def test_lr_test_refuses_what_is_not_nested(rng):
    data = heavy(rng, 20, 4)
    full, diagonal = gm.fit(data), gm.fit(data, group="diagonal")
    pairs = {
        "not nested": (diagonal, gm.fit(data, group=SEPARABLE)),
        "smaller model first": (full, diagonal),
        "nothing to test": (full, gm.fit(data, group=Block(General(4)))),
        "same family": (gm.fit(data, StudentT(4), group="diagonal"), gm.fit(data, StudentT(5))),
        "same location rule": (diagonal, gm.fit(data, location=0)),
        "same fixed location": (
            gm.fit(data, group="diagonal", location=1),
            gm.fit(data, location=0),
        ),
        "different data": (diagonal, gm.fit(data[1:])),
        "MAP": (diagonal, gm.fit(data, prior=gm.Shrinkage(2))),
        "Finite": (gm.fit(data, group=Finite([-np.eye(4)])), full),
        "same mixing": (
            gm.fit(data, "laplace", group="diagonal"),
            gm.fit(data, "laplace", mixing=np.ones(20)),
        ),
    }
    for reason, pair in pairs.items():
        with pytest.raises(ValueError, match=reason):
            gm.lr_test(*pair)
    with pytest.raises(ValueError, match="n_sim must be"):
        gm.lr_test(diagonal, full, n_sim=-1)


@pytest.mark.parametrize(("weight", "reason"), [(1.5, "whole frequencies"), (1e9, "would exceed")])
def test_without_replicates_only_the_chi_square_law_is_left(rng, weight, reason):
    data, weights = heavy(rng, 20, 2), np.full(20, weight)
    pair = gm.fit(data, group="diagonal", weights=weights), gm.fit(data, weights=weights)
    with pytest.raises(ValueError, match=reason):
        gm.lr_test(*pair)
    test = gm.lr_test(*pair, n_sim=0)
    assert test.pvalue == test.asymptotic_pvalue
