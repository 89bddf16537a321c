"""Simulations: intervals cover and tests reject as often as they claim. Run with -s for figures."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.linalg import toeplitz

import groupmodels as gm
from groupmodels_student_t import StudentT

pytestmark = pytest.mark.slow

TRUE_FAMILY = {"gaussian": "gaussian", "laplace": "laplace", "student_t": StudentT(df=5)}


def true_factors(shape, is_complex=False):
    phase = np.exp(0.7j) if is_complex else 1
    factors = [toeplitz((0.6 * phase) ** np.arange(p)) for p in shape]
    return [2 * factors[0], *(f / np.linalg.det(f).real ** (1 / len(f)) for f in factors[1:])]


def covered(estimate, truth, where=...):
    parts = (np.real, np.imag)[: 1 + np.iscomplexobj(truth)]
    return np.concatenate(
        [
            ((part(estimate.lower) <= part(truth)) & (part(truth) <= part(estimate.upper)))[where][
                part(estimate.standard_error)[where] > 0
            ]
            for part in parts
        ]
    )


def coverage(law, family, n, replicates, *, sandwich=False):
    rng, hits = np.random.default_rng(1), defaultdict(list)
    for _ in range(replicates):
        data = law.rvs(n, rng)
        found = gm.fit(data, family).intervals(sandwich=data if sandwich else None)
        hits["location"].append(covered(found.location, law.location))
        for j, truth in enumerate(law.factors):
            scales, upper = np.sqrt(truth.diagonal().real), np.triu_indices(len(truth), 1)
            correlation = truth / np.outer(scales, scales)
            hits[f"diagonal {j}"].append(
                covered(found.factors[j], truth, np.diag_indices(len(truth)))
            )
            hits[f"off-diagonal {j}"].append(covered(found.factors[j], truth, upper))
            hits[f"correlation {j}"].append(
                covered(found.factor_correlations[j], correlation, upper)
            )
        for name, estimate in found.family.items():
            hits[name].append([estimate.lower <= getattr(law.model.family, name) <= estimate.upper])
    return {name: np.concatenate(values).mean() for name, values in hits.items()}


def assert_nominal(rates):
    print({name: round(100 * float(rate), 1) for name, rate in rates.items()})
    assert all(0.93 <= rate <= 0.97 for rate in rates.values()), rates


@pytest.mark.parametrize("family", TRUE_FAMILY)
def test_intervals_cover_at_200_samples(family):
    law = gm.distribution(TRUE_FAMILY[family], *true_factors((4,)), location=1)
    assert_nominal(coverage(law, family, 200, 600))


@pytest.mark.parametrize("family", TRUE_FAMILY)
def test_intervals_cover_for_20_matrices_of_32_by_32(family):
    law = gm.distribution(TRUE_FAMILY[family], *true_factors((32, 32)), location=1)
    # All entries of the first factor share one scale, so its coverage needs many replicates.
    assert_nominal(coverage(law, family, 20, 1200 if family == "laplace" else 200))


def test_intervals_cover_when_the_factors_absorb_half_of_the_data():
    assert_nominal(
        coverage(gm.distribution("gaussian", *true_factors((16, 16))), "gaussian", 5, 300)
    )


def test_intervals_cover_for_complex_matrices():
    law = gm.distribution("laplace", *true_factors((3, 4), is_complex=True), location=1j)
    assert_nominal(coverage(law, "laplace", 200, 400))


def test_the_sandwich_covers_under_the_wrong_family():
    law = gm.distribution("laplace", *true_factors((3,)))
    assert_nominal(coverage(law, "gaussian", 400, 600, sandwich=True))
    wrong = coverage(law, "gaussian", 400, 300)
    print(wrong["diagonal 0"])
    assert wrong["diagonal 0"] < 0.85


def test_intervals_of_functions_cover_in_a_small_sample():
    law = gm.distribution("gaussian", *true_factors((3, 3)), location=1)

    def function(p):
        scatter = p.scatter
        return [
            np.linalg.slogdet(scatter)[1],
            scatter.mean(),
            p.location[0, 0] / scatter[0, 0] ** 0.5,
        ]

    rng, truth = np.random.default_rng(1), np.array(function(law))
    hits = [covered(gm.fit(law.rvs(20, rng)).estimate(function), truth) for _ in range(600)]
    assert_nominal(dict(zip(["log det", "mean entry", "mean / sd"], np.mean(hits, axis=0))))


def separability_test(law, rng, n_sim):
    data, family = law.rvs(20, rng), law.model.family
    full = gm.fit(data, family, group=gm.groups.General(12))
    return gm.lr_test(gm.fit(data, family), full, n_sim=n_sim, rng=rng)


def assert_level(rejected):
    print(np.mean(rejected))
    assert 0.03 <= np.mean(rejected) <= 0.07


def test_lr_test_holds_its_level_for_20_matrices_of_3_by_4():
    law = gm.distribution("gaussian", *true_factors((3, 4)), location=1)
    rng = np.random.default_rng(1)
    tests = [separability_test(law, rng, 19) for _ in range(500)]
    assert_level([test.pvalue <= 0.05 for test in tests])
    asymptotic = np.mean([test.asymptotic_pvalue <= 0.05 for test in tests])
    print(asymptotic)
    assert asymptotic > 0.6


# The null law is the same at every estimate, so below one simulation of it serves all data sets.


def test_lr_test_holds_its_level_for_laplace_matrices():
    law = gm.distribution("laplace", *true_factors((3, 4)), location=1)
    rng = np.random.default_rng(1)
    critical = np.quantile(separability_test(law, rng, 799).null, 0.95)
    assert_level([separability_test(law, rng, 0).statistic > critical for _ in range(800)])


def test_goodness_of_fit_holds_its_level():
    law, rng = gm.distribution("laplace", *true_factors((3,))), np.random.default_rng(1)

    def test(n_sim):
        data = law.rvs(30, rng)
        return gm.goodness_of_fit(gm.fit(data, "laplace"), data, n_sim=n_sim, rng=rng)

    critical = np.quantile(test(799).null, 0.95)
    assert_level([test(1).statistic > critical for _ in range(600)])
