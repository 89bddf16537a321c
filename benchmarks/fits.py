"""The whole gm.fit call, checks included, against the textbook algorithms and scikit-learn.

The errors are those of groupmodels and of the rival, against Newton's method run to the end.
"""

from functools import partial
from itertools import count

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.datasets import load_breast_cancer

import groupmodels as gm
from benchmarks import baselines
from benchmarks.harness import (
    ACCURACY,
    compare,
    difference,
    heading,
    race,
    report,
    scatter_error,
    simulate,
    size,
    timed,
)

PATIENCE = 10
"""The EM is stopped short after these seconds or 150 fits, which makes the ratio a lower bound."""


def against_flip_flop(name, data, target=None):
    """The baseline gets the fewest sweeps that reach the accuracy, and then its own rule."""
    exact = gm.fit(data, solver="newton").factors

    def baseline(**options):
        return baselines.flip_flop(data - data.mean(0, dtype=float), **options)[0]

    sweeps = next(k for k in count(2) if scatter_error(baseline(max_sweeps=k), exact) < ACCURACY)
    for rival, options in (("flip-flop, fewest sweeps", {"max_sweeps": sweeps}), ("flip-flop", {})):
        ours, theirs, fit, found = race(partial(gm.fit, data), partial(baseline, **options))
        errors = scatter_error(fit.factors, exact), scatter_error(found, exact)
        report(f"matrix normal, {name}", ours, rival, theirs, target, errors)


def against_em(name, data, target=None):
    """The EM shrinks its error by about 1 - 2 / d a sweep, which sets its tolerance."""
    exact = gm.fit(data, "laplace", solver="newton").factors
    em = baselines.laplace_em if data.ndim == 2 else partial(baselines.flip_flop, laplace=True)
    centred = data - data.mean(0, dtype=float)
    patience = max(PATIENCE, 150 * timed(partial(gm.fit, data, "laplace"))[0])
    limit = int(patience * 3 / timed(lambda: em(centred, max_sweeps=3))[0])
    baseline = partial(em, centred, tol=2 * ACCURACY / data[0].size, max_sweeps=limit)
    ours, theirs, fit, (found, sweeps) = race(partial(gm.fit, data, "laplace"), baseline, False)
    errors = scatter_error(fit.factors, exact), scatter_error(found, exact)
    family = "Laplace" if data.ndim == 2 else "matrix Laplace"
    report(f"{family}, {name}", ours, "EM", theirs, target, errors, sweeps == limit)


def against_sklearn(name, data, target=None):
    compare(
        f"Gaussian, {name}",
        lambda: gm.fit(data).scatter,
        "EmpiricalCovariance",
        lambda: EmpiricalCovariance().fit(data).covariance_,
        target,
        difference,
    )


def layouts(data):
    yield f"{size(data)}, Fortran order", np.asfortranarray(data)
    yield f"{size(data)}, float32", data.astype(np.float32)


def run(extra):
    returns, weeks = gm.datasets.fx_returns().to_numpy(), gm.datasets.fx_weeks().to_numpy()
    heading("Gaussian and matrix normal fits")
    for shape, target in (((100, 3), 1), ((500_000, 20), 2), ((5000, 400), None)):
        against_sklearn(size(data := simulate("gaussian", *shape)), data, target)
    for name, data in layouts(simulate("gaussian", 300_000, 12)):
        against_sklearn(name, data)
    against_flip_flop("the weeks", weeks)
    for shape, target in (((1000, 32, 32), 4), ((100, 100, 100), 4), ((60, 17, 230), None)):
        against_flip_flop(size(data := simulate("gaussian", *shape)), data, target)
    for name, data in extra.items():
        against_flip_flop(name, data, 4)
    for name, data in layouts(simulate("gaussian", 700, 24, 40)):
        against_flip_flop(name, data)

    heading("Laplace fits")
    against_em("the returns", returns, 60)
    against_em("breast cancer data", load_breast_cancer().data)
    against_em("20,000 x 50", simulate("laplace", 20_000, 50), 100)
    for name, data in layouts(simulate("laplace", 6000, 27)):
        against_em(name, data)
    against_em("50 x 3 x 3", simulate("laplace", 50, 3, 3), 10)
    against_em("the weeks", weeks, 100)
    large = {
        size(x := simulate("laplace", *s)): x for s in ((1000, 32, 32), (100, 100, 100))
    } | extra
    for name, data in large.items():
        against_em(name, data, 100)
    for name, data in ({"the weeks": weeks} | large).items():
        laplace, normal = (partial(gm.fit, data, model) for model in ("laplace", "gaussian"))
        compare(f"matrix Laplace, {name}", laplace, "our matrix normal", normal, 1 / 2.5)
