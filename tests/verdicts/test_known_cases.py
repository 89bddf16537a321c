"""Data whose class is known by construction or by theorem."""

import contextlib
import pickle

import numpy as np
import pytest

import groupmodels as gm
from stability_cases import _Draw, cases, direct_sum, generic_answer
from support import normal


def check(case, may_be_undecided=False):
    y = case["data"]
    options = {"group": None if case["group"] == "kronecker" else case["group"], "location": 0}
    report = gm.stability(y, **options)
    if may_be_undecided and report.label == "undecided":
        with pytest.raises(gm.ConvergenceError):
            gm.fit(y, **options)
        return
    assert report.label == case["label"]
    assert case["stabilizer_dim"] in (None, report.stabilizer_dim)
    assert case["unique_mle"] in (None, report.mle_unique)
    assert report.bounded == (case["label"] != "unstable")
    assert report.verify(y)
    if len(y) >= gm.sample_size(y.shape[1:], location=0).exists and y[0].size > 1:
        generic = normal(np.random.default_rng(0), *y.shape, is_complex=np.iscomplexobj(y))
        assert not report.verify(generic)
    if not report.mle_exists:
        outcome = pytest.raises(gm.NoMLEError)
    else:
        unique = report.mle_unique
        outcome = contextlib.nullcontext() if unique else pytest.warns(gm.NonUniqueMLEWarning)
    with outcome:
        gm.fit(y, **options)


@pytest.mark.parametrize("case", list(cases(0)), ids=lambda case: case["name"])
def test_cases(case):
    check(case)


@pytest.mark.slow
@pytest.mark.parametrize("case", list(cases(1, 1e3)), ids=lambda case: case["name"])
def test_ill_conditioned_cases(case):
    check(case, may_be_undecided=case["data"].ndim > 3)


def large(name, draw):
    a, b = draw(3, 50, 50), draw(3, 50, 50)
    if name == "shrunk":
        y = draw(3, 100, 100)
        y[:, 50:, :51] = 0
        return y
    if name == "diagonal":
        return direct_sum(*(draw(3, 1, 1) for _ in range(100)))
    return {
        "generic": draw(3, 100, 100),
        "sum": direct_sum(a, b),
        "extension": draw.extension(a, b),
    }[name]


@pytest.mark.parametrize(
    ("name", "label", "dimension"),
    [
        ("generic", "stable", 0),
        ("sum", "polystable", 1),
        ("extension", "semistable", 0),
        ("shrunk", "unstable", 0),
        pytest.param("diagonal", "polystable", 99, marks=pytest.mark.slow),
    ],
)
def test_three_large_matrices(name, label, dimension, rng):
    draw = _Draw(rng, "real")
    y = draw.hide(large(name, draw), "kronecker", 10.0)
    report = gm.stability(y, location=0)
    assert (report.label, report.stabilizer_dim) == (label, dimension)
    assert report.verify(y)


def test_a_certificate_tells_an_extension_from_its_limit(rng):
    draw = _Draw(rng, "real")
    a, b = draw(3, 2, 2), draw(3, 3, 3)
    extension, limit = draw.extension(a, b), direct_sum(a, b)
    semistable, polystable = (gm.stability(y, location=0) for y in (extension, limit))
    assert not semistable.verify(limit)
    assert not polystable.verify(extension)
    assert semistable.capacity == pytest.approx(polystable.capacity, rel=1e-6)


@pytest.mark.parametrize(
    "shape", [(5,), (1, 4), (4, 4), (4, 6), (3, 5), (2, 9), (2, 2, 2), (2, 3, 7), (3, 3, 3)]
)
def test_sample_sizes(shape, rng):
    known = gm.sample_size(shape, location=0)
    for n in range(max(known.exists - 1, 1), known.unique + 1):
        y = normal(rng, n + 1, *shape, is_complex=True)
        assert generic_answer(shape, n)[0] == gm.stability(y[:n], location=0).label
        report = gm.stability(y)
        assert (report.mle_exists, report.mle_unique) == (n >= known.exists, n >= known.unique)
    assert gm.sample_size(shape).unique == known.unique + 1


@pytest.mark.parametrize(
    ("n", "size", "model"), [(3, 8, "gaussian"), (3, 100, "gaussian"), (40, 30, "laplace")]
)
def test_triangular_matrices_have_the_capacity_of_their_diagonals(n, size, model, rng):
    x = np.triu(normal(rng, n, size, size))
    report = gm.stability(x, model, location=0)
    assert (report.label, report.bounded, report.mle_exists) == ("semistable", True, False)
    capacity = size * np.exp(np.log((x.diagonal(0, 1, 2) ** 2).sum(0)).mean())
    assert report.capacity == pytest.approx(capacity, rel=1e-9)
    assert report.verify(x)
    singular = x.copy()
    singular[:, 4, 4] = 0
    assert gm.stability(singular, model, location=0).label == "unstable"
    assert not any(map(report.verify, (singular, x * np.eye(size), x + x.mT)))


def test_a_triangular_pencil_with_distinct_roots_splits(rng):
    assert gm.stability(np.triu(normal(rng, 2, 6, 6)), location=0).label == "polystable"


@pytest.mark.slow
def test_a_long_hidden_flag_is_never_taken_for_a_minimum(rng):
    draw = _Draw(rng, "real")
    x = draw.hide(np.triu(draw(3, 80, 80)), "kronecker", 10.0)
    assert gm.stability(x, location=0).label in ("semistable", "undecided")


@pytest.mark.parametrize("unit", [1, 1e-9, 1e-14, 1e-30])
@pytest.mark.parametrize("shape", [(30, 4), (30, 3, 4)])
def test_a_small_column_does_not_pass_for_an_empty_one(shape, unit, rng):
    y, units = normal(rng, *shape), np.array([1, 1, 1, 0.0])
    report = gm.stability(y * units)
    assert report.verify(y * units)
    units[-1] = unit
    assert not report.verify(y * units)


def test_a_nearly_split_extension_does_not_pass_for_a_sum(rng):
    x = np.triu(normal(rng, 30, 3, 3))
    diagonal = x * np.eye(3)
    assert not gm.stability(diagonal).verify(diagonal + 1e-8 * (x - diagonal))


def test_the_trace_of_an_extension_tends_to_its_capacity(rng):
    draw = _Draw(rng, "real")
    shear = np.kron(np.eye(2), [[1, 3], [0, 1]])
    orbit = gm.Orbit(shear @ draw.extension(draw(9, 2, 2), draw(9, 2, 2)) @ shear)
    least = pickle.loads(pickle.dumps(orbit)).minimize()
    assert least.trace[-1] == pytest.approx(least.capacity, rel=1e-3)


@pytest.mark.parametrize("seed", [10, 12, 23, 33, 108])
def test_jordan_blocks_under_a_strong_disguise(seed):
    for case in cases(seed, 1e3):
        if case["name"].endswith(("jordan-0^8", "jordan-1^5")):
            check(case)
