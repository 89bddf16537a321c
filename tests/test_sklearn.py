import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.covariance import EmpiricalCovariance
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import groupmodels as gm
from groupmodels.sklearn import GroupCovariance, GroupDiscriminant
from groupmodels_student_t import StudentT

ROWS, COLUMNS = np.eye(3) + 1, np.eye(4) + 2


@parametrize_with_checks(
    [GroupCovariance(), GroupDiscriminant(), GroupDiscriminant(kind="quadratic")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(
    [
        GroupCovariance("laplace"),
        GroupDiscriminant(StudentT(4), prior_strength=1),
        GroupDiscriminant("laplace", kind="quadratic", group="diagonal", prior_strength=1),
    ]
)
def test_estimator_checks_with_heavy_tails(estimator, check):
    check(estimator)


def test_gaussian_covariance_is_the_empirical_one():
    X, _ = load_iris(return_X_y=True)
    ours, theirs = GroupCovariance().fit(X), EmpiricalCovariance().fit(X)
    for name in ("location_", "covariance_", "precision_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name))
    np.testing.assert_allclose(ours.mahalanobis(X), theirs.mahalanobis(X))
    assert ours.score(X[:50]) == pytest.approx(theirs.score(X[:50]))


def test_precision_inverts_the_covariance_and_not_the_scatter(rng):
    estimator = GroupCovariance(StudentT(4)).fit(rng.standard_normal((40, 3)))
    np.testing.assert_allclose(estimator.covariance_, 2 * estimator.result_.scatter)
    np.testing.assert_allclose(estimator.precision_ @ estimator.covariance_, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (GroupDiscriminant(), LinearDiscriminantAnalysis(solver="lsqr")),
        (GroupDiscriminant(kind="quadratic"), QuadraticDiscriminantAnalysis()),
        (
            GroupDiscriminant(kind="quadratic", group="diagonal", priors=[0.2, 0.3, 0.5]),
            GaussianNB(priors=[0.2, 0.3, 0.5], var_smoothing=0),
        ),
    ],
)
def test_gaussian_discriminants_are_those_of_scikit_learn(ours, theirs):
    X, y = load_wine(return_X_y=True)
    # Versions of scikit-learn differ in dividing by N or N - 1; many copies make them agree.
    theirs.fit(np.tile(X, (300, 1)), np.tile(y, 300))
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-4)


@pytest.fixture
def matrices(rng):
    y = np.arange(120) % 2
    noise = gm.distribution("matrix_laplace", ROWS, COLUMNS).rvs(120, rng=rng)
    return noise + 3 * y[:, None, None] * np.eye(3, 4), y


def test_matrices_may_come_whole_or_raveled(matrices):
    X, y = matrices
    fits = [gm.fit(X[y == k]) for k in (0, 1)]
    densities = [stats.matrix_normal(fit.location, *fit.factors).logpdf(X) for fit in fits]
    whole = GroupDiscriminant(kind="quadratic").fit(X, y)
    np.testing.assert_allclose(whole.predict_proba(X), special.softmax(densities, axis=0).T)
    flat = X.reshape(120, 12)
    raveled = GroupDiscriminant(kind="quadratic", shape=(3, 4)).fit(flat, y)
    np.testing.assert_allclose(raveled.predict_proba(flat), whole.predict_proba(X))
    with pytest.raises(ValueError, match="Expected samples of shape"):
        whole.predict(X[..., :3])
    with pytest.raises(ValueError, match="cannot have shape"):
        raveled.fit(X.mT, y)


def test_grid_search_finds_the_model_of_the_data(matrices):
    X, y = matrices
    grid = {"model": ["gaussian", "laplace"], "group": [None, ("diagonal", "diagonal")]}
    search = GridSearchCV(GroupCovariance(), grid, cv=3, error_score="raise").fit(X[y == 0])
    assert search.best_params_ == {"model": "laplace", "group": None}


def test_pipeline_in_a_grid_search(matrices):
    X, y = matrices
    pipeline = make_pipeline(StandardScaler(), GroupDiscriminant("laplace", shape=(3, 4)))
    grid = {
        "groupdiscriminant__kind": ["linear", "quadratic"],
        "groupdiscriminant__prior_strength": [None, 5],
    }
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X.reshape(120, 12), y)
    assert search.best_score_ > 0.85


def test_an_outlier_does_not_move_a_linear_student_rule(matrices):
    X, y = matrices
    X[0] = 1e8
    assert GroupDiscriminant(StudentT(3)).fit(X, y).score(X, y) > 0.85


def test_a_sample_at_a_pole_belongs_to_that_class(matrices):
    classifier = GroupDiscriminant("laplace").fit(*matrices)
    centres = np.array([law.location for law in classifier.distributions_])
    np.testing.assert_array_equal(classifier.predict_proba(centres), np.eye(2))


@pytest.mark.parametrize("kind", ["linear", "quadratic"])
def test_a_column_constant_within_classes_is_named(rng, kind):
    y = np.arange(60) % 2
    frame = pd.DataFrame({"a": rng.standard_normal(60), "leak": 0.1 + 0.7 * y})
    with pytest.raises(gm.NoMLEError, match=r"(?s)'leak'.*prior_strength="):
        GroupDiscriminant(kind=kind).fit(frame, y)
    assert GroupDiscriminant(kind=kind, prior_strength=1).fit(frame, y).score(frame, y) > 0.9


@pytest.mark.parametrize(
    "parameters", [{"kind": "cubic"}, {"priors": [0.5, 0.6]}, {"prior_strength": -1}]
)
def test_bad_parameters(matrices, parameters):
    with pytest.raises(ValueError, match="must be"):
        GroupDiscriminant(**parameters).fit(*matrices)


def test_a_class_of_one_adds_nothing_to_a_pooled_laplace_scatter():
    X, y = load_wine(return_X_y=True)
    without = GroupDiscriminant("laplace").fit(X[1:], y[1:]).distributions_[0]
    y[0] = 7
    found = GroupDiscriminant("laplace").fit(X, y).distributions_[0]
    np.testing.assert_allclose(found.scatter, without.scatter, rtol=1e-5)
